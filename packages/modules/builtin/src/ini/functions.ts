import { arg, type Context, changesFile, defineFunction, withLines } from '@saltern/kit';
import type { Value } from '@saltern/values';
import * as z from 'zod';
import { IniDocument } from './document.ts';
import { noSpacesArg, optionsArg, removeSections, separatorArg, setOptions } from './edits.ts';
import { encodingArg, openIni, saveIni } from './files.ts';

const file_name = arg.text.describe('The INI file.');
const section = arg.text.nullable().describe('The section, or None for the options before the first.');
const option = arg.text.describe("The option's name.");
const formatArgs = { separator: separatorArg, encoding: encodingArg };
const optionArgs = z.object({ file_name, section, option, ...formatArgs });
const sectionArgs = z.object({ file_name, section: arg.text.describe('The section.'), ...formatArgs });

/** Gives the file's document to `use`, and saves it if that has changed it. */
async function withDocument<T>(
  context: Context,
  args: { file_name: string; separator: string; encoding?: string; no_spaces?: boolean },
  use: (document: IniDocument) => T,
): Promise<T> {
  const { file } = await openIni(context, args.file_name, args.encoding);
  const document = new IniDocument(file, args.separator, args.no_spaces);
  const result = use(document);
  const rewrite = withLines(file, document.lines());
  if (changesFile(rewrite)) await saveIni({ rewrite, encoding: args.encoding }, context);
  return result;
}

export const functions = {
  get_ini: defineFunction({
    doc: 'The options of every section.',
    args: z.object({ file_name, ...formatArgs }),
    run: (args, context) =>
      withDocument(
        context,
        args,
        (ini) => new Map<Value, Value>(ini.sectionNames().map((name) => [name, ini.options(name)])),
      ),
  }),
  get_section: defineFunction({
    doc: 'The options of a section; none for one that is missing.',
    args: sectionArgs,
    run: (args, context) => withDocument(context, args, (ini) => ini.options(args.section)),
  }),
  get_option: defineFunction({
    doc: 'The value of an option, or None.',
    examples: ["salt '*' ini.get_option /etc/app.ini server port"],
    args: optionArgs,
    run: (args, context) =>
      withDocument(context, args, (ini) => ini.options(args.section || undefined).get(args.option)),
  }),
  set_option: defineFunction({
    doc: 'Sets options, and returns what changed.',
    args: z.object({ file_name, sections: optionsArg, ...formatArgs, no_spaces: noSpacesArg }),
    run: (args, context) => withDocument(context, args, (ini) => setOptions(ini, args.sections).changes),
  }),
  remove_option: defineFunction({
    doc: 'Removes an option, and returns the value that it had, or None.',
    args: optionArgs,
    run: (args, context) =>
      withDocument(context, args, (ini) => {
        const value = ini.options(args.section || undefined).get(args.option);
        ini.remove(args.section || undefined, args.option);
        return value;
      }),
  }),
  remove_section: defineFunction({
    doc: 'Removes a section, and returns the options that it had, or None.',
    args: sectionArgs,
    run: (args, context) =>
      withDocument(context, args, (ini) => removeSections(ini, [args.section]).changes.get(args.section)),
  }),
};
