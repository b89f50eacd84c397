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

type FileArgs = { file_name: string; separator: string; encoding?: string; no_spaces?: boolean };

/** Gives the file's document to `use`, and saves it if that has changed it. */
const onDocument =
  <Args extends FileArgs>(use: (ini: IniDocument, args: Args) => Value | undefined) =>
  async (args: Args, context: Context) => {
    const { file } = await openIni(context, args.file_name, args.encoding);
    const document = new IniDocument(file, args.separator, args.no_spaces);
    const result = use(document, args);
    const rewrite = withLines(file, document.lines());
    if (changesFile(rewrite)) await saveIni({ rewrite, encoding: args.encoding }, context);
    return result;
  };

export const functions = {
  get_ini: defineFunction({
    doc: 'The options of every section.',
    args: z.object({ file_name, ...formatArgs }),
    run: onDocument((ini) => new Map(ini.sectionNames().map((name) => [name, ini.options(name)]))),
  }),
  get_section: defineFunction({
    doc: 'The options of a section; none for one that is missing.',
    examples: ['salt db1 ini.get_section /etc/mysql/my.cnf mysqld'],
    args: sectionArgs,
    run: onDocument((ini, { section }) => ini.options(section)),
  }),
  get_option: defineFunction({
    doc: 'The value of an option, or None.',
    examples: ["salt '*' ini.get_option /etc/app.ini server port"],
    args: optionArgs,
    run: onDocument((ini, { section, option }) => ini.options(section || undefined).get(option)),
  }),
  set_option: defineFunction({
    doc: 'Sets options, and returns what changed.',
    examples: ["salt db1 ini.set_option /etc/mysql/my.cnf '{mysqld: {max_connections: 500}}'"],
    args: z.object({ file_name, sections: optionsArg, ...formatArgs, no_spaces: noSpacesArg }),
    run: onDocument((ini, { sections }) => setOptions(ini, sections).changes),
  }),
  remove_option: defineFunction({
    doc: 'Removes an option, and returns the value that it had, or None.',
    examples: ['salt db1 ini.remove_option /etc/mysql/my.cnf mysqld skip-networking'],
    args: optionArgs,
    run: onDocument((ini, { section, option }) => {
      const value = ini.options(section || undefined).get(option);
      ini.remove(section || undefined, option);
      return value;
    }),
  }),
  remove_section: defineFunction({
    doc: 'Removes a section, and returns the options that it had, or None.',
    args: sectionArgs,
    run: onDocument((ini, { section }) => removeSections(ini, [section]).changes.get(section)),
  }),
};
