import type { Call } from './call-arguments.ts';

export type Targeting = {
  readonly target: string | readonly string[];
  readonly targetType: string;
  readonly delimiter?: string;
};

/** How a job is spread over its minions. Without any of these, all get it at once. */
export type RolloutOptions = {
  /** A count or a percentage, or several that grow: `1,10%,50%`. */
  readonly batch?: string;
  /** How long a slot rests before the next minion gets it. */
  readonly batchWaitSeconds?: number;
  /** With this many minions or more, the job runs in batches of `batchSafeSize`. */
  readonly batchSafeLimit?: number;
  readonly batchSafeSize?: string;
  /** `GRAIN=N`: at most N at once of the minions that share a value of the grain. */
  readonly batchPer?: string;
  /** No further minion starts after one has failed. */
  readonly failhard?: boolean;
  /** A count or a percentage. No further minion starts once more than these have failed or are not connected. */
  readonly maxFailures?: string;
  /** A minion frees its slot only when this has succeeded on it for `soakSeconds`. */
  readonly healthCheck?: Call;
  /** How long a minion has to pass its health check. */
  readonly healthTimeoutSeconds?: number;
  /** How long the health check must keep passing. */
  readonly soakSeconds?: number;
  /** How long the job is kept for a minion that is not connected. */
  readonly queueOfflineSeconds?: number;
  /** Only this many of the connected minions, picked at random. */
  readonly subset?: number;
  /** If the rollout halts or a minion fails, the run is undone on every minion that started it. */
  readonly undoOnFailure?: boolean;
  /** A minion that cannot sign in within this time after its run undoes the run by itself. */
  readonly undoIfCutOffSeconds?: number;
  /** `TARGET FUNCTION ARGS`: a job on other minions before each minion starts. `{id}` in an argument is its id. */
  readonly drain?: string;
  /** The same, for when it is healthy. */
  readonly restore?: string;
};

/** The user of the jobs that reactions start. */
export const REACTOR_USER = 'Reactor';
