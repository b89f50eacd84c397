import { arg } from '@saltern/engine';
import * as z from 'zod';
import { makedirsArg, modeArg, modeOrKeepArg, ownerArgs } from '../ownership.ts';
import { signatureArgs } from '../sources/signatures.ts';
import { fetchArgs } from '../sources/source.ts';
import { templateArgs } from '../sources/template.ts';
import { encodingArgs } from './encoding.ts';
import { flagsArg } from './flags.ts';

/** What all states that write whole files take. */
export const writingArgs = {
  backup: arg.text.optional().describe('`minion` keeps a copy of the old file in the cache; else `backup_mode`.'),
  show_changes: arg.flag.default(true).describe('Report a diff.'),
};

export const checkArgs = {
  check_cmd: arg
    .list(arg.text)
    .default([])
    .describe('A shell command that gets a copy of the new file as its last argument, and must accept it.'),
  tmp_dir: arg.text.optional().describe('The folder for the copy that `check_cmd` gets.'),
  tmp_ext: arg.text.optional().describe("What that copy's name ends in, such as `.conf`."),
};

export const managedArgs = z.object({
  name: arg.text.describe('The file, by its absolute path.'),
  source: arg.value
    .optional()
    .describe('A salt://, http(s):// or file:// URL or an absolute path; of a list, the first that exists.'),
  ...fetchArgs,
  ...signatureArgs,
  keep_source: arg.flag.default(true).describe('Keep a downloaded source in the cache.'),
  contents: arg.value.optional().describe('The text of the file, or a list of its lines.'),
  contents_pillar: arg.list(arg.text).optional().describe('The pillar key, or keys, whose values are the contents.'),
  contents_grains: arg.list(arg.text).optional().describe('The grain, or grains, whose values are the contents.'),
  contents_newline: arg.flag.default(true).describe('End such contents with a newline.'),
  contents_delimiter: arg.text.default(':').describe('What separates the levels of those keys.'),
  allow_empty: arg.flag.default(true).describe('Accept such contents when they are empty.'),
  ...templateArgs,
  ...encodingArgs,
  ...ownerArgs,
  mode: modeOrKeepArg.optional().describe("The permissions in octal, or `keep` for the source's."),
  attrs: flagsArg.optional().describe('The flags that `lsattr` is to show, such as `i`.'),
  makedirs: makedirsArg,
  dir_mode: modeArg.optional().describe('The mode of the folders that `makedirs` creates; else derived from `mode`.'),
  replace: arg.flag.default(true).describe('With False, a file that exists keeps its contents.'),
  create: arg.flag.default(true).describe('With False, a file that does not exist is left so.'),
  follow_symlinks: arg.flag.default(true).describe('With False, a symbolic link at `name` is replaced by the file.'),
  ...writingArgs,
  show_diff: arg.flag.optional().describe('An older name for `show_changes`.'),
  ...checkArgs,
  variables: arg.mapping.default(new Map()).describe('Any other argument is a variable for the template.'),
});

export type ManagedArgs = z.output<typeof managedArgs>;
