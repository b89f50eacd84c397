import { dirname } from 'node:path';
import { isMapping, type Mapping, type Value } from '@saltern/data';
import { arg, defineState, type InspectContext, type Module, type Plan } from '@saltern/engine';
import * as z from 'zod';
import { applyEdit, type EditStep, openTarget, pathArg, type Target } from '../file/edit/change.ts';
import { withLines } from '../file/edit/text-file.ts';
import { isDirectory } from '../file/paths.ts';
import { REDACTED } from '../file/secrecy.ts';
import { IniDocument } from './document.ts';
import {
  addSections,
  optionsArg,
  type Report,
  removeOptions,
  removeSections,
  separatorArg,
  setOptions,
} from './edits.ts';

const fileArgs = z.object({ name: pathArg, separator: separatorArg });
const sectionsArgs = fileArgs.extend({
  sections: arg.list(arg.text).default([]).describe('The names of the sections.'),
});

type IniFacts = Target & { readonly hasFolder: boolean };

function inspect({ name }: { readonly name: string }, context: InspectContext): IniFacts {
  const target = openTarget(context, name);
  return { ...target, hasFolder: isDirectory(context.host.files, dirname(target.file.path)) };
}

/** An old value may be an earlier secret, which the engine does not know. */
function redacted(changes: Mapping): Mapping {
  const hide = (value: Value): Value => (isMapping(value) ? redacted(value) : value === null ? null : REDACTED);
  return new Map(Array.from(changes, ([key, value]) => [key, hide(value)]));
}

function planEdit(facts: IniFacts, separator: string, edit: (document: IniDocument) => Report): Plan<EditStep> {
  const { file, isSecret, hasFolder } = facts;
  const document = new IniDocument(file, separator);
  const { changes, notes } = edit(document);
  const would = notes.map((note) => `${note}\n`).join('') || 'No changes detected.';
  if (changes.size === 0) return { steps: [], would, did: 'No anomaly detected' };
  return {
    steps: [
      { rewrite: withLines(file, document.lines()), changes: isSecret ? redacted(changes) : changes, preview: {} },
    ],
    would,
    did: 'Changes take effect',
    unmet: hasFolder ? undefined : `Unable to write file '${file.path}': its folder does not exist`,
  };
}

export const states: Module['states'] = {
  options_present: defineState({
    doc: 'Sets options in an INI file, which is created if it is missing.',
    args: fileArgs.extend({
      sections: optionsArg,
      strict: arg.flag
        .default(false)
        .describe('Remove the other options of these sections, and those before the first section.'),
    }),
    inspect,
    plan: ({ separator, sections, strict }, facts) =>
      planEdit(facts, separator, (document) => setOptions(document, sections, strict)),
    apply: applyEdit,
  }),
  options_absent: defineState({
    doc: 'Removes options from an INI file.',
    args: fileArgs.extend({ sections: optionsArg.describe('The list of options to remove from each section.') }),
    inspect,
    plan: ({ separator, sections }, facts) =>
      planEdit(facts, separator, (document) => removeOptions(document, sections)),
    apply: applyEdit,
  }),
  sections_present: defineState({
    doc: 'Adds empty sections to an INI file that lacks them.',
    args: sectionsArgs,
    inspect,
    plan: ({ separator, sections }, facts) => planEdit(facts, separator, (document) => addSections(document, sections)),
    apply: applyEdit,
  }),
  sections_absent: defineState({
    doc: 'Removes sections, with their options, from an INI file.',
    args: sectionsArgs,
    inspect,
    plan: ({ separator, sections }, facts) =>
      planEdit(facts, separator, (document) => removeSections(document, sections)),
    apply: applyEdit,
  }),
};
