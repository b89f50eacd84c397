import type { JobRecords, TargetRow } from '@saltern/store';
import { probedOf } from '../jobs/health-check.ts';
import { jobOfRow, resultOfRow, targetOfRow, updateOf } from '../jobs/records.ts';

/** As the command line gave it at the time. Nothing once the check's job has expired, or if returns are not kept. */
async function causeOfCheck(jid: string, minion: string, records: JobRecords): Promise<string | undefined> {
  const [job, row] = [await records.find(jid), await records.resultOf(jid, minion)];
  const fun = job && jobOfRow(job).request.calls[0]?.fun;
  if (!row || !fun) return undefined;
  // A check that is given up is killed, and what it then returns is no verdict.
  if (row.condition !== 'returned' || job.reason !== null) return 'it did not answer';
  return row.result ? probedOf(fun, updateOf(targetOfRow(row), resultOfRow(row))).said : undefined;
}

/** What a rollout holds against a minion, besides the job's own return. */
export async function setbackOf(
  row: TargetRow,
  retcode: number | undefined,
  records: JobRecords,
): Promise<string | undefined> {
  const { minion, condition, hold, failed, failedCheck, hasFailedRestore } = targetOfRow(row);
  if (condition === 'not_drained') return 'The drain failed, so the job did not start.';
  if (hasFailedRestore) return 'The restore failed, so it is still drained.';
  if (!failedCheck && hold !== 'unhealthy' && !(failed && retcode === 0)) return undefined;
  const cause = failedCheck && (await causeOfCheck(failedCheck, minion, records));
  const released = hold === undefined ? ' (its slot was released)' : '';
  return `It did not pass the health check${released}${cause ? `: ${cause}` : '.'}`;
}
