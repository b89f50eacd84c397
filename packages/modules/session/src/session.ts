import { runAndKeep } from '@saltern/changes';
import {
  buildGraph,
  type Chunk,
  CompileError,
  type Context,
  type HighData,
  type RunOptions,
  runStates,
  type SlsFile,
  SlsLoader,
  type StateGraph,
  type Witness,
} from '@saltern/engine';
import { NEW_PLAN } from '@saltern/jobs';
import { Provenance } from '@saltern/template';
import type { TopMatches } from '@saltern/tree';
import {
  describeError,
  isTruthy,
  type Loose,
  type Mapping,
  mapping,
  str,
  toValue,
  UserError,
  type Value,
} from '@saltern/values';
import { disabledStates } from './disabled.ts';
import type { StateOptions } from './options.ts';
import { pauseGate } from './pauses.ts';
import { listSlowest, type Timing } from './profile.ts';
import { exclusively, RunInProgress } from './run-lock.ts';
import { slsTreeOf } from './sls-tree.ts';
import { globalConditions, isFrozen, ORDER_KEYS } from './standing-orders.ts';
import { openWitness } from './witness.ts';

/** Salt's exit statuses. */
export const STATUS = { compileError: 1, stateFailure: 2, pillarFailure: 5 } as const;

const NO_LONGER_COMPILES = 'The plan is stale, and nothing was changed. The states no longer compile.';

class PillarError extends CompileError {}

const errorsIn = (data: Mapping): string[] =>
  isTruthy(data.get('_errors')) ? [data.get('_errors') ?? []].flat().map(str) : [];

function exclusionsOf(exclude: Value | undefined): Value[] {
  return typeof exclude === 'string' ? exclude.split(',').map((name) => name.trim()) : [exclude ?? []].flat();
}

/** Compiles and runs states, with a pillar and options of its own. */
export class Session {
  /** The environment that the call or the settings name, if any does. */
  readonly saltenv: string | undefined;
  /** Only kept up for a stored plan. */
  hasCompiled = false;
  #context: Context;
  /** Whether the call's pillar is the minion's usual one, as far as standing orders go. */
  readonly #hasUsualPillar: boolean;
  /** It runs all that the top files name, and so replaces what was applied before. */
  #isHighstate = false;
  readonly #renders: Timing[] = [];
  /** The templates as they were rendered, by `saltenv:path`. A state may change the tree before a later one fails. */
  readonly #texts = new Map<string, string | undefined>();

  constructor(
    private readonly caller: Context,
    private readonly options: StateOptions,
  ) {
    const { settings, opts } = caller;
    const saltenv = options.saltenv ?? settings.saltenv;
    if (settings.lock_saltenv && saltenv !== settings.saltenv)
      throw new UserError('lock_saltenv is enabled, saltenv cannot be changed');
    const pillarenv =
      options.pillarenv ?? (settings.pillarenv_from_saltenv ? saltenv : undefined) ?? settings.pillarenv;
    this.saltenv = saltenv;
    const usualPillarenv = (settings.pillarenv_from_saltenv ? settings.saltenv : undefined) ?? settings.pillarenv;
    this.#hasUsualPillar = pillarenv === usualPillarenv && !ORDER_KEYS.some((key) => options.pillar?.has(key));
    const test = options.test ?? isTruthy(opts.get('test') ?? settings.test);
    // As in Salt, templates are told `base` when files are named, and no environment in a highstate.
    const told = saltenv ?? (options.mods?.length ? 'base' : undefined);
    this.#context = caller.derive({
      saltenv,
      opts: mapping({ test, saltenv: told, pillarenv }),
      pillar: { saltenv, pillarenv, override: options.pillar },
      provenance: new Provenance(),
    });
  }

  get context(): Context {
    return this.#context;
  }

  /** Final only after `prepare`, since grains and pillar may ask for a preview. */
  get isPreview(): boolean {
    return isTruthy(this.context.opts.get('test'));
  }

  /** Before anything is rendered: refuses grains or a pillar with errors, and takes on what they and the master lay down. */
  async prepare(): Promise<void> {
    const { context, options } = this;
    // A daemon keeps its grains for long, and the cause may have passed.
    if (!options.force && errorsIn(await context.grains()).length > 0) await context.refresh();
    const grains = await context.grains();
    if (!options.force && errorsIn(grains).length > 0)
      throw new CompileError(['Custom grains failed to load with the following messages:', ...errorsIn(grains)]);
    const errors = errorsIn(await context.pillar());
    if (errors.length > 0) throw new PillarError(['Pillar failed to render with the following messages:', ...errors]);
    const mustPreview = options.test === undefined && isFrozen(grains, await this.#usualPillar());
    const settings = context.master?.stateSettings?.();
    this.#context = context.derive({ settings, opts: mapping({ ...settings, test: mustPreview || undefined }) });
  }

  /** Syncs the tree's own modules: each kind that is named, or `all`. */
  async sync(kinds: readonly string[]): Promise<void> {
    if (kinds.length > 0)
      await this.context.syncCode({ kinds, saltenvs: this.saltenv === undefined ? undefined : [this.saltenv] });
  }

  async tops(topFile?: string): Promise<TopMatches> {
    const { exclude, whitelist } = this.options as StateOptions & { readonly whitelist?: unknown };
    this.#isHighstate = topFile === undefined && !exclude && !whitelist;
    await this.prepare();
    try {
      return await this.context.tops({ saltenv: this.saltenv, topFile });
    } catch (error) {
      throw error instanceof UserError ? new CompileError([describeError(error)]) : error;
    }
  }

  /** The high data of some SLS files of one environment, or of what the top files name. */
  async load(names: TopMatches | readonly string[]): Promise<HighData> {
    await this.prepare();
    const loader = this.#loader(this.context.settings.state_auto_order);
    const byEnvironment = names instanceof Map ? names : new Map([[this.context.saltenv, names]]);
    for (const [saltenv, patterns] of byEnvironment) await loader.addNamed(saltenv, patterns);
    return this.#finish(loader);
  }

  /** The high data of a document that is no file of the tree. Without `isNumbered`, its states are sorted by name. */
  async loadFile(file: SlsFile, isNumbered: boolean): Promise<HighData> {
    await this.prepare();
    const loader = this.#loader(isNumbered && this.context.settings.state_auto_order);
    await loader.addFile(file);
    return this.#finish(loader);
  }

  /** `pick` narrows the run to some states and their requisites. */
  async run(high: HighData, pick?: (graph: StateGraph) => readonly Chunk[]): Promise<Loose> {
    const graph = buildGraph(high, this.context.settings.disabled_requisites);
    const only = pick?.(graph);
    const { stored_plan: plan } = this.options;
    if (plan === undefined) return this.#carryOut(high, graph, only);
    this.hasCompiled = true;
    return (await import('./plan/index.ts')).runStoredPlan(plan, {
      context: this.context,
      graph,
      isPreview: this.isPreview,
      preview: async (context, witness) =>
        runStates(graph, context, { ...(await this.#rules(context)), test: true, only, witness }),
      run: (around) => this.#carryOut(high, graph, only, around),
      failStates: () => this.fail(STATUS.stateFailure),
    });
  }

  async #carryOut(
    high: HighData,
    graph: StateGraph,
    only?: readonly Chunk[],
    around: (witness: Witness | undefined) => Witness | undefined = (witness) => witness,
  ): Promise<Mapping> {
    const { options } = this;
    const { context, witness, end } = await openWitness(this.context, this.isPreview);
    const { results, hasFailures, failures, timings } = await runAndKeep(graph, context, {
      ...(await this.#rules(context)),
      test: this.isPreview,
      mock: options.mock,
      events: options.state_events ?? context.settings.state_events,
      only,
      mayProceed: pauseGate(context),
      witness: around(witness),
      isHighstate: this.#isHighstate,
    }).finally(end);
    if (hasFailures) {
      this.fail(STATUS.stateFailure);
      // The run may have replaced this installation, and its results must still be told.
      await import('./sources/index.ts')
        .then(({ addSources }) => addSources({ results, failures: failures(), high, texts: this.#texts }, context))
        .catch((error) => context.log.debug(`The failed states were not traced: ${describeError(error)}`));
    }
    this.reportProfile(timings);
    return results;
  }

  /** What holds alike for a run and for the preview of its plan. */
  async #rules(context: Context): Promise<Omit<RunOptions, 'test'>> {
    return {
      failhard: this.options.failhard ?? context.settings.failhard,
      disabled: await disabledStates(context),
      meetsConditions: await globalConditions(context, await this.#usualPillar()),
      isSingle: this.options.isSingle,
    };
  }

  /** Without the marks that tell the tree's slots and tokens from those in data. */
  asWritten(value: Value): Value {
    return this.context.provenance?.marks.plain(value) ?? value;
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

  /** As in Salt, neither `pillar=` nor `pillarenv=` lifts what the minion's pillar lays down. */
  #usualPillar(): Promise<Mapping> {
    return (this.#hasUsualPillar ? this.context : this.caller).pillar();
  }

  #loader(numbersStates: boolean): SlsLoader {
    const tree = slsTreeOf(
      this.context,
      (label, durationMs) => this.#renders.push({ label, durationMs }),
      (saltenv, path, text) => this.#texts.set(`${saltenv}:${path}`, text),
    );
    return new SlsLoader(tree, numbersStates);
  }

  #finish(loader: SlsLoader): HighData {
    const high = loader.finish();
    high.exclusions.push(...exclusionsOf(this.options.exclude));
    return high;
  }
}

type Work = (session: Session) => Promise<Loose>;

async function pillarOverride({ pillar, pillar_enc }: StateOptions, caller: Context): Promise<Mapping | undefined> {
  if (!pillar || !pillar_enc) return pillar;
  const { decryptOverride } = await import('@saltern/pillar');
  return decryptOverride(
    pillar,
    pillar_enc,
    caller.settings.decrypt_pillar_renderers,
    await caller.renderEnvironment(),
  );
}

/** Does some work with states. What keeps them from running comes back as a list of messages, as in Salt. */
export async function inSession(options: StateOptions, caller: Context, work: Work): Promise<Loose> {
  const { stored_plan: plan, concurrent, mock } = options;
  if (plan !== undefined && (concurrent || mock)) throw new UserError('A plan takes neither `concurrent` nor `mock`');
  const test = plan === NEW_PLAN || options.test;
  const session = new Session(caller, { ...options, test, pillar: await pillarOverride(options, caller) });
  try {
    return session.asWritten(toValue(await work(session)));
  } catch (error) {
    if (!(error instanceof CompileError || error instanceof RunInProgress)) throw error;
    session.fail(error instanceof PillarError ? STATUS.pillarFailure : STATUS.compileError);
    if (!(error instanceof CompileError)) return session.asWritten([error.message]);
    const isStale = plan !== undefined && plan !== NEW_PLAN && !session.hasCompiled;
    return session.asWritten([...(isStale ? [NO_LONGER_COMPILES] : []), ...error.faults]);
  } finally {
    session.reportProfile();
  }
}

/** As `inSession`, while no other job runs states. */
export function inLockedSession(options: StateOptions, caller: Context, work: Work): Promise<Loose> {
  const waits = options.queue ?? caller.settings.state_queue;
  return inSession(options, caller, (session) =>
    (options.concurrent ? work(session) : exclusively(caller, waits, () => work(session))).finally(() =>
      caller.setPreview(session.isPreview),
    ),
  );
}
