import { matchesGlob } from '@saltern/text';
import { isTruthy, type Mapping } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { Context, StateDefinition, StateIdentity } from '../context.ts';
import { suggestName } from '../definitions/call.ts';
import { changing, expectStates } from '../facts.ts';
import type { StateGraph } from '../graph/graph.ts';
import { located } from '../high/faults.ts';
import { announce, asksForReload, logTurn, type OptionReader, reloadAfter } from './aftermath.ts';
import { Execution, type Occasion } from './execution.ts';
import { dueReactions } from './listeners.ts';
import { keyOf, showTurn, type Turn, takeInnerResults } from './report.ts';
import { commentOn, failed, passed, type StateResult, setsOffOthers } from './result.ts';
import { type Performer, Scheduler, type Started } from './scheduler.ts';
import { openScope, type RunScope } from './scope.ts';
import { argumentWarnings, declares } from './state-arguments.ts';
import type { Verdict } from './verdict.ts';
import type { Witness } from './witness.ts';

export interface RunOptions {
  readonly test: boolean;
  readonly failhard: boolean;
  /** Calls no state function, and reports success for each. */
  readonly mock?: boolean;
  /** Sends each state's result to the master as it comes. */
  readonly events?: boolean;
  /** Globs of the state functions that `state.disable` has switched off. */
  readonly disabled?: readonly string[];
  /** Whether `global_state_conditions` let a state be called. */
  meetsConditions?(state: StateIdentity): Promise<boolean>;
  /** Runs only these, with their requisites. As in Salt, nothing then reacts to `listen`. */
  readonly only?: readonly Chunk[];
  /** It is one state that the caller gave, whose inner results stay within its own. */
  readonly isSingle?: boolean;
  readonly witness?: Witness;
  /** Asked before each state, by its ID. It may take its time, and false ends the run there. */
  mayProceed?(id: string): boolean | Promise<boolean>;
}

export interface RunOutcome {
  /** Salt's state return, redacted. */
  readonly results: Mapping;
  readonly hasFailures: boolean;
  failures(): Chunk[];
  timings(): { readonly label: string; readonly durationMs: number }[];
}

class StateRun implements Performer {
  halted = false;
  readonly #scope: RunScope;
  readonly #context: Context;
  readonly #executions = new Map<Chunk, Execution>();
  /** Asking the catalog touches the disk. Any state that changes something may have synced modules, and empties this. */
  readonly #definitions = new Map<string, StateDefinition>();
  readonly #turns: Turn[] = [];
  readonly #inParallel = new Set<Promise<unknown>>();
  #begun = 0;

  constructor(
    private readonly graph: StateGraph,
    context: Context,
    private readonly options: RunOptions,
  ) {
    this.#scope = openScope(context, graph);
    this.#context = this.#scope.contextFor(undefined, false);
  }

  async run(): Promise<RunOutcome> {
    await new Scheduler(this.graph, this).run(this.options.only ?? this.graph.states.map(({ chunk }) => chunk));
    await Promise.all(this.#inParallel);
    if (this.graph.listenings.length > 0 && !this.options.only) await this.#runListeners();
    const turns = this.#turns.sort((a, b) => a.number - b.number);
    const results: Mapping = new Map();
    let inserted = 0;
    for (const turn of turns) {
      const shown = showTurn(inserted ? { ...turn, number: turn.number + inserted } : turn, this.#scope.redactor);
      results.set(keyOf(turn.chunk), shown);
      if (turn.outcome.fields?.has('sub_state_run') !== true || this.options.isSingle) continue;
      for (const [key, inner] of takeInnerResults(shown)) {
        results.set(key, inner);
        inserted++;
      }
    }
    return {
      results,
      hasFailures: turns.some(({ outcome }) => outcome.result === false),
      failures: () => turns.filter(({ outcome }) => outcome.result === false).map(({ chunk }) => chunk),
      timings: () =>
        turns.map(({ chunk, durationMs }) => ({
          label: `${chunk.module}.${chunk.fun} ${chunk.id}`,
          durationMs,
        })),
    };
  }

  async start(chunk: Chunk, verdict: Verdict): Promise<Started> {
    const mayProceed = this.options.mayProceed?.(chunk.id) ?? true;
    if (mayProceed !== true && !(await changing(this.#context, () => mayProceed))) {
      this.halted = true;
      return { result: failed('The run was ended before this state') };
    }
    if ('instead' in verdict) return { result: await this.#take(chunk, () => verdict.instead) };
    const { test: isPreview, witness } = this.options;
    const work = (): Promise<StateResult> => this.#call(chunk, { isPreview, triggers: verdict.triggers, witness });
    if (chunk.args.has('umask') && (await this.#setsUmask(chunk))) await Promise.all(this.#inParallel);
    else if (isTruthy(chunk.args.get('parallel'))) {
      const limit = this.#context.settings.state_max_parallel;
      while (limit > 0 && this.#inParallel.size >= limit) await Promise.race(this.#inParallel);
      const result: Promise<StateResult> = this.#take(chunk, work).finally(() => this.#inParallel.delete(result));
      this.#inParallel.add(result);
      return { result };
    }
    return { result: await this.#take(chunk, work) };
  }

  async preview(chunk: Chunk, triggers: readonly Chunk[]): Promise<StateResult> {
    if (await this.#setsUmask(chunk)) await Promise.all(this.#inParallel);
    return this.#call(chunk, { isPreview: true, triggers });
  }

  async #setsUmask(chunk: Chunk): Promise<boolean> {
    const state = chunk.args.has('umask') ? await this.#definitionOf(chunk).catch(() => undefined) : undefined;
    return state !== undefined && !declares(state, 'umask');
  }

  async #definitionOf({ module, fun }: Chunk): Promise<StateDefinition | undefined> {
    const name = `${module}.${fun}`;
    const state = this.#definitions.get(name) ?? (await this.#context.catalog.findState(name));
    if (state) this.#definitions.set(name, state);
    return state;
  }

  #executionOf(chunk: Chunk, state: StateDefinition): Execution {
    const execution = this.#executions.get(chunk) ?? new Execution(chunk, state, this.#scope);
    this.#executions.set(chunk, execution);
    return execution;
  }

  async #call(chunk: Chunk, occasion: Occasion): Promise<StateResult> {
    const fun = `${chunk.module}.${chunk.fun}`;
    const off = this.options.disabled?.find((pattern) => matchesGlob(pattern, fun));
    if (off !== undefined) {
      return failed(
        `The state function "${fun}" is currently disabled by "${off}", to re-enable, run state.enable ${off}.`,
      );
    }
    try {
      const state = this.#definitions.get(fun) ?? (await this.#definitionOf(chunk));
      if (state === undefined) {
        const { catalog } = this.#context;
        const reason = catalog.whyMissing?.(fun, 'states');
        return notAvailable(chunk, reason ? undefined : await suggestName(catalog, fun, 'states'), reason);
      }
      if (this.options.meetsConditions && !(await this.options.meetsConditions(chunk))) return unmetConditions();
      const result = this.options.mock
        ? passed('Not called, mocked')
        : await this.#executionOf(chunk, state).run(occasion);
      const doubts = argumentWarnings(state, chunk);
      return doubts.length === 0 ? result : { ...result, warnings: [...(result.warnings ?? []), ...doubts] };
    } catch (error) {
      return failed(commentOn(error));
    }
  }

  /** Gives a state its number in the run, does its work, and sees to what follows from the result. */
  async #take(chunk: Chunk, work: () => StateResult | Promise<StateResult>): Promise<StateResult> {
    const context = this.#context;
    const number = this.#begun++;
    const total = Math.max(this.#begun, this.graph.states.length);
    context.master?.reportProgress({ state: chunk.id, done: this.#turns.length, total });
    const began = performance.now();
    const result = await work();
    const durationMs = performance.now() - began;
    const turn: Turn = { chunk, number, startedAt: performance.timeOrigin + began, durationMs, outcome: result };
    this.#turns.push(turn);
    logTurn(turn, context);
    if (result.changes.size > 0 || chunk.args.has('force_reload_modules')) this.#definitions.clear();

    const execution = this.#executions.get(chunk);
    const option: OptionReader = (name) => (execution ? execution.option(name) : chunk.args.get(name));
    const { test, failhard, events } = this.options;
    if (result.result === false && !test && isTruthy(option('failhard') ?? failhard)) this.halted = true;
    if (execution && !test && asksForReload(chunk)) await reloadAfter(turn, option, context);
    if (this.graph.listenings.length === 0) this.#executions.delete(chunk);
    const own = option('fire_event');
    if (own !== undefined || events) {
      await announce(turn, { own, progressOf: events ? total : undefined }, context, this.#scope.redactor);
    }
    return result;
  }

  async #runListeners(): Promise<void> {
    const changed = new Set(this.#turns.filter(({ outcome }) => setsOffOthers(outcome)).map(({ chunk }) => chunk));
    const { listeners, faults } = dueReactions(this.graph, (chunk) => changed.has(chunk));
    for (const listener of listeners) {
      const reaction = { ...listener, id: `listener_${listener.id}`, fun: 'mod_watch', warnings: [] };
      await this.#take(reaction, async () => {
        const state = await this.#definitionOf(listener).catch(() => undefined);
        if (!state?.onWatch)
          return notAvailable(reaction, `${listener.module}.${listener.fun} cannot react to listen.`);
        if ((await this.options.meetsConditions?.(listener)) === false) return unmetConditions();
        return this.#executionOf(listener, state).react(state.onWatch, this.options.test, this.options.witness);
      });
    }
    for (const [chunk, result] of faults) await this.#take(chunk, () => result);
  }
}

const unmetConditions = (): StateResult => ({
  ...passed('Failed to meet global state conditions. State not called.'),
  result: null,
});

function notAvailable({ module, fun, sls, locate }: Chunk, hint: string | undefined, reason?: string): StateResult {
  const name = `${module}.${fun}`;
  const words = `State '${name}' was not found in SLS '${sls ?? 'None'}'\nReason: ${reason ?? `'${name}' is not available.`}\n`;
  return failed(located(words, locate(module), hint));
}

/** Runs the states of a graph. What goes wrong in a state is that state's result, never a throw. */
export function runStates(graph: StateGraph, context: Context, options: RunOptions): Promise<RunOutcome> {
  expectStates(
    context,
    graph.states.map(({ chunk }) => chunk),
  );
  return new StateRun(graph, context, options).run();
}
