import { join, resolve } from 'node:path';
import { arg, type Context, defineFunction, isDirectory, isFile, walk } from '@saltern/kit';
import { listSls, type TreeListing } from '@saltern/tree';
import * as z from 'zod';

export const saltenvArg = arg.text.optional().describe("The environment; else the job's.");

const listArgs = z.object({
  saltenv: saltenvArg,
  prefix: arg.text.default('').describe('Only the paths that start with this.'),
});

type ListArgs = z.output<typeof listArgs>;

/** A prefix may end in the middle of a name, so it is the folder above that is listed. */
async function list({ saltenv, prefix }: ListArgs, context: Context): Promise<TreeListing> {
  const start = prefix.replace(/^\/+|\/+$/g, '');
  const folder = start.slice(0, Math.max(0, start.lastIndexOf('/')));
  const { files, directories, symlinks } = await context.files.list(saltenv ?? context.saltenv, folder || undefined);
  const matches = (path: string): boolean => path.startsWith(start);
  return {
    files: files.filter(matches),
    directories: directories.filter(matches),
    symlinks: new Map([...symlinks].filter(([path]) => matches(path))),
  };
}

export const functions = {
  envs: defineFunction({
    doc: 'The environments of the file roots.',
    run: (_args, { files }) => files.environments(),
  }),
  list_master: defineFunction({
    doc: 'The files of an environment.',
    examples: ['salt web1 cp.list_master prefix=nginx'],
    args: listArgs,
    run: async (args, context) => (await list(args, context)).files,
  }),
  list_master_dirs: defineFunction({
    doc: 'The folders of an environment.',
    args: listArgs,
    run: async (args, context) => (await list(args, context)).directories,
  }),
  list_master_symlinks: defineFunction({
    doc: 'The symbolic links of an environment, with their targets.',
    args: listArgs,
    run: async (args, context) => new Map((await list(args, context)).symlinks),
  }),
  list_minion: defineFunction({
    doc: "The files in the minion's cache. Those of the master are named by their SHA-256, whatever their environment.",
    args: z.object({ saltenv: arg.ignored() }),
    run: (_args, { host: { files }, settings }) =>
      ['localfiles', 'saltern-files']
        .map((name) => join(settings.cachedir, name))
        .filter((folder) => isDirectory(files, folder))
        .flatMap((folder) => [...walk(files, folder)])
        .flatMap(({ path, status }) => (status.kind === 'file' ? path : [])),
  }),
  cache_local_file: defineFunction({
    doc: 'Copies a file of the minion into its cache. Gives the path of the copy, or an empty string if there is no such file.',
    args: z.object({ path: arg.text.describe('The file.') }),
    run({ path }, { host, settings }) {
      if (!isFile(host.files, path)) return '';
      const copy = join(settings.cachedir, 'localfiles', resolve(path));
      host.storage.copyIn(copy, path);
      return copy;
    },
  }),
  list_states: defineFunction({
    doc: 'The names of the SLS files of an environment.',
    examples: ['salt web1 cp.list_states'],
    args: z.object({ saltenv: saltenvArg }),
    run: ({ saltenv }, context) => listSls(context.files, saltenv ?? context.saltenv),
  }),
};
