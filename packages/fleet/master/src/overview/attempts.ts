import { jidAt } from '@saltern/jobs';
import type { AttemptsAnswer } from '@saltern/overview';
import type { JobRecords } from '@saltern/store';
import { jobOfRow } from '../jobs/records.ts';
import { requireJob } from '../jobs/watching.ts';
import { giveWay } from '../turns.ts';

/** A job is stored after the time in its id, and perhaps by another master's clock. */
const OVERLAP_MS = 60_000;

/** The retries among the jobs from `oldest` to `newest`, each with the job that it goes back to. */
type Known = { readonly retries: Map<string, string>; oldest: string; newest: string };

const BY_STORE = new WeakMap<JobRecords, Known>();

/** Only a retry names its first attempt, so all later jobs are read: once, and from then on only the new ones. */
export async function attemptsOf(jid: string, records: JobRecords): Promise<AttemptsAnswer> {
  const first = (await requireJob(records, jid)).request.retryOf ?? jid;
  const known = BY_STORE.get(records) ?? { retries: new Map(), oldest: '~', newest: '' };
  BY_STORE.set(records, known);
  const [downTo, newest] = [first < known.oldest ? first : known.newest, jidAt(Date.now() - OVERLAP_MS)];
  for await (const row of records.all()) {
    if (row.jid < downTo) break;
    const { retryOf } = jobOfRow(row).request;
    if (retryOf) known.retries.set(row.jid, retryOf);
    await giveWay();
  }
  known.newest = newest;
  if (first < known.oldest) known.oldest = first;
  return { jids: [first, ...[...known.retries].flatMap(([retry, of]) => (of === first ? retry : [])).sort()] };
}
