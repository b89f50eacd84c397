import { arg, argsInOrder, type Context, defineFunction } from '@saltern/kit';
import {
  exclude,
  mods,
  nameList,
  queue,
  runFiles,
  runId,
  runOptions,
  runTops,
  syncMods,
  type TreeRun,
  test,
} from '@saltern/session';
import { parseSaltUrl } from '@saltern/tree';
import { type Loose, UserError } from '@saltern/values';
import * as z from 'zod';

const whitelist = nameList.optional().describe('Of the SLS files that the top files name, run only these.');

const SLS_OR_TOPS = 'The SLS files, by name or glob. Without any, those that the top files name.';

const applyArguments = {
  mods: mods.optional().describe(SLS_OR_TOPS),
  test,
  queue,
  exclude,
  sync_mods: syncMods,
  whitelist,
  ...runOptions,
};

function runEither(options: TreeRun, context: Context): Promise<Loose> {
  if (options.mods?.length === 0)
    throw new UserError('The list of SLS files is empty', { hint: 'Leave it out to run the highstate.' });
  return options.mods ? runFiles(options, options.mods, context) : runTops(options, context);
}

export const apply = defineFunction({
  doc: 'Runs the named SLS files or, without any, the highstate. Returns the result of each state, or a list of errors.',
  examples: ["salt '*' state.apply", "salt 'web*' state.apply nginx,users test=True"],
  args: z.object(applyArguments),
  outputter: 'highstate',
  run: runEither,
});

export const preview = defineFunction({
  doc:
    'Tells what `state.apply` would change, and changes nothing.\n\n' +
    'Each state sees what earlier ones would have done to files, folders, links, users, groups, packages, ' +
    'crontabs and grains. `creates` sees that too, but `onlyif` and `unless` run on the machine as it is. ' +
    'Pillar is not compiled again for a grain that would change. A missing owner, parent folder or ' +
    'service gives a null result, and in a plan a failure.',
  examples: ["salt 'web*' state.test nginx"],
  args: z.object({
    ...applyArguments,
    mods: z
      .preprocess((given) => [given ?? []].flat(2), nameList)
      .meta({ type: 'list' })
      .describe(SLS_OR_TOPS),
    test: arg.ignored(true),
  }),
  rest: 'mods',
  outputter: 'highstate',
  run: ({ mods, ...options }, context) =>
    runEither({ ...options, mods: mods.length > 0 ? mods : undefined, test: true }, context),
});

export const highstate = defineFunction({
  doc: 'Runs the SLS files that the top files and master_tops give this minion.',
  examples: ["salt '*' state.highstate queue=True"],
  args: argsInOrder('test queue state_events', z.object(applyArguments).omit({ mods: true }).shape),
  outputter: 'highstate',
  run: (options, context) => runTops(options, context),
});

export const sls = defineFunction({
  doc: 'Runs the named SLS files, with those that they include.',
  examples: ["salt 'web*' state.sls deploy pillar='{release: v42}'"],
  args: argsInOrder('mods test exclude queue sync_mods state_events', {
    mods,
    test,
    exclude,
    queue,
    sync_mods: syncMods,
    ...runOptions,
  }),
  outputter: 'highstate',
  run: (options, context) => runFiles(options, options.mods, context),
});

export const top = defineFunction({
  doc: 'Runs a highstate from another top file.',
  examples: ["salt '*' state.top maintenance.sls"],
  args: z.object({
    topfn: arg.text.describe("The top file's path in the tree."),
    test,
    queue,
    exclude,
    ...runOptions,
  }),
  outputter: 'highstate',
  run: (options, context) => runTops(options, context, parseSaltUrl(options.topfn)?.path ?? options.topfn),
});

const slsId = defineFunction({
  doc: 'Runs the states of one ID from the named SLS files, with their requisites. Nothing reacts to `listen`.',
  examples: ["salt 'web*' state.sls_id nginx-config nginx"],
  args: argsInOrder('id_ mods test queue state_events', {
    id_: arg.text.describe('The ID to run.'),
    mods,
    test,
    queue,
    ...runOptions,
  }),
  outputter: 'highstate',
  run: (options, context) => runId(options, options.id_, options.mods, context),
});

export const functions = { apply, highstate, sls, sls_id: slsId, test: preview, top };
