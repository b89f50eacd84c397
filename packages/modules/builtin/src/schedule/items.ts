import { arg, type ReadContext, signatureOf } from '@saltern/kit';
import { ALIASES, isJobName, jobOptions, OwnSection, readJob } from '@saltern/schedule';
import {
  describeError,
  isMapping,
  type Loose,
  type Mapping,
  mapping,
  str,
  UserError,
  type Value,
} from '@saltern/values';
import * as z from 'zod';

export const jobName = arg.text.describe("The job's name.");
export const persist = arg.flag
  .default(true)
  .describe('Saves the change in `minion.d/_schedule.conf`. With False it ends with the daemon.');
export const test = arg.flag.default(false).describe('Only says what would be done.');
export const offline = arg.flag.optional().describe('No daemon is ever needed.');

const { args, kwargs, ...sameNames } = jobOptions.shape;

/** A job's options as functions and states take them. They stay as written, since that is how they are saved. */
export const itemArguments = Object.fromEntries(
  signatureOf({ args: z.object({ ...sameNames, job_args: args, job_kwargs: kwargs }) }).map(
    ({ name, type, description }) => [name, arg.value.optional().meta({ type, description })],
  ),
) as Record<string, z.ZodOptional<typeof arg.value>>;

/** Salt's further options, for the functions and states that make an item. */
export const lackingOptions = {
  dry_run: arg.unsupported("use 'enabled: False'", false),
};

export type Answer = { result: boolean; comment: Loose; changes?: Loose };

export const done = (comment: Loose, changes: Loose = {}): Answer => ({ comment, result: true, changes });
export const failed = (comment: string): Answer => ({ comment, result: false, changes: {} });
export const noSuchJob = (name: string): Answer => failed(`Job ${name} does not exist.`);

export const sectionOf = ({ settings, log }: ReadContext): OwnSection => new OwnSection(settings, 'schedule', log);

const DEFAULTS = mapping({ maxrunning: 1, enabled: true, jid_include: true });

/** A job as it is shown and compared: with its defaults, and without what Salt saves for itself. */
export function shown(name: string, declared: Value): Mapping {
  const options = [...(isMapping(declared) ? declared : [])].filter(
    ([key, value]) => value !== null && key !== 'run' && !str(key).startsWith('_'),
  );
  return new Map([...new Map(options), ...DEFAULTS, ...options, ['name', name]]);
}

/** The item for a function's or a state's arguments, or why there is none. */
export function buildItem(name: string, given: Readonly<Record<string, unknown>>): Mapping | string {
  const options = Object.keys(itemArguments).map((key): [Value, Value] => [
    ALIASES[key] ?? key,
    (given[key] ?? null) as Value,
  ]);
  const item = shown(name, new Map(options));
  if (!isJobName(name)) return `A job cannot be named ${name}.`;
  if (!Array.isArray(item.get('args') ?? [])) return 'job_args is not a list. please correct and try again.';
  if (!isMapping(item.get('kwargs') ?? new Map())) return 'job_kwargs is not a dict. please correct and try again.';
  try {
    readJob(name, item);
    return item;
  } catch (error) {
    if (error instanceof UserError) return `Error: ${describeError(error).replace(/\.$/, '')}.`;
    throw error;
  }
}

/** A job and where it is declared. */
export interface Found {
  readonly item: Mapping;
  readonly isPillars: boolean;
}

export async function findJob(context: ReadContext, name: string): Promise<Found | undefined> {
  if (!isJobName(name)) return undefined;
  const section = sectionOf(context);
  const own = section.current().get(name);
  const declared = own ?? section.partOf(await context.pillar()).get(name);
  return declared === undefined ? undefined : { item: shown(name, declared), isPillars: own === undefined };
}

export const pillarsOwn = (verb: string, name: string): string =>
  `Cannot ${verb} job ${name}, it is configured in pillar.`;

/** Null removes the job. */
export const setJob = (context: ReadContext, name: string, item: Value, isPersisted: boolean): Promise<void> =>
  sectionOf(context).change(isPersisted, () => new Map([[name, item]]));
