import { errorCode } from '@saltern/values';

export const REPAIR_HINT = 'Stop the master, and run: saltern store repair';

/** SQLite has met a page that is not as it wrote it, or that the disk cannot read. */
export const isDamage = (error: unknown): boolean =>
  /^SQLITE_(CORRUPT|NOTADB|IOERR_(READ|CORRUPTFS))/.test(errorCode(error) ?? '');

/** Also of an error that was explained to the user. */
export const wasDamage = (error: unknown): boolean =>
  isDamage(error) || (error instanceof Error && error.cause !== undefined && wasDamage(error.cause));

/** The store was repaired in the middle of a transaction, which was rolled back and can be made again. */
export class RepairedError extends Error {
  readonly code = 'STORE_REPAIRED';
}

/** What could not be read of one table. */
export interface Loss {
  readonly table: string;
  /** For each row, the minion or job that it was of. Absent where not even that can be read. */
  readonly names?: readonly string[];
}

const CONTENTS: Record<string, string> = {
  audit: 'records of the audit log',
  audit_minions: 'lists of minions in the audit log',
  keys: "minions' keys",
  minion_data: "minions' grains and pillar",
  mine: 'mine entries',
  jobs: 'jobs',
  targets: "jobs' returns",
  runs: "runners' records",
  plans: 'plans',
  drift: 'reports of drift',
  package_reports: 'reports of packages',
  package_lists: 'lists of packages',
  tokens: 'logins',
};
const HISTORY = ['jobs', 'targets', 'runs', 'plans', 'revisions', 'failed_highstates', 'run_counts', 'last_seen'];
const MOST_NAMES_SHOWN = 20;

export const isOfHistory = ({ table }: Loss): boolean => HISTORY.includes(table);

export function describeLoss({ table, names }: Loss): string {
  const what = CONTENTS[table] ?? `rows of '${table}'`;
  if (!names) return `${what}: an unknown number`;
  const distinct = [...new Set(names)];
  // An operator must know each minion that is to be accepted again.
  const shown = table === 'keys' ? distinct : distinct.slice(0, MOST_NAMES_SHOWN);
  const more = distinct.length > shown.length ? ` and ${distinct.length - shown.length} more` : '';
  return `${what}: ${names.length} (${shown.join(', ')}${more})`;
}
