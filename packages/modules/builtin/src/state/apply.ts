import { CompileError, type StateGraph } from '@saltern/engine';
import { arg, argsInOrder, type Context, defineFunction } from '@saltern/kit';
import { parseSaltUrl } from '@saltern/tree';
import { didYouMean, type Loose, repr, UserError } from '@saltern/values';
import * as z from 'zod';
import { disabledStates } from './disabled.ts';
import { exclude, mods, nameList, queue, runOptions, type StateOptions, syncMods, test } from './options.ts';
import { running, type Session, STATUS } from './session.ts';

interface TreeRun extends StateOptions {
  readonly sync_mods?: readonly string[];
  readonly whitelist?: readonly string[];
}

const NO_STATES = {
  'no_|-states_|-states_|-None': {
    result: false,
    comment: 'No Top file or master_tops data matches found. Please see master log for details.',
    name: 'No States',
    changes: {},
    __run_num__: 0,
  },
};

async function refuseDisabled({ context }: Session, names: readonly string[]): Promise<void> {
  const disabled = await disabledStates(context);
  const faults = names
    .filter((name) => disabled.includes(name))
    .map((name) => `The state file "${name}" is currently disabled, to re-enable, run state.enable ${name}.`);
  if (faults.length > 0) throw new CompileError(faults);
}

function runFiles(options: TreeRun, names: readonly string[], context: Context): Promise<Loose> {
  return running(options, context, async (session) => {
    await refuseDisabled(session, names);
    await session.sync(options.sync_mods ?? []);
    return session.run(await session.load(names));
  });
}

function runTops(options: TreeRun, context: Context, topFile?: string): Promise<Loose> {
  return running(options, context, async (session) => {
    if (topFile === undefined && (await disabledStates(context)).includes('highstate')) {
      context.log.warn('The highstate is disabled. To re-enable it, run state.enable highstate');
      return { name: 'highstate', result: 'False', comment: 'Disabled' };
    }
    // Before the top files are read, since synced grains may decide what they match.
    await session.sync(context.settings.autoload_dynamic_modules ? ['all'] : (options.sync_mods ?? []));
    const tops = await session.tops(topFile);
    if (tops.size === 0) {
      session.fail(STATUS.stateFailure);
      return NO_STATES;
    }
    const isWanted = (name: string): boolean => options.whitelist?.includes(name) ?? true;
    const wanted = new Map(Array.from(tops, ([saltenv, names]) => [saltenv, names.filter(isWanted)]));
    return session.run(await session.load(wanted));
  });
}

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
  args: z.object(applyArguments),
  outputter: 'highstate',
  run: runEither,
});

export const preview = defineFunction({
  doc: 'Tells what `state.apply` would change, and changes nothing.',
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
  args: argsInOrder('test queue state_events', z.object(applyArguments).omit({ mods: true }).shape),
  outputter: 'highstate',
  run: (options, context) => runTops(options, context),
});

export const sls = defineFunction({
  doc: 'Runs the named SLS files, with those that they include.',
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
  doc: 'Runs the states of one ID from the named SLS files, with their requisites.',
  args: argsInOrder('id_ mods test queue state_events', {
    id_: arg.text.describe('The ID to run.'),
    mods,
    test,
    queue,
    ...runOptions,
  }),
  outputter: 'highstate',
  run: (options, context) =>
    running(options, context, async (session) => {
      const pick = ({ states }: StateGraph) => {
        const chunks = states.map(({ chunk }) => chunk);
        const picked = chunks.filter(({ id }) => id === options.id_);
        if (picked.length > 0) return picked;
        const words = `No matches for ID '${options.id_}' found in SLS ${repr(options.mods.join(','))}`;
        const hint = didYouMean(options.id_, new Set(chunks.map(({ id }) => id)));
        throw new CompileError([`${words} within saltenv '${session.context.saltenv}'${hint ? `\n${hint}` : ''}`]);
      };
      await refuseDisabled(session, options.mods);
      return session.run(await session.load(options.mods), pick);
    }),
});

export const functions = { apply, highstate, sls, sls_id: slsId, test: preview, top };
