import type { ArgumentsSchema } from '@saltern/arguments';
import type { Action } from '@saltern/host';
import { type LooseRecord, type Mapping, UserError } from '@saltern/values';
import type * as z from 'zod';
import type { Context, ReadContext } from '../context.ts';
import type { FunctionDefinition } from './function.ts';

export type Changes = LooseRecord | Mapping;

/** One thing to do, as data. The changes of a state's steps are merged, key by key at any depth. */
export interface Step {
  /** Done by the engine. A step without one goes to the state's `apply`, if there is one. */
  readonly action?: Action;
  readonly changes?: Changes;
  /** What `test=True` reports, where Salt previews other changes than it later reports. */
  readonly preview?: Changes;
  /** In place of the plan's `did`. */
  readonly finalComment?: string;
  /** Housekeeping, which is no change and leaves a preview as it is. */
  readonly isQuiet?: boolean;
  /** Leaves it to `conclude` to judge a command that fails: at once, or after the other steps. */
  readonly ifCommandFails?: 'conclude' | 'continue';
  /** Looks at what the earlier steps have done. A text fails the state with that comment. */
  readonly verify?: (context: ReadContext) => Promise<string | false | undefined> | string | false | undefined;
  /** Steps that can only be chosen once the earlier ones are done. A preview does not ask for them. */
  readonly later?: (context: ReadContext) => Steps | Promise<Steps>;
}

/** A step, or nothing where a condition before `&&` does not hold. */
export type Steps = readonly (Step | false | undefined)[];

/** The steps to do, each found only when the one before it is done. */
export async function* eachStep(steps: Steps, context: ReadContext): AsyncGenerator<Step> {
  for (const step of steps) {
    if (!step) continue;
    const shortfall = await step.verify?.(context);
    if (shortfall) throw new UserError(shortfall);
    if (step.later) yield* eachStep(await step.later(context), context);
    yield step;
  }
}

/** What the commands among a state's steps said. */
export interface Transcript {
  output: string;
  /** Of those that failed and have `ifCommandFails`. */
  readonly complaints: string[];
}

export interface Plan<S extends Step = never> {
  readonly steps: readonly S[];
  /** The comment under `test=True`. */
  readonly would: string;
  /** The comment of a real run. */
  readonly did: string;
  /** The state fails once its steps are done. A preview with steps is still null. */
  readonly fails?: boolean;
  /**
   * Something is missing that an earlier state may bring, such as a user or a parent folder. A real run fails with
   * this comment and does nothing; a preview is null, with `would`.
   */
  readonly unmet?: string;
  readonly warnings?: readonly string[];
  /** Collected arguments for which it has no use. Each gets a warning or, if it was meant to protect, fails the state. */
  readonly unused?: readonly string[];
  /** Changes that are reported without a step, and so never make a preview null. */
  readonly changes?: Changes;
  /** Further fields of the result, beside `result`, `comment` and `changes`. */
  readonly fields?: LooseRecord;
}

/** What only doing a step can tell. */
export interface Applied {
  /** In place of the step's own. */
  readonly changes?: Changes;
  /** In place of the plan's `did`. */
  readonly comment?: string;
  /** Fails the state, and skips its later steps. */
  readonly failed?: boolean;
  /** Ends the state with this result, in a preview too: for a step that is a whole state in itself, as Python's are. */
  readonly result?: boolean | null;
  readonly warnings?: readonly string[];
  /** Further fields of the result, such as the `data` of `http.query`. */
  readonly fields?: LooseRecord;
}

/** A state of the run, by the names that requisites use for it. */
export interface StateIdentity {
  readonly id: string;
  readonly name: string;
  readonly module: string;
  readonly fun: string;
  readonly sls?: string;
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
  inspect(args: z.output<Schema>, context: InspectContext): Facts | Promise<Facts>;
  /** Pure: it decides from the arguments and the facts alone. */
  plan(args: z.output<Schema>, facts: Facts): Plan<S>;
  // biome-ignore lint/suspicious/noConfusingVoidType: most steps have nothing to tell
  apply?(step: S, context: ApplyContext): Applied | void | Promise<Applied | void>;
  /** Once all steps are done, for a state that reports what it then finds. */
  conclude?(
    args: z.output<Schema>,
    context: InspectContext,
    facts: Facts,
    said: Transcript,
  ): Applied | Promise<Applied>;
  /** In a preview, for a step that has a harmless way to learn what it would do. `undefined` leaves it to the plan. */
  rehearse?(step: S, context: ApplyContext): Promise<Applied | undefined>;
}

/** A state function. No part of it sees `test=True`; a `UserError` from any part fails the state with its message. */
export function defineState<Schema extends ArgumentsSchema, Facts, S extends Step = never>(
  definition: StateDefinition<Schema, Facts, S>,
): StateDefinition<Schema, Facts, S> {
  return definition;
}

/** Nothing to do. */
export const settled = (comment: string): Plan => ({ steps: [], would: comment, did: comment });

/** Nothing can be done, in a preview or for real. */
export const refused = (comment: string): Plan => ({ ...settled(comment), fails: true });
