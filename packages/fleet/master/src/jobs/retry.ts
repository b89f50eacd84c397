import { isOver } from '@saltern/client';
import type { JobRecords, TargetFacts } from '@saltern/store';
import { UserError } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import type { Parts } from '../parts.ts';
import { isStoredInPart } from '../private-keys.ts';
import type { Target } from '../rollout/target.ts';
import { jobOfRow, type StoredJob, targetOfRow } from './records.ts';
import { requireJob } from './watching.ts';

interface RetryOptions {
  readonly includeSilent: boolean;
  /** With the trees as they are now, and not as the job began with them. */
  readonly latestFiles: boolean;
}

/** A job and its retries, oldest first, as far as the store still has them. */
async function attemptsOf(first: string, records: JobRecords): Promise<StoredJob[]> {
  const attempts: StoredJob[] = [];
  for await (const row of records.all()) {
    if (row.jid < first) break;
    const job = jobOfRow(row);
    if (job.jid === first || job.request.retryOf === first) attempts.unshift(job);
  }
  return attempts;
}

/** Those whose last word in these attempts, oldest first, is a failure, an undo or that they were skipped. */
export async function targetsToRetry(
  jids: readonly string[],
  includeSilent: boolean,
  records: JobRecords,
): Promise<Target[]> {
  const outcomes = new Map<string, TargetFacts>();
  for (const jid of jids) for (const target of await records.targetsOf(jid)) outcomes.set(target.minion, target);
  return [...outcomes.values()]
    .map(targetOfRow)
    .filter(({ condition, failed, undo }) =>
      condition === 'silent' ? includeSilent : failed || undo !== undefined || condition === 'skipped',
    );
}

/** Goes on from a job's latest attempt, whichever of them is named, so that no minion that has succeeded runs again. */
export async function retryJob(
  jid: string,
  { includeSilent, latestFiles }: RetryOptions,
  requester: Requester,
  { jobs, records, cluster, trees }: Parts<'jobs' | 'records' | 'cluster' | 'trees'>,
): Promise<{ jid: string; minions: string[] }> {
  const named = await requireJob(records, jid);
  const retryOf = named.request.retryOf ?? jid;
  const attempts = await attemptsOf(retryOf, records);
  const { request, plan, status, createdMs, jid: latest } = attempts.at(-1) ?? named;
  if (!isOver(status)) {
    const subject = latest === jid ? `Job ${jid}` : `Job ${jid} has been retried as ${latest}, which`;
    throw new UserError(`${subject} is still under way`, { hint: `salt-run batch.stop ${latest} ends it.` });
  }
  if (isStoredInPart(request)) throw new UserError(`The arguments of job ${jid} are secret, and were not stored`);
  const jids = attempts.map((attempt) => attempt.jid);
  const minions = (await targetsToRetry(jids, includeSilent, records)).map(({ minion }) => minion);
  const again = {
    ...request,
    target: minions,
    targetType: 'list',
    subset: undefined,
    sameFilesAs: undefined,
    // The sizes and the budget stay as they were worked out: a percentage of the few that are left would be too small.
    batch: plan.batched ? plan.sizes.join() : undefined,
    batchSafeLimit: 0,
    maxFailures: plan.maxFailures?.toString(),
  };
  const hint = `salt-run batch.retry ${jid} latest_files=True uses the files as they are now.`;
  const pin = latestFiles ? undefined : await trees.pinAgain(request, hint);
  async function beforeStoring(): Promise<void> {
    // Of all who have found this attempt to be the latest, on any master, one goes on.
    if (!(await cluster.once(`retry ${retryOf}`, createdMs)))
      throw new UserError(`Job ${jid} is being retried already`);
  }
  const driver =
    minions.length > 0 && (await jobs.submit(again, requester, undefined, { retryOf, pin, beforeStoring }));
  if (!driver) throw new UserError(`No minion of job ${jid} is left to try again`);
  return { jid: driver.job.jid, minions };
}
