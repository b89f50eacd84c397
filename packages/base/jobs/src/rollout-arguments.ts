import { arg } from '@saltern/arguments';
import { parseSeconds } from '@saltern/text';
import * as z from 'zod';
import type { Call } from './call-arguments.ts';
import type { RolloutOptions } from './job-options.ts';

// The schemas are made on demand, so that a command that submits no job pays nothing for them.

const inSeconds = (input: unknown): unknown => (typeof input === 'string' ? (parseSeconds(input) ?? input) : input);

/** Seconds, or a time such as `90s`, `5m`, `1h` or `2d`. */
export const timeArgument = () =>
  z
    .preprocess(
      inSeconds,
      arg.number.refine((seconds) => seconds >= 0, 'must not be negative'),
    )
    .meta({ type: 'time' });

/** How a job is spread over its minions, as orchestrations, reactors and the API write it: by `salt`'s flags. */
export function rolloutArguments() {
  const time = timeArgument();
  return {
    timeout: time.optional().describe('How long a minion may take to accept the job; a running job has no limit.'),
    subset: arg.integer.optional().describe('Only this many of the connected minions, picked at random.'),
    batch: arg.text.optional().describe('At most this many at once: `3`, `25%`, or steps that grow, `1,10%,50%`.'),
    batch_wait: time.optional().describe('How long a slot rests before the next minion gets it.'),
    batch_per: arg.text.optional().describe('`GRAIN=N`: at most N at once of the minions that share a value.'),
    batch_safe_limit: arg.integer.optional().describe('Run in batches if this many minions or more match.'),
    batch_safe_size: arg.text.optional().describe('The size of those batches.'),
    failhard: arg.flag.optional().describe('Start no further minion after one has failed.'),
    max_failures: arg.text.optional().describe('Start no further minion once more than N, or N%, have failed.'),
    health_check: arg.text.optional().describe('A function and its arguments; a slot is free only when it succeeds.'),
    health_timeout: time.optional().describe('How long a minion may take to become healthy.'),
    soak: time.optional().describe('How long it must then stay healthy.'),
    queue_offline: time.optional().describe('How long the job is kept for minions that are not connected.'),
    undo_on_failure: arg.flag.optional().describe('Undo the run on all minions if one fails or the rollout halts.'),
    undo_if_cut_off: time.optional().describe('A minion that cannot sign in this soon after its run undoes the run.'),
    drain: arg.text.optional().describe('`TARGET FUNCTION ARGS`: a job before each minion starts; `{id}` is its id.'),
    restore: arg.text.optional().describe('The same, for when that minion is healthy.'),
  };
}

type RolloutArguments = z.output<z.ZodObject<Omit<ReturnType<typeof rolloutArguments>, 'health_check'>>>;

/** The health check comes apart, since each caller has its own way to read a call. */
export const rolloutOptionsFrom = (
  given: RolloutArguments,
  healthCheck: Call | undefined,
): RolloutOptions & { readonly timeoutSeconds?: number } => ({
  timeoutSeconds: given.timeout,
  subset: given.subset,
  batch: given.batch,
  batchWaitSeconds: given.batch_wait,
  batchPer: given.batch_per,
  batchSafeLimit: given.batch_safe_limit,
  batchSafeSize: given.batch_safe_size,
  failhard: given.failhard,
  maxFailures: given.max_failures,
  healthCheck,
  healthTimeoutSeconds: given.health_timeout,
  soakSeconds: given.soak,
  queueOfflineSeconds: given.queue_offline,
  undoOnFailure: given.undo_on_failure,
  undoIfCutOffSeconds: given.undo_if_cut_off,
  drain: given.drain,
  restore: given.restore,
});
