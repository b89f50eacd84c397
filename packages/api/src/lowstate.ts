import { isMapping, str } from '@saltern/data';
import { arg } from '@saltern/engine';
import * as z from 'zod';

// A lowstate is Salt's word for one command of a request.

export const JOB_CLIENTS = ['local', 'local_async', 'local_batch', 'local_subset'] as const;
export const RUN_CLIENTS = ['runner', 'runner_async', 'wheel', 'wheel_async'] as const;
export const CLIENTS: readonly string[] = [...JOB_CLIENTS, ...RUN_CLIENTS];

export const MAX_LOWSTATES = 1000;

/** A key whose value is null counts as absent. */
export const recordOf = (input: unknown): unknown =>
  isMapping(input)
    ? Object.fromEntries([...input].flatMap(([key, value]) => (value === null ? [] : [[str(key), value]])))
    : input;

export const passwordFields = {
  eauth: arg.text.optional().describe('The way to log in: a key of `external_auth`.'),
  username: arg.text.optional(),
  password: arg.text.optional(),
};

const seconds = (doc: string) => arg.number.optional().describe(`${doc} In seconds.`);
const textOrList = z.union([arg.text, z.array(arg.text)], 'must be text, or a list of texts');

const common = {
  arg: arg.list(arg.value).default([]).describe('Arguments. A text of the form `name=value` is a keyword argument.'),
  kwarg: arg.mapping.optional().describe('Keyword arguments, which are passed on as they are.'),
  full_return: arg.flag.default(false).describe('Give the facts about each return with it.'),
  ...passwordFields,
  token: arg.text.optional().describe('For `/run`, in place of a password.'),
};

export const rolloutFields = {
  batch: arg.text.optional().describe('At most this many minions at once: `3`, `25%`, or steps, `1,10%,50%`.'),
  'batch-size': arg.text.optional().describe('Another name for `batch`.'),
  batch_size: arg.text.optional().describe('Another name for `batch`.'),
  batch_wait: seconds('How long a slot rests before the next minion gets it.'),
  batch_delay: seconds('Another name for `batch_wait`.'),
  batch_per: arg.text.optional().describe('`GRAIN=N`: at most N at once of the minions that share its value.'),
  batch_safe_limit: arg.integer.optional().describe('Run in batches if this many minions or more match.'),
  batch_safe_size: arg.text.optional().describe('The size of those batches.'),
  failhard: arg.flag.optional().describe('Start no further minion after one has failed.'),
  max_failures: arg.text.optional().describe('Start no further minion once more than N, or N%, have failed.'),
  health_check: z
    .union([z.string(), z.array(arg.value).min(1)], 'must be a command line, or a list of a function and its arguments')
    .optional()
    .describe('A minion frees its slot only when this succeeds on it.'),
  health_timeout: seconds('How long a minion may take to become healthy.'),
  soak: seconds('How long it must then stay healthy.'),
  queue_offline: seconds('How long the job is kept for minions that are not connected.'),
  subset: arg.integer.optional().describe('Only this many of the connected minions, picked at random.'),
};

export const jobLowstate = z.looseObject({
  client: z.enum(JOB_CLIENTS),
  tgt: textOrList.describe('The minions.'),
  tgt_type: arg.text.optional().describe('`glob`, the default, or `list`, `grain`, `compound` and so on.'),
  expr_form: arg.text.optional().describe('The old name of `tgt_type`.'),
  delimiter: arg.text.optional().describe('What separates the keys in a target by grain or pillar.'),
  fun: textOrList.describe('A function. For a list of them, `arg` is a list of their lists.'),
  ...common,
  metadata: arg.value.optional().describe('Stored with the job, and shown in its events.'),
  timeout: seconds('How long a minion may take to accept the job. A running job has no limit.'),
  batch_presence_ping_timeout: seconds('Added to the next, it is the default of `timeout`.'),
  batch_presence_ping_gather_job_timeout: seconds('See `batch_presence_ping_timeout`.'),
  gather_job_timeout: seconds('The master knows which minions still run a job, so nothing is gathered.'),
  ...rolloutFields,
});

export const runLowstate = z
  .looseObject({
    client: z.enum(RUN_CLIENTS),
    fun: arg.text.describe('A runner, or a function of the wheel.'),
    ...common,
    timeout: seconds('How long the `manage` runners wait for minions that are signing in.'),
  })
  .describe('Any other key is a keyword argument.');

export type JobLowstate = z.output<typeof jobLowstate>;
export type RunLowstate = z.output<typeof runLowstate>;
export type Lowstate = JobLowstate | RunLowstate;

export const lowstates = z
  .array(z.preprocess(recordOf, z.discriminatedUnion('client', [jobLowstate, runLowstate])))
  .describe('Commands, which run in order. One may stand for the list.');
