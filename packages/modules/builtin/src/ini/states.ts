import { dirname } from 'node:path';
import {
  arg,
  argsInOrder,
  defineState,
  type InspectContext,
  isDirectory,
  type Plan,
  pathArg,
  REDACTED,
  type Target,
  withLines,
} from '@saltern/kit';
import { isMapping, type Mapping, type Value } from '@saltern/values';
import { IniDocument } from './document.ts';
import * as edits from './edits.ts';
import { encodingArg, type IniStep, openIni, saveIni } from './files.ts';

const fileArgs = { name: pathArg, separator: edits.separatorArg, encoding: encodingArg };
const ORDER = 'name sections separator';
const sectionsArgs = argsInOrder(ORDER, {
  ...fileArgs,
  sections: arg.list(arg.text).default([]).describe('The names of the sections.'),
});

type FileArgs = Readonly<{ name: string; separator: string; encoding?: string; no_spaces?: boolean }>;
type IniFacts = Target & { readonly hasFolder: boolean };

async function inspect({ name, encoding }: FileArgs, context: InspectContext): Promise<IniFacts> {
  const target = await openIni(context, name, encoding);
  return { ...target, hasFolder: isDirectory(context.host.files, dirname(target.file.path)) };
}

/** An old value may be an earlier secret, which the engine does not know. */
function redacted(changes: Mapping): Mapping {
  const hide = (value: Value): Value => (isMapping(value) ? redacted(value) : value === null ? null : REDACTED);
  return new Map(Array.from(changes, ([key, value]) => [key, hide(value)]));
}

function planEdit(facts: IniFacts, args: FileArgs, edit: (document: IniDocument) => edits.Report): Plan<IniStep> {
  const { file, isSecret, hasFolder } = facts;
  const document = new IniDocument(file, args.separator, args.no_spaces);
  const { changes, notes } = edit(document);
  const would = notes.map((note) => `${note}\n`).join('') || 'No changes detected.';
  if (changes.size === 0) return { steps: [], would, did: 'No anomaly detected' };
  const rewrite = withLines(file, document.lines());
  const steps = [{ rewrite, encoding: args.encoding, changes: isSecret ? redacted(changes) : changes, preview: {} }];
  const unmet = hasFolder ? undefined : `Unable to write file '${file.path}': its folder does not exist`;
  return { steps, would, did: 'Changes take effect', unmet };
}

export const states = {
  options_present: defineState({
    doc: `Sets options in an INI file, which is created if it is missing.

Other lines stay as they are, and a changed option keeps its spacing. A value may have further lines only if they are indented. Of a repeated option the last is set.`,
    examples: ['/etc/app.ini:\n  ini.options_present:\n    - sections: {server: {port: 8080}}'],
    args: argsInOrder(`${ORDER} strict`, {
      ...fileArgs,
      sections: edits.optionsArg,
      no_spaces: edits.noSpacesArg,
      strict: arg.flag
        .default(false)
        .describe('Remove the other options of these sections, and those before the first section.'),
    }),
    inspect,
    plan: (args, facts) => planEdit(facts, args, (document) => edits.setOptions(document, args.sections, args.strict)),
    apply: saveIni,
  }),
  options_absent: defineState({
    doc: 'Removes options from an INI file.\n\nA repeated option is removed every time that it occurs.',
    examples: ['/etc/app.ini:\n  ini.options_absent:\n    - sections: {server: [debug]}'],
    args: argsInOrder(ORDER, {
      ...fileArgs,
      sections: edits.optionsArg.describe('The list of options to remove from each section.'),
    }),
    inspect,
    plan: (args, facts) => planEdit(facts, args, (document) => edits.removeOptions(document, args.sections)),
    apply: saveIni,
  }),
  sections_present: defineState({
    doc: 'Adds empty sections to an INI file that lacks them.',
    examples: ['/etc/app.ini:\n  ini.sections_present:\n    - sections: [server]'],
    args: sectionsArgs,
    inspect,
    plan: (args, facts) => planEdit(facts, args, (document) => edits.addSections(document, args.sections)),
    apply: saveIni,
  }),
  sections_absent: defineState({
    doc: 'Removes sections, with their options, from an INI file.',
    examples: ['/etc/app.ini:\n  ini.sections_absent:\n    - sections: [legacy]'],
    args: sectionsArgs,
    inspect,
    plan: (args, facts) => planEdit(facts, args, (document) => edits.removeSections(document, args.sections)),
    apply: saveIni,
  }),
};
