import { silentLog } from '@saltern/config';
import { isTruthy, mapping, repr, str, UserError, type Value } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { ApplyContext, Context, RunningState, StateDefinition } from '../context.ts';
import { DeferredArguments } from '../deferred/arguments.ts';
import { functionNamed } from '../definitions/call.ts';
import { forgetFacts } from '../facts.ts';
import { GUARDS } from '../high/keywords.ts';
import { type Around, converge } from './converge.ts';
import { checkSuccess, guardArguments, guardOptions, reasonToSkip } from './guards.ts';
import { refuseEmptyArguments } from './protections.ts';
import { commentOn, failed, passed, type StateResult } from './result.ts';
import { previewRetries, retry, retryPolicyOf } from './retry.ts';
import type { RunScope } from './scope.ts';
import { bindStateArguments, declares, judgeUnused, refuseIdleProtections } from './state-arguments.ts';
import { hostRunningAs, withProvider, withUmask } from './surroundings.ts';
import type { Witness } from './witness.ts';

export interface Occasion {
  readonly isPreview: boolean;
  /** The watched states that changed. */
  readonly triggers: readonly Chunk[];
  readonly witness?: Witness;
}

const firstContexts = new WeakMap<Context, ApplyContext>();

/** Copies an earlier state's context: a spread that adds keys gets a new shape each time, which slows all its readers. */
function contextOfState(base: Context, state: RunningState): ApplyContext {
  const first: ApplyContext = firstContexts.get(base) ?? { ...base, origin: 'state', state };
  firstContexts.set(base, first);
  return { ...first, state };
}

/** One state with its deferred values, which it keeps from a `prereq` trial to its run and on to its reaction. */
export class Execution {
  #arguments: DeferredArguments;
  /** Whether the last attempt got past the guards and the deferred values. */
  #wasCalled = false;

  constructor(
    private readonly chunk: Chunk,
    private readonly state: StateDefinition,
    private readonly scope: RunScope,
  ) {
    this.#arguments = this.#freshArguments();
  }

  /** A global argument, unless the state has taken it over. Slots in it are filled once the state has been called. */
  option(name: string): Value | undefined {
    const value = this.#arguments.values.get(name) ?? undefined;
    // An orchestration's step passes `failhard` to its rollout, and it still ends the run.
    return value !== undefined && name !== 'failhard' && declares(this.state, name) ? undefined : value;
  }

  /** Guards, the state function and `check_cmd`, with retries; then the reaction, if the state changed nothing. */
  run(occasion: Occasion): Promise<StateResult> {
    const running = this.#persist(this.state, occasion, true);
    const { onWatch } = this.state;
    if (!onWatch || occasion.triggers.length === 0) return running;
    return running.then((result) => this.#reactUnlessChanged(result, onWatch, occasion));
  }

  async #reactUnlessChanged(result: StateResult, onWatch: StateDefinition, occasion: Occasion): Promise<StateResult> {
    if (result.changes.size > 0 || !this.#wasCalled) return result;
    const reaction = await this.#persist(onWatch, occasion, false);
    return { ...reaction, warnings: [...new Set([...(result.warnings ?? []), ...(reaction.warnings ?? [])])] };
  }

  /** The reaction alone, for `listen`. */
  react(onWatch: StateDefinition, isPreview: boolean, witness?: Witness): Promise<StateResult> {
    return this.#persist(onWatch, { isPreview, triggers: [], witness }, true);
  }

  #persist(state: StateDefinition, occasion: Occasion, asksGuards: boolean): Promise<StateResult> {
    const attempt = this.#attempt(state, occasion, asksGuards);
    return this.chunk.args.has('retry') ? attempt.then((first) => this.#retry(first, state, occasion)) : attempt;
  }

  #retry(first: StateResult, state: StateDefinition, occasion: Occasion): StateResult | Promise<StateResult> {
    const policy = retryPolicyOf(this.option('retry'));
    if (policy === undefined) return first;
    if (occasion.isPreview) return previewRetries(first, policy);
    return retry(first, policy, () => {
      this.#arguments = this.#freshArguments();
      forgetFacts(this.#arguments.context);
      return this.#attempt(state, occasion, true);
    });
  }

  /** As in Salt, `check_cmd` also judges a state that its guards skipped, if that needs nothing more resolved. */
  #checked(result: StateResult, { isPreview }: Occasion): StateResult | Promise<StateResult> {
    const commands = this.option('check_cmd');
    if (commands === undefined || isPreview || !this.#arguments.isResolved('check_cmd')) return result;
    return checkSuccess(result, commands, this.#arguments.context);
  }

  #freshArguments(): DeferredArguments {
    const { chunk, scope } = this;
    const context = scope.contextFor(chunk.saltenv, false);
    const quiet = isTruthy(chunk.args.get('no_log')) ? context.derive({ log: silentLog }) : context;
    return new DeferredArguments(chunk.args, quiet, scope.redactor);
  }

  async #attempt(state: StateDefinition, occasion: Occasion, asksGuards: boolean): Promise<StateResult> {
    this.#wasCalled = false;
    try {
      refuseIdleProtections(this.state, this.chunk);
      const reason = asksGuards && GUARDS.some((guard) => this.chunk.args.has(guard)) && (await this.#guards(occasion));
      if (reason) return await this.#checked(passed(reason, mapping({ skip_watch: true })), occasion);
      if (this.#arguments.isPending) await this.#arguments.resolve();
      refuseEmptyArguments(this.chunk, this.#arguments.values);
      // File states run theirs without the module, and the engine runs its own only after the change.
      if (this.chunk.args.has('check_cmd')) await functionNamed(this.#arguments.context.catalog, 'cmd.retcode');
      const args = bindStateArguments(state, this.chunk, this.#arguments.values);
      const context = contextOfState(this.#context(occasion.isPreview), this.#runningState(occasion));
      const umask = this.option('umask');
      const { chunk } = this;
      const { witness } = occasion;
      const undo = this.#undo();
      let hadPlan = false;
      const around: Around | undefined =
        witness &&
        ((facts, plan, carryOut) => {
          hadPlan = true;
          const { values, plaintexts: secrets } = this.#arguments;
          const isReaction = state !== this.state;
          return witness.planned(
            { chunk, state, isReaction, values, secrets, undo, args, facts, plan, context },
            carryOut,
          );
        });
      const work = (): Promise<StateResult> =>
        converge(state, args, context, occasion.isPreview, (names) => judgeUnused(state, chunk, names), around);
      const converged = await (umask === undefined ? work() : withUmask(umask, work));
      const result = witness?.ended?.(converged, hadPlan) ?? converged;
      this.#wasCalled = true;
      return this.option('check_cmd') === undefined ? result : await this.#checked(result, occasion);
    } catch (error) {
      return failed(commentOn(error));
    }
  }

  #undo(): string | false | undefined {
    const undo = this.option('undo');
    if (undo === undefined || undo === true) return undefined;
    if (undo === false || (typeof undo === 'string' && undo.trim() !== '')) return undo;
    throw new UserError(`"undo" is a command or False, not ${repr(undo)}`);
  }

  async #guards({ isPreview }: Occasion): Promise<string | undefined> {
    const forCommands = guardArguments(this.chunk.module, this.option('cmd_opts_exclude'));
    // As in Salt, guards run outside `root`, which for most states is no folder to run commands in.
    const needed = new Set([...GUARDS, ...forCommands, 'root']);
    await this.#arguments.resolve((name) => needed.has(name));
    refuseEmptyArguments(this.chunk, this.#arguments.values, needed);
    const commandOptions = guardOptions(this.chunk.module, this.#arguments.values);
    const [onlyif, unless, creates] = GUARDS.map((guard) => this.option(guard));
    return reasonToSkip({ onlyif, unless, creates, commandOptions, isPreview }, this.#arguments.context);
  }

  #context(isPreview: boolean): Context {
    const own = this.#arguments.values.get('saltenv') ?? undefined;
    const saltenv = own === undefined ? this.chunk.saltenv : str(own);
    let context = this.scope.contextFor(saltenv, isPreview);
    if (context.settings.lock_saltenv && context.saltenv !== this.#arguments.context.saltenv)
      throw new UserError('lock_saltenv is enabled, saltenv cannot be changed');
    const provider = this.option('provider');
    if (isTruthy(provider)) context = withProvider(context, this.chunk.module, provider as Value);
    if (isTruthy(this.option('no_log'))) context = context.derive({ log: silentLog });
    if (this.#arguments.holdsSecret) context = context.derive({ host: this.#arguments.context.host });
    const user = this.option('runas') ?? '';
    return isTruthy(user) ? context.derive({ host: hostRunningAs(context.host, str(user)) }) : context;
  }

  #runningState({ triggers }: Occasion): RunningState {
    const { chunk, scope } = this;
    const deferred = this.#arguments;
    const { id, module, fun, sls } = chunk;
    return {
      id,
      name: str(deferred.values.get('name') ?? id),
      module,
      fun,
      sls,
      triggers: triggers.length > 0 ? scope.watchedAmong(chunk, triggers) : triggers,
      isTriggered: triggers.length > 0,
      requisites: () => scope.requisitesOf(chunk),
      dependents: () => scope.dependentsOf(chunk),
      unseal: (text) => deferred.unseal(text),
      holdsSecret: () => deferred.holdsSecret,
      findFunction: (name) => deferred.context.catalog.findFunction(name),
    };
  }
}
