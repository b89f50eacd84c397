import { CompileError, type Context, type StateGraph } from '@saltern/engine';
import { didYouMean, type Loose, repr } from '@saltern/values';
import { disabledStates } from './disabled.ts';
import type { StateOptions } from './options.ts';
import { inLockedSession, type Session, STATUS } from './session.ts';

export interface TreeRun extends StateOptions {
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

export function runFiles(options: TreeRun, names: readonly string[], context: Context): Promise<Loose> {
  return inLockedSession(options, context, async (session) => {
    await refuseDisabled(session, names);
    await session.sync(options.sync_mods ?? []);
    return session.run(await session.load(names));
  });
}

export function runTops(options: TreeRun, context: Context, topFile?: string): Promise<Loose> {
  return inLockedSession(options, context, async (session) => {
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

/** The states of one ID, with their requisites. */
export function runId(options: StateOptions, id: string, names: readonly string[], context: Context): Promise<Loose> {
  return inLockedSession(options, context, async (session) => {
    const pick = ({ states }: StateGraph) => {
      const chunks = states.map(({ chunk }) => chunk);
      const picked = chunks.filter((chunk) => chunk.id === id);
      if (picked.length > 0) return picked;
      const words = `No matches for ID '${id}' found in SLS ${repr(names.join(','))}`;
      const hint = didYouMean(id, new Set(chunks.map((chunk) => chunk.id)));
      throw new CompileError([`${words} within saltenv '${session.context.saltenv}'${hint ? `\n${hint}` : ''}`]);
    };
    await refuseDisabled(session, names);
    return session.run(await session.load(names), pick);
  });
}
