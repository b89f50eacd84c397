import type { Logger } from '@saltern/config';
import { describeError, isMapping, isTruthy, type Mapping, str, UserError, type Value } from '@saltern/values';
import { readJob, type ScheduledJob, unusedOptions } from './job.ts';

/** What is wrong with one entry of a schedule or of the beacons. */
export interface Fault {
  readonly name: string;
  readonly message: string;
  /** The entry runs all the same. */
  readonly isWarning: boolean;
}

export interface Entries<Entry> {
  readonly entries: Entry[];
  readonly faults: Fault[];
}

const MAX_ENTRIES = 1000;

/** One bad entry costs only itself. */
export function readEach<Entry>(
  declarations: Iterable<[Value, Value]>,
  read: (name: string, declared: Value, warn: (message: string) => void) => Entry,
): Entries<Entry> {
  const found: Entries<Entry> = { entries: [], faults: [] };
  for (const [key, declared] of declarations) {
    const name = str(key);
    try {
      if (found.entries.length >= MAX_ENTRIES) throw new UserError(`There can be at most ${MAX_ENTRIES}`);
      found.entries.push(read(name, declared, (message) => found.faults.push({ name, message, isWarning: true })));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      found.faults.push({ name, message: describeError(error), isWarning: false });
    }
  }
  return found;
}

/** Beside its jobs, a schedule may hold these options for all of them. */
const FOR_ALL_JOBS = ['enabled', 'splay', 'skip_during_range'];

/** Salt saves its own housekeeping jobs beside the user's, and the daemon does that work by itself. */
const SALTS_OWN = /^__(mine_interval|master_alive|master_failback|update_grains|proxy_keepalive)/;

export const isJobName = (key: Value): boolean => !FOR_ALL_JOBS.includes(str(key)) && !SALTS_OWN.test(str(key));

/** Whether a schedule, or the beacons, are switched on as a whole. */
export const isSwitchedOn = (section: Mapping): boolean => isTruthy(section.get('enabled') ?? true);

export function readSchedule(section: Mapping): Entries<ScheduledJob> {
  const defaults = [...section].filter(([key]) => key !== 'enabled' && FOR_ALL_JOBS.includes(str(key)));
  return readEach(
    [...section].filter(([key]) => isJobName(key)),
    (name, declared, warn) => {
      if (name === 'skip_function') throw new UserError("'skip_function' is not supported");
      if (!isMapping(declared)) return readJob(name, declared);
      const job = readJob(name, new Map([...defaults, ...[...declared].filter(([, value]) => value !== null)]));
      for (const message of unusedOptions(declared)) warn(message);
      return { ...job, enabled: job.enabled && isSwitchedOn(section) };
    },
  );
}

/** Gives a function that logs the faults of each reading, but for those of the reading before it. */
export function faultLogger(log: Logger, kind: string): (faults: readonly Fault[]) => void {
  let known = new Set<string>();
  return (faults) => {
    const lineOf = ({ name, message, isWarning }: Fault): string =>
      `The ${kind} '${name}'${isWarning ? '' : ' does not run'}: ${message}`;
    for (const fault of faults) if (!known.has(lineOf(fault))) log[fault.isWarning ? 'warn' : 'error'](lineOf(fault));
    known = new Set(faults.map(lineOf));
  };
}

/** A runner's result is always stored and announced, and takes no metadata and no returner. */
export function optionsWithoutEffectOnMaster({ returnJob, isKept, metadata, returners }: ScheduledJob): string[] {
  const given = { return_job: !returnJob, jid_include: !isKept, metadata: metadata !== undefined, returner: returners };
  return Object.entries(given).flatMap(([option, isGiven]) => (isGiven ? `'${option}' has no effect on a master` : []));
}
