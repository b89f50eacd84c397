import { arg } from '@saltern/arguments';
import { rolloutArguments } from '@saltern/jobs';
import { isMapping, str } from '@saltern/values';
import * as z from 'zod';

// A lowstate is Salt's word for one command of a request.

const JOB_CLIENTS = ['local', 'local_async', 'local_batch', 'local_subset'] as const;
const RUN_CLIENTS = ['runner', 'runner_async', 'wheel', 'wheel_async'] as const;
export const CLIENTS: readonly string[] = [...JOB_CLIENTS, ...RUN_CLIENTS];

/** What each client adds to the list under `return`. */
export const CLIENT_RESULTS: Readonly<Record<Lowstate['client'], string>> = {
  local: '`{minion: return, ...}`',
  local_async: '`{jid, minions}`, or `{}` if no minion matched',
  local_batch: '`{minion: return}`, one entry for each minion. `batch` is 10% unless it is given',
  local_subset: 'As `local`, for `subset` connected minions that are picked at random; 3 unless it is given',
  runner: "The runner's result, or the text of its failure. With `full_return`, as `wheel`",
  runner_async: '`{tag, jid}`. The result comes as the event `TAG/ret`',
  wheel: '`{tag, data: {return, success, ...}}`',
  wheel_async: 'As `runner_async`',
};

export const MAX_LOWSTATES = 1000;

/** A key whose value is null counts as absent. */
export const recordOf = (input: unknown): unknown =>
  isMapping(input)
    ? Object.fromEntries([...input].flatMap(([key, value]) => (value === null ? [] : [[str(key), value]])))
    : input;

export const passwordFields = {
  eauth: arg.text.optional().describe('The way to log in: a key of `external_auth`.'),
  username: arg.text.optional().describe("The user's name, where a route takes credentials from the body."),
  password: arg.text.optional().describe("That user's password."),
};

const seconds = (doc: string) => arg.number.optional().describe(`${doc} In seconds.`);
const textOrList = z.union([arg.text, z.array(arg.text)], 'must be text, or a list of texts');

const common = {
  arg: arg
    .list(arg.value)
    .default([])
    .describe(
      'Arguments. A text `name=value` is a keyword argument, whose value is read as YAML. Other texts stay ' +
        'texts, except in a form and for runners and the wheel, where they are read as on the command line.',
    ),
  kwarg: arg.mapping.optional().describe('Keyword arguments, which are passed on as they are.'),
  full_return: arg.flag
    .default(false)
    .describe(
      "Puts each minion's return under `ret`, beside `retcode`, `jid`, its `undo` stage and, if it was not " +
        'restored, `drained`.',
    ),
  ...passwordFields,
  token: arg.text.optional().describe('For `/run`, in place of a password.'),
};

const { timeout, ...spreading } = rolloutArguments();

const rolloutFields = {
  ...spreading,
  'batch-size': spreading.batch.describe('Another name for `batch`.'),
  batch_size: spreading.batch.describe('Another name for `batch`.'),
  batch_delay: spreading.batch_wait.describe('Another name for `batch_wait`.'),
  health_check: z
    .union([z.string(), z.array(arg.value).min(1)], 'must be a command line, or a list of a function and its arguments')
    .optional()
    .describe('A minion frees its slot only when this succeeds on it.'),
};

export const jobLowstate = z.looseObject({
  client: z.enum(JOB_CLIENTS).describe('How the job is sent and answered.'),
  tgt: textOrList.describe('The minions.'),
  tgt_type: arg.text.optional().describe('`glob`, the default, or `list`, `grain`, `compound` and so on.'),
  expr_form: arg.text.optional().describe('The old name of `tgt_type`.'),
  delimiter: arg.text.optional().describe('What separates the keys in a target by grain or pillar.'),
  fun: textOrList.describe('A function. For a list of them, `arg` is a list of their lists.'),
  ...common,
  ret: textOrList.nullish().describe('The returners that each minion hands its result to.'),
  ret_config: arg.text.optional().describe('The name of another set of settings for the returners.'),
  ret_kwargs: arg.mapping.optional().describe('Settings of the returners for this job alone.'),
  metadata: arg.of('any value').optional().describe('Stored with the job, and shown in its events.'),
  timeout,
  batch_presence_ping_timeout: seconds('Added to the next, it is the default of `timeout`.'),
  batch_presence_ping_gather_job_timeout: seconds('See `batch_presence_ping_timeout`.'),
  gather_job_timeout: seconds('The master knows which minions still run a job, so nothing is gathered.'),
  ...rolloutFields,
});

export const runLowstate = z
  .looseObject({
    client: z.enum(RUN_CLIENTS).describe('What is called, and whether it is waited for.'),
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
