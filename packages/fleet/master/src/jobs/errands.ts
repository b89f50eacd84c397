import { setTimeout as sleep } from 'node:timers/promises';
import { isOver, type JobRequest, type JobUpdate, type TargetUpdate, UnavailableError } from '@saltern/client';
import { type JobRecords, WriteError } from '@saltern/store';
import { describeError, isMapping, isTruthy, str } from '@saltern/values';
import { type Requester, trusted } from '../access/requester.ts';
import type { Owners } from '../cluster/cluster.ts';
import { callFor, type Errand, undoCall } from '../rollout/safeguards.ts';
import type { UndoOutcome } from '../rollout/target.ts';
import { pinOf } from '../trees/job-pins.ts';
import type { ErrandEnd, ErrandOrder } from './errand-order.ts';
import { probedOf } from './health-check.ts';
import { requesterOfRollout, targetingOf } from './permission.ts';
import type { Submitter } from './probe.ts';
import { jobOfRow } from './records.ts';
import type { SelectionParts } from './selection.ts';
import { relayTo, watchJob } from './watching.ts';

// The jobs that drain, undo and restore one minion of a rollout. They are ordinary jobs, which outlast a master. Each
// one's id is in the rollout's record before the job is stored, so the next master waits for it and starts no other.

type ErrandParts = SelectionParts & { readonly records: JobRecords };

const RETRY_MS = 1000;
const LONGEST_CAUSE = 500;

/** How a job has ended on each of its minions. */
class Tally {
  readonly minions = new Map<string, TargetUpdate>();
  isOver = false;

  readonly send = (update: JobUpdate): void => {
    if (update.type === 'target') {
      const { value, retcode } = update.retcode === undefined ? (this.minions.get(update.minion) ?? update) : update;
      this.minions.set(update.minion, { ...update, value, retcode });
    } else if (update.type === 'status') this.isOver = isOver(update.status);
    else if (update.type === 'accepted') {
      this.isOver = update.jid === undefined;
      for (const minion of update.leftOut ?? [])
        this.minions.set(minion, { type: 'target', minion, condition: 'not_connected', failed: true });
    }
  };
}

function requestOf({ rollout, target }: ErrandOrder, parts: ErrandParts): [JobRequest, Requester] {
  const { jid, plan, request } = rollout;
  const { minion, hold } = target;
  // A run may have restarted its minion, or a balancer be signing in again.
  const queueOfflineSeconds = plan.timeoutMs / 1000 + parts.settings.gather_job_timeout;
  const { user, timeoutSeconds } = request;
  const common = { compound: false, user, timeoutSeconds, batchSafeLimit: 0, queueOfflineSeconds };
  if (hold === 'undoing')
    return [{ ...common, target: [minion], targetType: 'list', calls: [undoCall(jid)] }, trusted(user)];
  const errand = (hold === 'draining' ? plan.drain : plan.restore) as Errand;
  return [{ ...common, ...targetingOf(errand), calls: [callFor(errand, minion)] }, requesterOfRollout(rollout, parts)];
}

async function returnsOf(
  jobs: Submitter & Pick<Owners, 'follow'>,
  parts: ErrandParts,
  order: ErrandOrder,
): Promise<TargetUpdate[]> {
  const { rollout, target, stopped } = order;
  const tally = new Tally();
  // A signal of its own, so that listeners do not pile up on the rollout's.
  const sink = { send: tally.send, drained: async () => {}, closed: AbortSignal.any([stopped]) };
  const [request, requester] = requestOf(order, parts);
  const errandOf = `${rollout.jid} ${target.minion}`;
  let jid = target.errand;
  const onId = (next: string): Promise<void> => {
    jid = next;
    return order.note(next);
  };
  for (; !stopped.aborted; await sleep(RETRY_MS, undefined, { ref: false })) {
    const row = jid && (await parts.records.find(jid).catch(() => 'unread' as const));
    if (row === 'unread') continue;
    try {
      if (row && jobOfRow(row).request.errandOf === errandOf) await watchJob(row.jid, jobs, parts.records, sink, true);
      else {
        const { watcher, ended } = relayTo(sink);
        if (await jobs.submit(request, requester, watcher, { errandOf, pin: pinOf(rollout.request), onId }))
          await ended;
      }
    } catch (error) {
      if (!(error instanceof UnavailableError || error instanceof WriteError)) throw error;
    }
    if (tally.isOver) break;
  }
  return [...tally.minions.values()];
}

/** As a health check is judged, but that a job which has nothing to say has not failed. */
function faultIn(fun: string, end: TargetUpdate): string | undefined {
  if (end.condition !== 'returned') return end.condition.replace('_', ' ');
  const { passed, said } = probedOf(fun, end);
  return passed || (!end.failed && end.value !== false && !isTruthy(end.value ?? null)) ? undefined : said;
}

export function endOfErrand(type: 'drained' | 'restored', { call, target }: Errand, ends: TargetUpdate[]): ErrandEnd {
  if (ends.length === 0) return { event: { type, outcome: 'failed' }, said: `${target} matches no minion` };
  const faulty = ends.filter((end) => faultIn(call.fun, end) !== undefined);
  const [first] = faulty;
  if (!first) return { event: { type, outcome: 'done' } };
  const isInDoubt = faulty.some(({ condition }) => condition === 'silent' || condition === 'interrupted');
  const outcome = faulty.length < ends.length || isInDoubt ? 'partly' : 'failed';
  return { event: { type, outcome }, said: `${first.minion}: ${faultIn(call.fun, first)}` };
}

export function endOfUndo(end: TargetUpdate | undefined): ErrandEnd {
  const ended = (outcome: UndoOutcome, said?: string): ErrandEnd => ({
    event: { type: 'undone', outcome },
    said: said?.trim().split('\n', 1)[0]?.slice(0, LONGEST_CAUSE),
  });
  if (!end || end.condition === 'not_connected' || end.condition === 'skipped') return ended('away');
  if (end.condition === 'silent') return ended('unheard');
  const { failed, value = null } = end;
  if (!failed) return ended(isMapping(value) && value.size === 0 ? 'needless' : 'undone');
  if (Array.isArray(value)) return ended('refused', value.map(str).join(' '));
  const states = isMapping(value) ? [...value.values()].filter(isMapping) : [];
  const state = states.find((one) => one.get('result') === false);
  return ended('failed', state ? `${str(state.get('__id__') ?? '')}: ${str(state.get('comment') ?? '')}` : str(value));
}

/** Runs what a minion's hold calls for, or waits for it if it has been started. It never rejects. */
export async function runErrand(
  jobs: Submitter & Pick<Owners, 'follow'>,
  parts: ErrandParts,
  order: ErrandOrder,
): Promise<ErrandEnd> {
  const [{ hold }, { drain, restore }] = [order.target, order.rollout.plan];
  const type = hold === 'undoing' ? 'undone' : hold === 'draining' ? 'drained' : 'restored';
  try {
    const ends = await returnsOf(jobs, parts, order);
    if (type === 'undone') return endOfUndo(ends[0]);
    return endOfErrand(type, (type === 'drained' ? drain : restore) as Errand, ends);
  } catch (error) {
    return { event: { type, outcome: 'failed' }, said: describeError(error) };
  }
}
