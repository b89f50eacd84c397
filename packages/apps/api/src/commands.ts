import type { Call, JobRequest, RunKind } from '@saltern/client';
import { returnerNames, returnerOptionsOf, rolloutOptionsFrom, splitArguments } from '@saltern/jobs';
import { splitShellWords } from '@saltern/text';
import { didYouMean, isMapping, isTruthy, type Mapping, str, UserError, type Value } from '@saltern/values';
import { type JobLowstate, jobLowstate, type Lowstate, type RunLowstate, runLowstate } from './lowstate.ts';
import type { WordReader } from './weight.ts';

export interface JobCommand {
  readonly client: JobLowstate['client'];
  readonly job: JobRequest;
  readonly isFull: boolean;
  /** Keys that ask for something that Saltern does not do. */
  readonly ignored: readonly string[];
}

export interface RunCommand {
  readonly run: Call & { readonly kind: RunKind; readonly isAsync: boolean; readonly timeoutSeconds?: number };
  readonly isFull: boolean;
}

/** A lowstate as the master takes it. */
export type Command = JobCommand | RunCommand;

/** Salt's defaults. */
const [DEFAULT_BATCH, DEFAULT_SUBSET] = ['10%', 3];

interface Reading {
  readonly read: WordReader;
  /** `name=value` is always a keyword argument. Other text is read as YAML only if this is set. */
  readonly readsWords: boolean;
}

function callOf(fun: string, given: readonly Value[], kwarg: Mapping | undefined, { read, readsWords }: Reading): Call {
  const { args: positional, kwargs } = splitArguments(given);
  const args = positional.flatMap((item): Value[] => {
    if (typeof item !== 'string') return [item];
    const found = read(fun, item);
    for (const [name, value] of found.kwargs) kwargs.set(name, value);
    return readsWords || found.args.length === 0 ? found.args : [item];
  });
  for (const [name, value] of kwarg ?? []) if (name !== '__kwarg__') kwargs.set(name, value);
  return { fun, args, kwargs };
}

function callsOf({ fun, arg, kwarg }: JobLowstate, reading: Reading): Call[] {
  if (!Array.isArray(fun)) return [callOf(fun, arg, kwarg, reading)];
  if (arg.length > 0 && arg.length !== fun.length)
    throw new UserError(`'fun' has ${fun.length} functions, so 'arg' must have a list for each`);
  if (kwarg?.size) throw new UserError("With several functions, keywords go in each one's list, as name=value");
  return fun.map((name, index) => callOf(name, [arg[index] ?? []].flat(), undefined, reading));
}

function healthCheckOf(given: string | Value[], read: WordReader): Call {
  const [fun = '', ...args] = typeof given === 'string' ? splitShellWords(given) : given;
  if (fun === '') throw new UserError("'health_check' names no function");
  return callOf(str(fun), args, undefined, { read, readsWords: typeof given === 'string' });
}

const extrasOf = (lowstate: Lowstate, known: object): [string, Value][] =>
  Object.entries(lowstate).filter(([key]) => !Object.hasOwn(known, key)) as [string, Value][];

/** Keys that Salt's clients send, and that change nothing about what runs where. */
const HARMLESS_KEYS = [
  ...['jid', 'listen', 'expect_minions', 'raw', 'http_response', 'cli'],
  ...['verbose', 'progress', 'show_jid', 'show_timeout', 'start_event', 'fields', 'user', 'out'],
];

/** Salt passes over any unknown key. But a stray `test` would change machines, and a misspelt `batch` all at once. */
function ignoredIn(lowstate: JobLowstate): string[] {
  return extrasOf(lowstate, jobLowstate.shape).flatMap(([key, value]) => {
    if (HARMLESS_KEYS.includes(key)) return isTruthy(value) ? [key] : [];
    const isDefault = key === 'module_executors' && ['', 'direct_call'].includes(String(value));
    if (isDefault || (key === 'executor_opts' && !isTruthy(value))) return [];
    const hint = didYouMean(key, Object.keys(jobLowstate.shape)) ?? "A function's arguments go in 'arg' or 'kwarg'.";
    throw new UserError(`'${key}' is not an option`, { hint });
  });
}

function jobOf(low: JobLowstate, isForm: boolean, read: WordReader): JobCommand {
  const { client, tgt, batch_presence_ping_timeout: ping, batch_presence_ping_gather_job_timeout: gather = 0 } = low;
  const batch = low.batch ?? low['batch-size'] ?? low.batch_size;
  const job: JobRequest = {
    target: tgt,
    targetType: low.tgt_type ?? low.expr_form ?? (Array.isArray(tgt) ? 'list' : 'glob'),
    delimiter: low.delimiter,
    calls: callsOf(low, { read, readsWords: isForm }),
    compound: Array.isArray(low.fun),
    // The master fills it in, from the credentials.
    user: '',
    metadata: low.metadata,
    returners: returnerNames(low.ret ?? undefined),
    returnerOptions: returnerOptionsOf(low.ret_config, low.ret_kwargs),
    ...rolloutOptionsFrom(low, low.health_check === undefined ? undefined : healthCheckOf(low.health_check, read)),
    timeoutSeconds: low.timeout ?? (ping === undefined ? undefined : ping + gather),
    batch: batch ?? (client === 'local_batch' && low.batch_per === undefined ? DEFAULT_BATCH : undefined),
    batchWaitSeconds: low.batch_wait ?? low.batch_delay,
    subset: low.subset ?? (client === 'local_subset' ? DEFAULT_SUBSET : undefined),
  };
  return { client, job, isFull: low.full_return, ignored: ignoredIn(low) };
}

function runOf(low: RunLowstate, read: WordReader): RunCommand {
  const { client, fun, arg, kwarg, timeout } = low;
  const keywords = new Map([...extrasOf(low, runLowstate.shape), ...(isMapping(kwarg) ? kwarg : [])]);
  const kind = client.startsWith('wheel') ? 'wheel' : 'runner';
  const call = callOf(fun, arg, keywords, { read, readsWords: true });
  const run = { ...call, kind, isAsync: client.endsWith('_async') } as const;
  return { run: { ...run, timeoutSeconds: timeout }, isFull: low.full_return };
}

const isRun = (lowstate: Lowstate): lowstate is RunLowstate => !lowstate.client.startsWith('local');

/** A form has only text, so its arguments are read as those of a command line are. */
export const commandOf = (lowstate: Lowstate, isForm: boolean, read: WordReader): Command =>
  isRun(lowstate) ? runOf(lowstate, read) : jobOf(lowstate, isForm, read);
