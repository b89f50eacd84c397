import { isStuck, type JobRequest } from '@saltern/client';
import { type CallArguments, withoutSecrets } from '@saltern/jobs';
import type { Counts, JobAnswer, JobHeading, JobRow, JobsAnswer, ReturnRow, TargetStatus } from '@saltern/overview';
import type { JobRow as StoredRow, TargetFacts } from '@saltern/store';
import { matchesGlob } from '@saltern/text';
import { str, UserError } from '@saltern/values';
import { jobOfRow, resultOfRow } from '../jobs/records.ts';
import type { Parts } from '../parts.ts';
import type { Target } from '../rollout/machine.ts';
import { headingOf } from '../runners/batch.ts';
import { giveWay } from '../turns.ts';
import { clipped } from './leaves.ts';
import { returnRowOf } from './returns.ts';

export interface JobFilter {
  readonly count: number;
  readonly before?: string;
  readonly function?: string;
  readonly only?: 'rollouts' | 'failed';
}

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

function headingOfJob(row: StoredRow): JobHeading {
  const { jid, request, plan, status, reason, createdMs } = jobOfRow(row);
  return {
    jid,
    fun: clipped(request.calls.map(({ fun }) => fun).join(), LONGEST_TEXT),
    arguments: clipped(request.calls.map((call) => wordsOf(call).join(' ')).join(' , '), LONGEST_TEXT),
    target: clipped([request.target].flat().join(), LONGEST_TEXT),
    target_type: request.targetType,
    user: request.user,
    started_ms: createdMs,
    finished_ms: row.finished_ms,
    status,
    reason,
    batched: plan.batched,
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
    value ? clipped(`${flag} ${value}`, LONGEST_TEXT) : [],
  );
  return [
    ...given,
    ...(request.failhard ? ['--failhard'] : []),
    ...(request.undoOnFailure ? ['--undo-on-failure'] : []),
  ];
}

async function countsOf(jid: string, { records }: Parts<'records'>): Promise<{ counts: Counts; hasFailures: boolean }> {
  const groups = await records.countsOf(jid);
  const counts: Partial<Record<TargetStatus, number>> = {};
  for (const group of groups) counts[targetStatusOf(group)] = (counts[targetStatusOf(group)] ?? 0) + group.count;
  return { counts, hasFailures: groups.some(({ failed }) => failed === 1) };
}

export async function jobsOf(filter: JobFilter, parts: Parts<'records'>): Promise<JobsAnswer> {
  const jobs: JobRow[] = [];
  let [read, older] = [0, ''];
  for await (const row of parts.records.all(filter.before)) {
    if (jobs.length === filter.count || read++ === MOST_JOBS_READ) return { jobs, older };
    older = row.jid;
    await giveWay();
    const heading = headingOfJob(row);
    if (filter.only === 'rollouts' && !heading.batched) continue;
    if (filter.function && !matchesGlob(filter.function, heading.fun)) continue;
    const { counts, hasFailures } = await countsOf(row.jid, parts);
    if (filter.only !== 'failed' || hasFailures) jobs.push({ ...heading, counts });
  }
  return { jobs };
}

export async function activeRolloutsOf(parts: Parts<'records'>): Promise<JobRow[]> {
  const headings = (await parts.records.unfinished()).map(headingOfJob).filter(({ batched }) => batched);
  const rows = headings.map(async (heading) => ({ ...heading, counts: (await countsOf(heading.jid, parts)).counts }));
  return (await Promise.all(rows)).reverse();
}

export async function jobOf(jid: string, withNames: boolean, { records }: Parts<'records'>): Promise<JobAnswer> {
  const row = await records.find(jid);
  if (!row) throw new UserError(`There is no job ${jid} in the store`);
  const targets = await records.targetsOf(jid);
  return {
    ...headingOfJob(row),
    options: optionsOf(jobOfRow(row).request),
    minions: withNames ? targets.map(({ minion }) => minion) : undefined,
    standings: targets.map(targetStatusOf),
    holding: targets.flatMap(({ hold }, place) => (isStuck(hold) ? place : [])),
  };
}

export async function returnRowsOf(
  jid: string,
  minions: readonly string[],
  { records }: Parts<'records'>,
): Promise<ReturnRow[]> {
  const rows: ReturnRow[] = [];
  // One at a time, since each return may hold 32 MiB.
  for (const minion of minions) {
    const row = await records.resultOf(jid, minion);
    rows.push(returnRowOf(minion, row && resultOfRow(row)));
    await giveWay();
  }
  return rows;
}
