import {
  type Call,
  type CallArguments,
  type Mapping,
  parseCall,
  parseFunctionArguments,
  parseSeconds,
  splitArguments,
  type Value,
} from '@saltern/data';
import { arg } from '@saltern/engine';
import * as z from 'zod';
import type { FleetJob } from './conductor.ts';

const inSeconds = (input: unknown): unknown => (typeof input === 'string' ? (parseSeconds(input) ?? input) : input);

/** Seconds, or a time such as `90s`, `5m`, `1h` or `2d`. */
export const time = z
  .preprocess(
    inSeconds,
    arg.number.refine((seconds) => seconds >= 0, 'must not be negative'),
  )
  .meta({ type: 'time' });

/** Whom a job goes to and how it is spread over them, under the names of the `salt` command's flags. */
export const jobArguments = {
  tgt: z
    .union([arg.text, z.array(arg.text)], 'must be a target')
    .meta({ type: 'target' })
    .describe('The minions.'),
  tgt_type: arg.text.optional().describe('How the target is read: `glob`, `list`, `grain`, `compound` and so on.'),
  expr_form: arg.text.optional().describe('The old name of `tgt_type`.'),
  delimiter: arg.text.optional().describe('What separates the keys of a grain or pillar target.'),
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
  ssh: z
    .literal(false, 'is not supported: Saltern reaches minions only over its bus')
    .optional()
    .meta({ type: 'boolean' })
    .describe('Only False.'),
};

export type JobArguments = z.output<z.ZodObject<typeof jobArguments>>;

/** As in Salt, a word `name=value` among the positional arguments is a keyword. Other words stay as they are. */
export function argumentsOf(fun: string, positional: readonly Value[], keywords: Mapping): CallArguments {
  const { args: words, kwargs } = splitArguments(positional);
  const args = words.filter((word) => {
    const named = typeof word === 'string' ? parseFunctionArguments(fun, [word]).kwargs : new Map();
    for (const [name, value] of named) kwargs.set(name, value);
    return named.size === 0;
  });
  return { args, kwargs: new Map([...kwargs, ...keywords]) };
}

export function jobOf(given: JobArguments, call: Call): FleetJob {
  return {
    target: given.tgt,
    targetType: given.tgt_type ?? given.expr_form ?? 'glob',
    delimiter: given.delimiter,
    calls: [call],
    timeoutSeconds: given.timeout,
    subset: given.subset,
    batch: given.batch,
    batchWaitSeconds: given.batch_wait,
    batchPer: given.batch_per,
    batchSafeLimit: given.batch_safe_limit,
    batchSafeSize: given.batch_safe_size,
    failhard: given.failhard,
    maxFailures: given.max_failures,
    healthCheck: given.health_check === undefined ? undefined : parseCall(given.health_check),
    healthTimeoutSeconds: given.health_timeout,
    soakSeconds: given.soak,
    queueOfflineSeconds: given.queue_offline,
  };
}
