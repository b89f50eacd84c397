import type { Value } from '@saltern/data';
import { arg, type Context, defineFunction, type Module } from '@saltern/engine';
import * as z from 'zod';
import { applyEdit, openTarget } from '../file/edit/change.ts';
import { changesFile, withLines } from '../file/edit/text-file.ts';
import { IniDocument } from './document.ts';
import { optionsArg, removeSections, separatorArg, setOptions } from './edits.ts';

export { states } from './states.ts';

const file_name = arg.text.describe('The INI file.');
const section = arg.text.nullable().describe('The section, or None for the options before the first.');
const option = arg.text.describe("The option's name.");
const optionArgs = z.object({ file_name, section, option, separator: separatorArg });
const sectionArgs = z.object({ file_name, section: arg.text.describe('The section.'), separator: separatorArg });

/** Gives the file's document to `use`, and saves it if that has changed it. */
function withDocument<T>(
  context: Context,
  args: { file_name: string; separator: string },
  use: (document: IniDocument) => T,
): T {
  const { file } = openTarget(context, args.file_name);
  const document = new IniDocument(file, args.separator);
  const result = use(document);
  const rewrite = withLines(file, document.lines());
  if (changesFile(rewrite)) applyEdit({ rewrite }, context);
  return result;
}

export const functions: Module['functions'] = {
  get_ini: defineFunction({
    doc: 'The options of every section.',
    args: z.object({ file_name, separator: separatorArg }),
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
    args: optionArgs,
    run: (args, context) =>
      withDocument(context, args, (ini) => ini.options(args.section || undefined).get(args.option)),
  }),
  set_option: defineFunction({
    doc: 'Sets options, and returns what changed.',
    args: z.object({ file_name, sections: optionsArg, separator: separatorArg }),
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
