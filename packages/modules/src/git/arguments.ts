import { arg } from '@saltern/engine';
import * as z from 'zod';
import { accessArgs, folderArg, operandArg } from './command.ts';

export const cloneArgs = z.object({
  name: operandArg.describe('The address of the repository.'),
  target: folderArg.describe('The folder of the clone.'),
  ...accessArgs,
});

export const checkoutArgs = cloneArgs.extend({
  remote: operandArg.default('origin').describe('The name of the remote.'),
  force_clone: arg.flag.default(false).describe('Empty a target that holds files but no repository.'),
  force_checkout: arg.flag.default(false).describe('Discard uncommitted changes in order to check out.'),
  submodules: arg.flag.default(false).describe('Update the submodules whenever HEAD moves, or one is missing.'),
});

export const latestArgs = checkoutArgs.extend({
  rev: operandArg.default('HEAD').describe("The remote's branch, tag or commit."),
  branch: operandArg.optional().describe('The local branch. By default, whichever is checked out.'),
  update_head: arg.flag.default(true).describe('With False, only fetch.'),
  force_fetch: arg.flag.default(false).describe('Accept remote branches that were rewritten.'),
  force_reset: z
    .union([z.literal('remote-changes'), arg.flag], "must be True, False or 'remote-changes'")
    .default(false)
    .meta({ type: 'any' })
    .describe('Discard local changes and commits; with `remote-changes`, only when there is an update.'),
  bare: arg.flag.default(false).describe('Make a bare clone.'),
  mirror: arg.flag.default(false).describe('Make a bare clone of all refs.'),
  fetch_tags: arg.flag.default(true).describe('Fetch all tags along with the branches.'),
  sync_tags: arg.flag.default(true).describe('When `rev` is a tag, delete local tags that the remote lacks.'),
  depth: arg.integer.optional().describe('How many commits of history to clone.'),
});

export type LatestArgs = z.output<typeof latestArgs>;
