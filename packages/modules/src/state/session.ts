import { describeError, isTruthy, type Loose, type Mapping, mapping, str, UserError, type Value } from '@saltern/data';
import {
  buildGraph,
  type Chunk,
  CompileError,
  type Context,
  type HighData,
  runStates,
  type SlsFile,
  SlsLoader,
  type StateGraph,
} from '@saltern/engine';
import type { TopMatches } from '@saltern/tree';
import { disabledStates } from './disabled.ts';
import type { StateOptions } from './options.ts';
import { pauseGate } from './pauses.ts';
import { listSlowest, type Timing } from './profile.ts';
import { exclusively, RunInProgress } from './run-lock.ts';
import { slsTreeOf } from './sls-tree.ts';

/** Salt's exit statuses. */
export const STATUS = { compileError: 1, stateFailure: 2, pillarFailure: 5 } as const;

class PillarError extends CompileError {}

function exclusionsOf(exclude: Value | undefined): Value[] {
  return typeof exclude === 'string' ? exclude.split(',').map((name) => name.trim()) : [exclude ?? []].flat();
}

/** One call of a `state.*` function, with its own pillar and options. */
export class Session {
  /** The environment that the call or the settings name, if any does. */
  readonly saltenv: string | undefined;
  readonly context: Context;
  readonly #isTest: boolean;
  readonly #renders: Timing[] = [];

  constructor(
    private readonly caller: Context,
    private readonly options: StateOptions,
  ) {
    const { settings, opts } = caller;
    const saltenv = options.saltenv ?? settings.saltenv;
    const pillarenv =
      options.pillarenv ?? (settings.pillarenv_from_saltenv ? saltenv : undefined) ?? settings.pillarenv;
    this.saltenv = saltenv;
    this.#isTest = options.test ?? isTruthy(opts.get('test') ?? settings.test);
    // As in Salt, templates are told `base` when files are named, and no environment in a highstate.
    const told = saltenv ?? (options.mods?.length ? 'base' : undefined);
    this.context = caller.derive({
      saltenv,
      opts: mapping({ test: this.#isTest, saltenv: told, pillarenv }),
      pillar: { saltenv, pillarenv, override: options.pillar },
    });
  }

  async refuseBrokenPillar(): Promise<void> {
    const errors = (await this.context.pillar()).get('_errors');
    if (errors === undefined || !isTruthy(errors)) return;
    throw new PillarError(['Pillar failed to render with the following messages:', ...[errors].flat().map(str)]);
  }

  /** Syncs the tree's own modules: each kind that is named, or `all`. */
  async sync(kinds: readonly string[]): Promise<void> {
    for (const kind of kinds.includes('all') ? ['all'] : kinds) {
      await this.context.functions.call(`saltutil.sync_${kind}`, [], mapping({ saltenv: this.saltenv }));
    }
  }

  async tops(topFile?: string): Promise<TopMatches> {
    await this.refuseBrokenPillar();
    try {
      return await this.context.tops({ saltenv: this.saltenv, topFile });
    } catch (error) {
      throw error instanceof UserError ? new CompileError([describeError(error)]) : error;
    }
  }

  /** The high data of some SLS files of one environment, or of what the top files name. */
  async load(names: TopMatches | readonly string[]): Promise<HighData> {
    await this.refuseBrokenPillar();
    const loader = this.#loader(this.context.settings.state_auto_order);
    const byEnvironment = names instanceof Map ? names : new Map([[this.context.saltenv, names]]);
    for (const [saltenv, patterns] of byEnvironment) await loader.addNamed(saltenv, patterns);
    return this.#finish(loader);
  }

  /** The high data of a document that is no file of the tree. Without `isNumbered`, its states are sorted by name. */
  async loadFile(file: SlsFile, isNumbered: boolean): Promise<HighData> {
    await this.refuseBrokenPillar();
    const loader = this.#loader(isNumbered && this.context.settings.state_auto_order);
    await loader.addFile(file);
    return this.#finish(loader);
  }

  /** `pick` narrows the run to some states and their requisites. */
  async run(high: HighData, pick?: (graph: StateGraph) => readonly Chunk[]): Promise<Mapping> {
    const { context, options } = this;
    const graph = buildGraph(high, context.settings.disabled_requisites);
    const { results, hasFailures, timings } = await runStates(graph, context, {
      test: this.#isTest,
      failhard: options.failhard ?? context.settings.failhard,
      mock: options.mock,
      events: options.state_events ?? context.settings.state_events,
      disabled: await disabledStates(context),
      only: pick?.(graph),
      mayProceed: pauseGate(context),
    });
    if (hasFailures) this.fail(STATUS.stateFailure);
    this.reportProfile(timings);
    return results;
  }

  fail(status: number): void {
    this.caller.setExitStatus(status);
  }

  reportProfile(timings?: () => readonly Timing[]): void {
    if (!isTruthy(this.context.opts.get('profile'))) return;
    if (this.#renders.length > 0) this.context.log.warn(listSlowest('renders', this.#renders.splice(0)));
    const states = timings?.() ?? [];
    if (states.length > 0) this.context.log.warn(listSlowest('states', states));
  }

  #loader(numbersStates: boolean): SlsLoader {
    const tree = slsTreeOf(this.context, (label, durationMs) => this.#renders.push({ label, durationMs }));
    return new SlsLoader(tree, numbersStates);
  }

  #finish(loader: SlsLoader): HighData {
    const high = loader.finish();
    high.exclusions.push(...exclusionsOf(this.options.exclude));
    return high;
  }
}

type Work = (session: Session) => Promise<Loose>;

/** Does some work with states. What keeps them from running comes back as a list of messages, as in Salt. */
export async function looking(options: StateOptions, caller: Context, work: Work): Promise<Loose> {
  const session = new Session(caller, options);
  try {
    return await work(session);
  } catch (error) {
    if (!(error instanceof CompileError || error instanceof RunInProgress)) throw error;
    session.fail(error instanceof PillarError ? STATUS.pillarFailure : STATUS.compileError);
    return error instanceof CompileError ? error.faults : [error.message];
  } finally {
    session.reportProfile();
  }
}

/** As `looking`, while no other job runs states. */
export function running(options: StateOptions, caller: Context, work: Work): Promise<Loose> {
  if (options.concurrent) return looking(options, caller, work);
  const waits = options.queue ?? caller.settings.state_queue;
  return looking(options, caller, (session) => exclusively(caller, waits, () => work(session)));
}
