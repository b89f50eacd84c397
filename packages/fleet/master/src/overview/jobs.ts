import { isStuck, type JobRequest } from '@saltern/client';
import { type CallArguments, withoutSecrets } from '@saltern/jobs';
import type {
  Counts,
  JobAnswer,
  JobHeading,
  JobRow,
  JobsAnswer,
  ReturnAnswer,
  ReturnRow,
  TargetStatus,
} from '@saltern/overview';
import type { JobRow as StoredRow, TargetFacts } from '@saltern/store';
import { matchesGlob } from '@saltern/text';
import { str, UserError } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import { jobOfRow, resultOfRow } from '../jobs/records.ts';
import type { Parts } from '../parts.ts';
import type { Target } from '../rollout/machine.ts';
import { headingOf } from '../runners/batch.ts';
import { giveWay } from '../turns.ts';
import { clipped } from './leaves.ts';
import { returnOf, returnRowOf } from './returns.ts';
import { requestShownTo, withheldFrom } from './secrecy.ts';
import { setbackOf } from './setbacks.ts';
import { startOrderOf } from './start-order.ts';
import { asksForPreview } from './state-runs.ts';

interface JobFilter {
  readonly count: number;
  readonly before?: string;
  readonly function?: string;
  readonly search?: string;
  readonly only?: 'rollouts' | 'failed';
}

export type Viewer = Parts<'records'> & { readonly requester: Requester };

const LONGEST_TEXT = 500;
/** One call reads no more, however few of them fit. */
const MOST_JOBS_READ = 2000;

export const targetStatusOf = ({
  condition,
  hold,
  failed,
}: Pick<TargetFacts, 'condition' | 'hold' | 'failed'>): TargetStatus =>
  headingOf({ condition, hold: hold ?? undefined, failed: failed === 1 } as Target) as TargetStatus;

const wordsOf = ({ args, kwargs }: CallArguments): string[] => [
  ...args.map(str),
  ...Array.from(kwargs, ([name, value]) => `${str(name)}=${str(value)}`),
];

export function headingOfJob(row: StoredRow, { requester }: Viewer): JobHeading {
  const { jid, request, plan, status, reason, createdMs } = jobOfRow(row);
  const { calls } = requestShownTo(requester, request);
  return {
    jid,
    fun: clipped(request.calls.map(({ fun }) => fun).join(), LONGEST_TEXT),
    arguments: clipped(calls.map((call) => wordsOf(call).join(' ')).join(' , '), LONGEST_TEXT),
    target: clipped([request.target].flat().join(), LONGEST_TEXT),
    target_type: request.targetType,
    user: request.user,
    started_ms: createdMs,
    finished_ms: row.finished_ms,
    status,
    reason,
    batched: plan.batched,
    test: request.calls.some(asksForPreview),
  };
}

function optionsOf(request: JobRequest): string[] {
  const check = request.healthCheck && withoutSecrets(request.healthCheck);
  const flags = {
    '--batch': request.batch,
    '--batch-per': request.batchPer,
    '--batch-wait': request.batchWaitSeconds,
    '--max-failures': request.maxFailures,
    '--health-check': check && [check.fun, ...wordsOf(check)].join(' '),
    '--health-timeout': request.healthTimeoutSeconds,
    '--soak': request.soakSeconds,
    '--queue-offline': request.queueOfflineSeconds,
    '--subset': request.subset,
    '--undo-if-cut-off': request.undoIfCutOffSeconds,
    '--drain': request.drain,
    '--restore': request.restore,
  };
  const given = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : clipped(`${flag} ${value}`, LONGEST_TEXT),
  );
  return [
    ...given,
    ...(request.failhard ? ['--failhard'] : []),
    ...(request.undoOnFailure ? ['--undo-on-failure'] : []),
  ];
}

export type JobParts = Parts<'jobs'> & Viewer;

/** The store does not have which minions have been offered a job, so one that is under way is asked as by `batch.status`. */
async function countsOf(
  row: StoredRow,
  { jobs, records }: JobParts,
): Promise<{ counts: Counts; hasFailures: boolean }> {
  const groups =
    row.finished_ms === null
      ? (await jobs.view(jobOfRow(row))).targets.map((target) => [headingOf(target), 1, target.failed] as const)
      : (await records.countsOf(row.jid)).map(
          (group) => [targetStatusOf(group), group.count, group.failed === 1] as const,
        );
  const counts: Record<string, number> = {};
  for (const [standing, count] of groups) counts[standing] = (counts[standing] ?? 0) + count;
  return { counts, hasFailures: groups.some(([, , failed]) => failed) };
}

function fits(job: JobHeading, { only, function: pattern, search = '' }: JobFilter): boolean {
  if ((only === 'rollouts' && !job.batched) || (pattern && !matchesGlob(pattern, job.fun))) return false;
  const texts = [job.jid, `${job.fun} ${job.arguments}`, job.target, job.user];
  return texts.some((text) => text.toLowerCase().includes(search.toLowerCase()));
}

export async function jobsOf(filter: JobFilter, parts: JobParts): Promise<JobsAnswer> {
  const named = filter.search && (await parts.records.find(filter.search));
  const jobs: JobRow[] = [];
  let [read, older] = [0, ''];
  for await (const row of named && named.parent === null ? [named] : parts.records.all(filter.before)) {
    if (jobs.length === filter.count || read++ === MOST_JOBS_READ) return { jobs, older };
    older = row.jid;
    await giveWay();
    const heading = headingOfJob(row, parts);
    if (!fits(heading, filter)) continue;
    const { counts, hasFailures } = await countsOf(row, parts);
    if (filter.only !== 'failed' || hasFailures) jobs.push({ ...heading, counts });
  }
  return { jobs };
}

export async function activeRolloutsOf(parts: JobParts): Promise<JobRow[]> {
  const rows = (await parts.records.unfinished()).filter((row) => jobOfRow(row).plan.batched).reverse();
  return Promise.all(
    rows.map(async (row) => ({ ...headingOfJob(row, parts), counts: (await countsOf(row, parts)).counts })),
  );
}

export async function jobOf(jid: string, withNames: boolean, parts: JobParts): Promise<JobAnswer> {
  const { jobs, records, requester } = parts;
  const row = await records.find(jid);
  if (!row) throw new UserError(`There is no job ${jid} in the store`);
  const { job, targets } = await jobs.view(jobOfRow(row));
  return {
    ...headingOfJob(row, parts),
    options: optionsOf(requestShownTo(requester, job.request)),
    minions: withNames ? targets.map(({ minion }) => minion) : undefined,
    standings: targets.map(headingOf) as TargetStatus[],
    order: job.plan.batched ? startOrderOf(targets) : undefined,
    holding: targets.flatMap(({ hold }, place) => (isStuck(hold) ? place : [])),
  };
}

async function requestOf(jid: string, { records }: Viewer): Promise<JobRequest | undefined> {
  const row = await records.find(jid);
  return row && jobOfRow(row).request;
}

export async function returnAnswerOf(jid: string, minion: string, viewer: Viewer): Promise<ReturnAnswer> {
  const { records, requester } = viewer;
  const [request, row] = [await requestOf(jid, viewer), await records.resultOf(jid, minion)];
  if (!request || !row) return {};
  const result = resultOfRow(row);
  const withheld = result && withheldFrom(requester, request, minion);
  const answer = returnOf(withheld ? { ...result, value: withheld } : result);
  return { ...answer, setback: await setbackOf(row, answer.retcode, records) };
}

export async function returnRowsOf(jid: string, minions: readonly string[], viewer: Viewer): Promise<ReturnRow[]> {
  const { records, requester } = viewer;
  const request = await requestOf(jid, viewer);
  const rows: ReturnRow[] = [];
  // One at a time, since each return may hold 32 MiB.
  for (const minion of minions) {
    const row = request && (await records.resultOf(jid, minion));
    const result = row && resultOfRow(row);
    const setback = row && !result?.retcode && (await setbackOf(row, result?.retcode, records));
    const line = setback || (result && withheldFrom(requester, request, minion));
    rows.push({ ...returnRowOf(minion, result), ...(line && { line }) });
    await giveWay();
  }
  return rows;
}
