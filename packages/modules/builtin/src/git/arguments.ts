import { arg, argsInOrder } from '@saltern/kit';
import * as z from 'zod';
import { accessArgs, folderArg, operandArg } from './command.ts';

export const cloneArgs = {
  name: operandArg.describe('The address of the repository.'),
  target: folderArg.describe('The folder of the clone.'),
  ...accessArgs,
};

export const checkoutArgs = {
  ...cloneArgs,
  remote: operandArg.default('origin').describe('The name of the remote.'),
  force_clone: arg.flag.default(false).describe('Empty a target that holds files but no repository.'),
  force_checkout: arg.flag.default(false).describe('Discard uncommitted changes in order to check out.'),
  submodules: arg.flag.default(false).describe('Update the submodules whenever HEAD moves, or one is missing.'),
};

const LATEST_ORDER = `name target rev branch user password update_head force_checkout force_clone force_fetch force_reset
  submodules bare mirror remote fetch_tags sync_tags depth identity https_user https_pass refspec_branch refspec_tag
  output_encoding`;

export const latestArgs = argsInOrder(LATEST_ORDER, {
  ...checkoutArgs,
  rev: operandArg.nullable().default('HEAD').describe("The remote's branch, tag or commit."),
  branch: operandArg.optional().describe('The local branch. By default, whichever is checked out.'),
  update_head: arg.flag.default(true).describe('With False, only fetch.'),
  force_fetch: arg.flag.default(false).describe('Accept remote branches that were rewritten.'),
  force_reset: z
    .union([z.literal('remote-changes'), arg.flag], "must be True, False or 'remote-changes'")
    .default(false)
    .describe('Discard local changes and commits; with `remote-changes`, only when there is an update.'),
  bare: arg.flag.default(false).describe('Make a bare clone.'),
  mirror: arg.flag.default(false).describe('Make a bare clone of all refs.'),
  fetch_tags: arg.flag.default(true).describe('Fetch all tags along with the branches.'),
  sync_tags: arg.flag.default(true).describe('Delete local tags that the remote lacks.'),
  refspec_branch: operandArg.default('*').describe('The branches to fetch, as a name with at most one `*`.'),
  refspec_tag: operandArg.default('*').describe('The same for tags.'),
  depth: arg.integer.optional().describe('How many commits of history to clone.'),
});

export type LatestArgs = z.output<typeof latestArgs> & { readonly rev: string };
