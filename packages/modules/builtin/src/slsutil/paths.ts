import { posix } from 'node:path';
import { arg, defineFunction } from '@saltern/kit';
import type { FileTree } from '@saltern/tree';
import { repr, UserError } from '@saltern/values';
import * as z from 'zod';

type PathTest = (files: FileTree, saltenv: string, path: string) => Promise<boolean>;

const saltenv = arg.text.default('base').describe('The environment to look in.');

const isFile: PathTest = async (files, environment, path) => (await files.find(environment, path)) !== undefined;

const isFolder: PathTest = async (files, environment, path) =>
  (await files.list(environment, posix.dirname(path))).directories.includes(path.replace(/\/$/, ''));

const exists: PathTest = async (...question) => (await isFile(...question)) || isFolder(...question);

const existence = (what: string, test: PathTest) =>
  defineFunction({
    doc: `Whether the state tree has ${what} at a path.`,
    args: z.object({ path: arg.text.describe('The path, without `salt://`.'), saltenv }),
    run: (args, { files }) => test(files, args.saltenv, args.path),
  });

const findup = defineFunction({
  doc: 'The path of the nearest file or folder of some name, in a folder of the state tree or above it.',
  args: z.object({
    startpath: arg.text.describe('Where to start; empty for the root.'),
    filenames: arg.list(arg.text).describe('The names to look for, in order.'),
    saltenv,
  }),
  async run({ startpath, filenames, saltenv: environment }, { files }) {
    if (startpath !== '' && !(await exists(files, environment, startpath))) {
      throw new UserError(`Starting path not found in the state tree: ${startpath}`);
    }
    const parts = startpath.split('/').filter((part) => part !== '');
    for (let depth = parts.length; depth >= 0; depth--) {
      for (const name of filenames) {
        const path = posix.join(...parts.slice(0, depth), name);
        if (await exists(files, environment, path)) return path;
      }
    }
    throw new UserError(`File pattern(s) not found in path ancestry: ${repr(filenames)}`);
  },
});

export const functions = {
  file_exists: existence('a file', isFile),
  dir_exists: existence('a folder', isFolder),
  path_exists: existence('a file or a folder', exists),
  findup,
};
