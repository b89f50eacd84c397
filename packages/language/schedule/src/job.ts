import { arg, parseArguments, unknownOptionWarning } from '@saltern/arguments';
import { returnerNames, returnerOptionsOf } from '@saltern/jobs';
import { isMapping, type Mapping, messageOf, str, UserError, type Value } from '@saltern/values';
import { Cron } from 'croner';
import * as z from 'zod';
import { type Moment, nextAfter, parseInstant, parseMoment } from './moment.ts';

export interface Span {
  readonly start: Moment;
  readonly end: Moment;
  readonly invert: boolean;
}

export interface ScheduledJob {
  readonly name: string;
  readonly call: { readonly fun: string; readonly args: Value[]; readonly kwargs: Mapping };
  /** For a job that runs at intervals. */
  readonly everyMs?: number;
  /** For one that runs by the calendar, its first time after the given one. */
  readonly nextAfter?: (nowMs: number) => number | undefined;
  /** The same for two declarations whose runs fall at the same times. */
  readonly timing: string;
  readonly splayMs: readonly [least: number, most: number];
  readonly range?: Span;
  readonly skipDuring?: Span;
  readonly runAfterSkip: boolean;
  readonly after?: Moment;
  readonly until?: Moment;
  readonly skipAtMs: readonly number[];
  readonly alsoAtMs: readonly number[];
  readonly runOnStart: boolean;
  readonly maxRunning: number;
  readonly enabled: boolean;
  readonly returnJob: boolean;
  readonly isKept: boolean;
  readonly metadata?: Mapping;
  readonly returners?: string[];
  readonly returnerOptions?: Mapping;
}

export const ISO_FORMAT = '%Y-%m-%dT%H:%M:%S';
const SHORTEST_INTERVAL_MS = 1000;
const LONGEST_NAME = 200;

const amount = (unit: string) =>
  arg.number
    .refine((count) => count >= 0 && Number.isFinite(count), 'must not be negative')
    .optional()
    .describe(`The ${unit} between two runs. The four units add up.`);

const time = z
  .string('must be a time as text: YAML reads 17:00 as a number, so put it in quotes')
  .meta({ type: 'text' });

const parse = <Schema extends z.ZodObject>(schema: Schema, entries: Iterable<[Value, Value]>): z.output<Schema> =>
  parseArguments(schema, Object.fromEntries(entries)) as z.output<Schema>;

/** Salt's docs give `start` and `end` both as one mapping and as a list of one each. */
function startAndEnd<Shape extends z.ZodRawShape>(shape: Shape) {
  const [fields, names] = [z.object(shape), Object.keys(shape)];
  const message = `must be a mapping of ${names.join(', ')}`;
  return arg
    .list(z.map(z.enum(names, message), arg.value, message))
    .transform((parts) => new Map(parts.flatMap((part) => [...part])))
    .refine((entries) => entries.has('start') && entries.has('end'), message)
    .transform((entries) => parse(fields, entries))
    .meta({ type: 'mapping' });
}

const moment = time.transform((text) => parseMoment(text));

const SPLAY = 'must be a number of seconds, or a start and a later end';

const splay = z
  .union(
    [
      z.preprocess((given) => given || 0, arg.seconds).transform((end) => ({ start: 0, end })),
      startAndEnd({ start: arg.seconds, end: arg.seconds }),
    ],
    SPLAY,
  )
  .refine(({ start, end }) => end >= start, SPLAY)
  .meta({ type: 'number or mapping' });

const instantFields = z.object({ time, time_fmt: arg.text.default(ISO_FORMAT) });

const instants = arg.list(
  arg.mapping.transform((entry) => parse(instantFields, entry)).transform((at) => parseInstant(at.time, at.time_fmt)),
);

/** A job's options as a config or a pillar declares them. */
export const jobOptions = z.object({
  function: arg.text.describe('The one function to call; on a master, the runner.'),
  args: arg.list(arg.value).optional().describe("The function's arguments."),
  kwargs: arg.mapping.optional().describe("The function's keyword arguments."),
  seconds: amount('seconds'),
  minutes: amount('minutes'),
  hours: amount('hours'),
  days: amount('days'),
  when: arg
    .list(time)
    .optional()
    .describe(
      'Times such as `5:00pm` (daily), `Monday 17:00` (weekly), `2026-03-07 09:15` or `March 7, 2026`. They are ' +
        "in the machine's zone, unless a date ends in `Z` or `+02:00`.",
    ),
  cron: arg.text
    .optional()
    .describe('Times in the five fields of a crontab, or a name such as `@daily`. A sixth field gives the seconds.'),
  once: time.optional().describe('The date and time of a single run.'),
  once_fmt: arg.text.optional().describe(`The format of \`once\`; else \`${ISO_FORMAT}\`.`),
  splay: splay.optional().describe('Delays each run by up to this many seconds, or from `start` to `end`.'),
  range: startAndEnd({ start: moment, end: moment, invert: arg.flag.default(false) })
    .optional()
    .describe('Runs only from `start` to `end`, which may span midnight, or with `invert` only outside.'),
  skip_during_range: startAndEnd({ start: moment, end: moment })
    .optional()
    .describe('Does not run from `start` to `end`.'),
  run_after_skip_range: arg.flag.optional().describe('Makes up for skipped runs, once, when that range ends.'),
  after: moment.optional().describe('Runs only after this time.'),
  until: moment.optional().describe('Runs only before this time.'),
  skip_explicit: instants.optional().describe('Runs to leave out, each a `time` and its `time_fmt`.'),
  run_explicit: instants.optional().describe('Further runs, each a `time` and its `time_fmt`.'),
  run_on_start: arg.flag.optional().describe('Also runs when the daemon starts, or the job is added.'),
  maxrunning: arg.oneOrMore.optional().describe('A run is skipped while this many earlier ones go on; else 1.'),
  enabled: arg.flag.optional().describe('Off, the job is kept but does not run.'),
  return_job: arg.flag.optional().describe('Off, the master does not hear of the runs.'),
  jid_include: arg.flag.optional().describe('Off, the master announces the returns but does not store them.'),
  returner: arg.list(arg.text).optional().describe('The returners that get the result of each run.'),
  return_config: arg.text.optional().describe('The name of another set of settings for the returners.'),
  return_kwargs: arg.mapping.optional().describe('Settings of the returners for this job alone.'),
  metadata: arg.mapping.optional().describe('Stored with each run, to find it by.'),
});

type Options = z.output<typeof jobOptions>;

/** Salt's functions and states name these two so, and its guide uses those names in configs as well. */
export const ALIASES: Readonly<Record<string, string>> = { job_args: 'args', job_kwargs: 'kwargs' };

/** What Salt keeps in a saved job for its own use. */
const isBookkeeping = (key: string): boolean => key.startsWith('_') || ['name', 'run', 'saved'].includes(key);

function cronTimes(expression: string): ScheduledJob['nextAfter'] {
  const fields = expression.trim().split(/\s+/);
  // Salt has the seconds last, and croner first.
  if (fields.length === 6) fields.unshift(fields.pop() as string);
  try {
    if (expression.includes(':')) throw new Error('it holds a colon');
    const cron = new Cron(fields.join(' '), { mode: '5-or-6-parts', sloppyRanges: true });
    return (nowMs) => cron.nextRun(new Date(nowMs))?.getTime();
  } catch (error) {
    throw new UserError(`'${expression}' is not a cron expression: ${messageOf(error).replace(/^\w+: /, '')}`);
  }
}

function timesOf(options: Options): Pick<ScheduledJob, 'everyMs' | 'nextAfter'> {
  const { seconds, minutes, hours, days, when, cron, once, once_fmt = ISO_FORMAT } = options;
  const hasInterval = [seconds, minutes, hours, days].some((count) => count !== undefined);
  if (hasInterval && (when ?? cron ?? once) !== undefined) {
    const others = once === undefined ? '"when" or "cron" options' : 'the "once" option';
    throw new UserError(`Unable to use "seconds", "minutes", "hours", or "days" with ${others}`);
  }
  const named = (['when', 'cron', 'once'] as const).filter((option) => options[option] !== undefined);
  if (named.length > 1) throw new UserError(`Unable to use "${named[0]}" and "${named[1]}" options together`);
  if (cron !== undefined) return { nextAfter: cronTimes(cron) };
  if (hasInterval) {
    const everyMs = Math.round(
      ((((days ?? 0) * 24 + (hours ?? 0)) * 60 + (minutes ?? 0)) * 60 + (seconds ?? 0)) * 1000,
    );
    if (everyMs < SHORTEST_INTERVAL_MS) throw new UserError('The time between two runs must be at least a second');
    return { everyMs };
  }
  const moments = once === undefined ? (when ?? []).map(parseMoment) : [{ epochMs: parseInstant(once, once_fmt) }];
  return { nextAfter: (nowMs) => moments.flatMap((moment) => nextAfter(moment, nowMs) ?? []).sort((a, b) => a - b)[0] };
}

/** The options in a declaration that have no effect here, each as a sentence. */
export function unusedOptions(declared: Mapping): string[] {
  const known = [...Object.keys(jobOptions.shape), ...Object.keys(ALIASES), 'dry_run'];
  return [...declared.keys()]
    .map(str)
    .filter((key) => !known.includes(key) && !isBookkeeping(key))
    .map((key) => unknownOptionWarning(key, known));
}

/** Throws a `UserError` for a declaration that cannot be followed. */
export function readJob(name: string, declared: Value): ScheduledJob {
  if (!isMapping(declared)) throw new UserError('A scheduled job must be a mapping of its options');
  if (name.length > LONGEST_NAME) throw new UserError(`A job's name can have at most ${LONGEST_NAME} characters`);
  if (!declared.get('function')) throw new UserError("A scheduled job needs a 'function'");
  if (Array.isArray(declared.get('function')))
    throw new UserError("'function' cannot be a list", { hint: 'Declare a job for each function.' });
  if (declared.get('dry_run')) throw new UserError("'dry_run' is not supported", { hint: "Use 'enabled: False'." });
  const renamed = [...declared].map(([key, value]): [string, Value] => [ALIASES[str(key)] ?? str(key), value]);
  const options = parse(
    jobOptions,
    renamed.filter(([key, value]) => Object.hasOwn(jobOptions.shape, key) && value !== null),
  );
  const times = timesOf(options);
  const splayMs = [(options.splay?.start ?? 0) * 1000, (options.splay?.end ?? 0) * 1000] as const;
  return {
    name,
    call: { fun: options.function, args: options.args ?? [], kwargs: options.kwargs ?? new Map() },
    ...times,
    timing: JSON.stringify([times.everyMs, options.when, options.cron, options.once, options.once_fmt, splayMs]),
    splayMs,
    range: options.range,
    skipDuring: options.skip_during_range && { ...options.skip_during_range, invert: false },
    runAfterSkip: options.run_after_skip_range ?? false,
    after: options.after,
    until: options.until,
    skipAtMs: options.skip_explicit ?? [],
    alsoAtMs: options.run_explicit ?? [],
    runOnStart: options.run_on_start ?? false,
    maxRunning: options.maxrunning ?? 1,
    enabled: options.enabled ?? true,
    returnJob: options.return_job ?? true,
    isKept: options.jid_include ?? true,
    metadata: options.metadata,
    returners: returnerNames(options.returner),
    returnerOptions: returnerOptionsOf(options.return_config, options.return_kwargs),
  };
}
