import type { ArgumentsSchema } from '@saltern/arguments';
import type { Logger, MinionSettings } from '@saltern/config';
import type { Host } from '@saltern/host';
import type { KindName, Source } from '@saltern/registry';
import type { Functions, Provenance, PythonScript } from '@saltern/template';
import type { TopMatches } from '@saltern/tree';
import type { Loose, Mapping, Value } from '@saltern/values';
import type * as z from 'zod';
import type { Applied, Plan, Step, Transcript } from './definitions/plan.ts';
import type { ReversalIn } from './definitions/reversal.ts';
import type { ReadContext, StateIdentity } from './read-context.ts';
import type { MasterServices, PillarRequest, RunningJob, SaltclassQuery, Secrets, SyncRequest } from './services.ts';

export type * from './read-context.ts';

// Contexts and definitions refer to each other: a definition is given a context, whose catalog holds the definitions.

/** Who called a function. `cmd.run` uses a shell only when a person or a job did. */
export type CallOrigin = 'job' | 'template' | 'state';

interface ContextChanges {
  readonly saltenv?: string;
  readonly settings?: Partial<MinionSettings>;
  /** For a state run, with `pillar`. One that runs within another keeps the outer one's. */
  readonly provenance?: Provenance;
  /** Laid over `opts`, as `test` is for a state run. */
  readonly opts?: Mapping;
  /** The derived context compiles its own pillar this way, afresh, and again whenever a grain changes. */
  readonly pillar?: PillarRequest;
  readonly log?: Logger;
  /** Such as one whose commands run as another user. */
  readonly host?: Host;
  /** For a preview that a real run may follow: what it is the first to put in `shared` stays its own, and it sends no event. */
  readonly isTrial?: boolean;
}

/** What an execution function, and a state that applies a step, may use. */
export interface Context extends ReadContext {
  readonly host: Host;
  readonly origin: CallOrigin;
  /** Calls other functions, with the origin `state`. */
  readonly functions: Functions;
  readonly catalog: Catalog;
  readonly secrets: Secrets;
  /** Absent on a masterless minion. */
  readonly master?: MasterServices;
  /** Calls one of the master's runners. Only a template that the master renders has this. */
  readonly runner?: Functions['call'];
  /** Gives the call this exit status, which is the job's if the job made the call. */
  setExitStatus(status: number): void;
  /** Says whether the call's run of states was only a preview. */
  setPreview(isPreview: boolean): void;
  /**
   * Changes the grains under their lock. `decide` gets the current grains and returns the top-level grains to
   * store, with `undefined` for one to delete. Once this resolves, the disk, the master and the pillar have them.
   */
  changeGrains(decide: (grains: Mapping) => ReadonlyMap<Value, Value | undefined>): Promise<void>;
  /** Compiles the pillar again and, unless told `pillar`, first looks at the machine and the grains file again. */
  refresh(only?: 'pillar'): Promise<void>;
  /** Fetches the tree's own code from the file roots, and gives by kind the modules that are new or changed. */
  syncCode(request: SyncRequest): Promise<Record<string, string[]>>;
  /** By kind, the files that have been synced. */
  syncedCode(): Record<string, string[]>;
  /** The minion's class tree, or where its values come from. */
  saltclass(query: SaltclassQuery): Promise<Value>;
  /** The jobs that the daemon has started and that still run, this one among them. */
  runningJobs(): RunningJob[];
  /** A pillar compiled now, which leaves this context's own as it is. */
  compilePillar(request: PillarRequest): Promise<Mapping>;
  /** The SLS files that the top files and master_tops give this minion. Throws a `UserError` for a broken top file. */
  tops(request: { readonly saltenv?: string; readonly topFile?: string }): Promise<TopMatches>;
  derive(changes: ContextChanges): Context;
}

export interface FunctionDefinition<Schema extends ArgumentsSchema = ArgumentsSchema> {
  /** What it does and returns, for `sys.doc` and the reference. */
  readonly doc: string;
  /** Command lines that call it, from `salt`. A test checks the arguments of each. */
  readonly examples?: readonly string[];
  /** The order of the keys is the order of positional arguments. A keyword that is not here is refused. */
  readonly args: Schema;
  /** The argument that collects further positional ones, as a list. Those after it can only be named. */
  readonly rest?: string;
  /** The argument that collects unknown keywords, as a mapping. */
  readonly keywords?: string;
  /** The outputter that shows its result when the user names none. */
  readonly outputter?: string;
  // The index of the built-in modules records these two, so each is written as `true`. A user's are not heeded.
  /** It costs next to nothing, and running it twice does no harm, so the minion's daemon answers it without a process. */
  readonly inDaemon?: true;
  /** It can empty the minion's queue of jobs, and so never waits in it. */
  readonly isUrgent?: true;
  /** Whether this call is sure to change nothing, so that the job's facts outlast it. */
  onlyLooks?(args: z.output<Schema>): boolean;
  run(args: z.output<Schema>, context: Context): Loose | undefined | Promise<Loose | undefined>;
}

/** The state that is running, as the engine knows it. */
export interface RunningState extends StateIdentity {
  /** The states of `watch`, not `watch_any`, whose changes set off `onWatch`. */
  readonly triggers: readonly StateIdentity[];
  /** Whether any watched state changed. `onWatch` does not run if the state reports changes of its own. */
  readonly isTriggered: boolean;
  /** The states that name this one in a `require_in` or `watch_in`, or that it requires or watches. */
  requisites(): readonly StateIdentity[];
  /** The states that require or watch this one, in either direction of writing it. */
  dependents(): readonly StateIdentity[];
  /** Opens the sealed tokens in text that the state got from pillar or a template. */
  unseal(text: string): Promise<string>;
  /** Whether a token has been opened for this state, in its arguments or through `unseal`. */
  holdsSecret(): boolean;
  /** An execution function's definition, for a state that plans to call it. */
  findFunction(fullName: string): Promise<FunctionDefinition | undefined>;
}

export interface InspectContext extends ReadContext {
  readonly state: RunningState;
}

export interface ApplyContext extends Context {
  readonly state: RunningState;
}

export type Reversal<Args, Facts = unknown, Standing = unknown> = ReversalIn<
  InspectContext,
  ApplyContext,
  Args,
  Facts,
  Standing
>;

export interface StateDefinition<
  Schema extends ArgumentsSchema = ArgumentsSchema,
  Facts = unknown,
  S extends Step = Step,
> {
  /** What it ensures, for `sys.state_doc` and the reference. */
  readonly doc: string;
  /** SLS texts that use it. A test compiles each. */
  readonly examples?: readonly string[];
  /** Any other argument gets a warning. Declaring a global one, such as `check_cmd`, takes it over from the engine. */
  readonly args: Schema;
  /** The argument that collects unknown ones, as a mapping. The state must then use each or warn of it. */
  readonly keywords?: string;
  /** Its plan lists under `unused` those that it has collected in vain. */
  readonly reportsUnused?: boolean;
  /** Runs, with the same arguments, when a watched state changed and this one did not, and for `listen`. */
  readonly onWatch?: StateDefinition;
  /** Looks at the machine, with a host that can only read. What it gives goes to `plan`. */
  inspect(args: z.output<Schema>, context: InspectContext): Facts | Promise<Facts>;
  /** Decides from the arguments and the facts alone. Gives `steps` and the comments `would` and `did`. */
  plan(args: z.output<Schema>, facts: Facts): Plan<S>;
  /** Does each step that is the state's own data, and not one of the ready steps. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most steps have nothing to tell
  apply?(step: S, context: ApplyContext): Applied | void | Promise<Applied | void>;
  /** Once all steps are done, for a state that reports what it then finds. */
  conclude?(
    args: z.output<Schema>,
    context: InspectContext,
    facts: Facts,
    said: Transcript,
  ): Applied | Promise<Applied>;
  /** How to take back what its commands do. Files need none. Without it, such a state cannot be undone. */
  readonly reversal?: Reversal<z.output<Schema>, NoInfer<Facts>>;
  /** For its docs, where neither a `reversal` nor a transparent `apply` tells. */
  readonly undoable?: 'yes' | 'partly' | 'no' | 'needless';
  /** In a preview, for a step that has a harmless way to learn what it would do. `undefined` leaves it to the plan. */
  rehearse?(step: S, context: ApplyContext): Promise<Applied | undefined>;
}

/** A subject's functions and states, by the part of their names after the dot. */
export interface Module {
  readonly functions?: Readonly<Record<string, FunctionDefinition>>;
  readonly states?: Readonly<Record<string, StateDefinition>>;
}

/** Every module that a job can use: ours, and the user's own laid over them. */
export interface Catalog {
  moduleNames(): Promise<readonly string[]>;
  module(name: string): Promise<Module | undefined>;
  findFunction(fullName: string): Promise<FunctionDefinition | undefined>;
  findState(fullName: string): Promise<StateDefinition | undefined>;
  /** After a search in vain: why the module is not there, if the user has a file for it or a setting forbids it. */
  whyMissing?(fullName: string, kind: 'functions' | 'states'): string | undefined;
  /** After a search in vain: whether the user's file for the module failed to load, so that what it has is not known. */
  isBroken?(fullName: string, kind: 'functions' | 'states'): boolean;
  /** Runs a `#!py` file, which can import the user's modules. */
  runPython?(context: Context, script: PythonScript): Promise<Value>;
  /** The tree's own extensions of a further kind. A daemon's catalog has none. */
  own?<Definition>(kind: KindName): Source<Definition>;
  /** To be called before JavaScript of the tree runs that is no synced file. Absent where none may run. */
  beforeOwnCode?(): void;
  /** Forgets the user's modules, so that freshly synced ones are loaded. */
  reload(): void;
}
