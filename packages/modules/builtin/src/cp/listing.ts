import { arg, type Context, defineFunction } from '@saltern/kit';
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
  list_states: defineFunction({
    doc: 'The names of the SLS files of an environment.',
    args: z.object({ saltenv: saltenvArg }),
    run: ({ saltenv }, context) => listSls(context.files, saltenv ?? context.saltenv),
  }),
};
