import type { Action, Host } from '@saltern/host';
import { type LooseRecord, type Mapping, UserError } from '@saltern/values';
import type { ReadContext } from '../read-context.ts';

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
  /** In a preview, does to a host that only pretends what its command would do, so that later states see it. */
  readonly pretend?: (host: Host) => void;
  /** It does more than its `pretend` or a transparent `apply` shows, as a package's files and scripts do. */
  readonly isOpaque?: boolean;
  /** The files and folders that its command may change, which the journal keeps first. It changes nothing else. */
  readonly touches?: readonly string[];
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

/** Nothing to do. */
export const settled = (comment: string): Plan => ({ steps: [], would: comment, did: comment });

/** Nothing can be done, in a preview or for real. */
export const refused = (comment: string): Plan => ({ ...settled(comment), fails: true });
