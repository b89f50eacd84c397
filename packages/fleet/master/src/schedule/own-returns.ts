import type { JobReturn, OwnJob } from '@saltern/bus';
import { joinArguments, msOfJid, ownJidCandidate } from '@saltern/jobs';
import type { JobRow } from '@saltern/store';
import { UserError } from '@saltern/values';
import { announceReturn } from '../jobs/announcements.ts';
import { countedRun } from '../jobs/counted-run.ts';
import { columnsOf, type Job, rowOfJob } from '../jobs/records.ts';
import type { Parts } from '../parts.ts';
import { publicCall, withoutKeys } from '../private-keys.ts';
import { planOf } from '../rollout/plan.ts';

/** A job that claims to come from later than this would stay the newest in every list. */
const MOST_CLOCK_LEAD_MS = 5 * 60_000;
const MOST_IDS_TRIED = 200;

function startOf(jid: string): number {
  const claimedMs = msOfJid(jid);
  return claimedMs >= 0 && claimedMs <= Date.now() + MOST_CLOCK_LEAD_MS ? claimedMs : Date.now();
}

const isSameJob = (a: JobRow, b: JobRow): boolean =>
  a.created_ms === b.created_ms && Buffer.compare(a.request, b.request) === 0;

/**
 * Only ever adds rows, so no id that a minion names can reach into another job. A taken id is passed over for the
 * next of a fixed sequence, along which a return that is sent again finds itself. Gives nothing for such a repeat.
 */
async function store(
  { records }: Parts<'records'>,
  job: Job,
  minion: string,
  result: JobReturn,
): Promise<string | undefined> {
  const condition = result.interrupted ? 'interrupted' : 'returned';
  const target = {
    minion,
    batch_group: '',
    position: 0,
    ...columnsOf({ condition, failed: result.retcode !== 0 }, result),
    run: countedRun(job.request, result, job.createdMs),
  };
  for (let tried = 0; tried < MOST_IDS_TRIED; tried++) {
    const jid = ownJidCandidate(job.jid, job.createdMs, tried);
    const row = { ...rowOfJob({ ...job, jid }), status: 'complete', finished_ms: Date.now() };
    if (await records.create(row, [target])) return jid;
    const taken = await records.find(jid);
    if (taken && isSameJob(taken, row)) return undefined;
  }
  throw new UserError('No job id is free near that of this job');
}

/** Takes the return of a job that a minion started by itself, as a job of that minion alone. */
export async function takeOwnReturn(
  parts: Parts<'events' | 'records' | 'settings'>,
  minion: string,
  own: OwnJob,
  sent: JobReturn,
): Promise<void> {
  const result = { ...sent, value: withoutKeys(sent.value) };
  const { call, schedule, metadata } = own;
  // The minion's word is no proof of a user, so none that a person could have is recorded.
  const request = {
    target: minion,
    targetType: 'glob',
    calls: [call],
    compound: false,
    user: `minion:${minion}`,
    metadata,
  };
  const plan = planOf({ ...request, batchSafeLimit: 0 }, parts.settings, { all: 1, reachable: 1, atOnce: 1 });
  const job = { jid: own.jid, request, plan, createdMs: startOf(own.jid) };
  const jid = own.isKept ? await store(parts, job, minion, result) : own.jid;
  if (jid === undefined) return;
  const more = { schedule, arg: joinArguments(publicCall(call)), tgt: minion, tgt_type: 'glob' };
  announceReturn(parts.events, { ...job, jid }, minion, result, more);
}
