import type { JobRequest } from '@saltern/client';
import type { FoundJobs, JobRow, UndoAnswer, UndoStage } from '@saltern/overview';
import { append, str } from '@saltern/values';
import { jobOfRow, targetOfRow } from '../jobs/records.ts';
import { requireJob } from '../jobs/watching.ts';
import { type JobParts, jobsOf } from '../overview/jobs.ts';
import { scopeOf } from '../overview/state-runs.ts';
import { giveWay } from '../turns.ts';

const MOST_JOBS_READ = 2000;
const MOST_JOBS_SHOWN = 200;
const MOST_MINIONS_A_STAGE = 50;

/** The jobs between two ids that fit, oldest first. */
export async function jobsBetween(
  after: string,
  before: string | undefined,
  fits: (request: JobRequest) => boolean,
  parts: JobParts,
): Promise<FoundJobs<JobRow & { readonly step?: string }>> {
  const jobs = [];
  let read = 0;
  for await (const row of parts.records.all(before)) {
    if (row.jid <= after) break;
    if (read++ === MOST_JOBS_READ || jobs.length === MOST_JOBS_SHOWN) return { jobs, is_partial: true };
    await giveWay();
    const { request } = jobOfRow(row);
    if (!fits(request)) continue;
    const [job] = (await jobsOf({ count: 1, search: row.jid }, parts)).jobs;
    if (job?.jid === row.jid) jobs.unshift({ ...job, step: request.step });
  }
  return { jobs, is_partial: false };
}

export async function undoAnswerOf(jid: string, parts: JobParts): Promise<UndoAnswer> {
  if (scopeOf((await requireJob(parts.records, jid)).request) === undefined)
    return { stages: [], jobs: [], is_partial: false };
  const byStage = new Map<UndoStage, { minion: string; jid?: string }[]>();
  for (const { minion, undo, undoJid } of (await parts.records.targetsOf(jid)).map(targetOfRow)) {
    const entry = { minion, jid: undoJid };
    if (undo) append(byStage, undo, entry);
  }
  const isByHand = ({ calls: [call], errandOf }: JobRequest): boolean =>
    !errandOf && call?.fun === 'state.undo' && str(call.args[0] ?? call.kwargs.get('jid') ?? '') === jid;
  return {
    stages: Array.from(byStage, ([stage, all]) => ({
      stage,
      count: all.length,
      first: all.slice(0, MOST_MINIONS_A_STAGE),
    })),
    ...(await jobsBetween(jid, undefined, isByHand, parts)),
  };
}
