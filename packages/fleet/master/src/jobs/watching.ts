import { setTimeout as sleep } from 'node:timers/promises';
import { isOver, type JobUpdate, type TargetUpdate } from '@saltern/client';
import type { JobRecords } from '@saltern/store';
import { UserError } from '@saltern/values';
import type { Owners } from '../cluster/cluster.ts';
import { type Answer, MAX_BACKLOG_BYTES } from '../local-answer.ts';
import { giveWay } from '../turns.ts';
import { acceptedOf, jobOfRow, NOT_KEPT, resultOfRow, type StoredJob, targetOfRow, updateOf } from './records.ts';

const RETRY_MS = 1000;

interface UpdateSink {
  send(update: JobUpdate): void;
  /** Resolves when the reader has caught up. */
  drained(): Promise<void>;
  readonly closed: AbortSignal;
}

class NoSuchJobError extends UserError {}

export async function requireJob(records: JobRecords, jid: string): Promise<StoredJob> {
  const row = await records.find(jid);
  if (!row) throw new NoSuchJobError(`There is no job ${jid} in the store`);
  return jobOfRow(row);
}

const bringsReturn = (update: JobUpdate): update is TargetUpdate =>
  update.type === 'target' && update.retcode !== undefined;

/** Lets go of an update's return, and gives how to have it again. Watchers hear only of what is in the store. */
function fromStoreLater(
  records: JobRecords,
  jid: string,
  { value: _, ...update }: TargetUpdate,
  closed: AbortSignal,
): () => Promise<JobUpdate> {
  return async () => {
    for (; ; await sleep(RETRY_MS, undefined, { ref: false, signal: closed })) {
      try {
        const row = await records.resultOf(jid, update.minion);
        return { ...update, value: ((row && resultOfRow(row)) ?? { value: NOT_KEPT }).value };
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
      }
    }
  };
}

/** For a command, which may read slowly or not at all. It then misses only news of progress, which the next replaces. */
export function sinkOf(answer: Answer<JobUpdate>, records: JobRecords): UpdateSink {
  const { closed } = answer;
  let jid = '';
  function send(update: JobUpdate): void {
    if (update.type === 'accepted') jid = update.jid ?? '';
    if (update.type === 'progress' && answer.backlogBytes > 0) return;
    const letsGo = bringsReturn(update) && (records.keepsReturns || answer.backlogBytes > MAX_BACKLOG_BYTES);
    answer.send(update, letsGo ? fromStoreLater(records, jid, update, closed) : undefined);
  }
  return { send, closed, drained: () => answer.drained() };
}

/** A watcher that passes updates on, and the moment when the job is over or the reader has gone. */
export function relayTo(sink: Omit<UpdateSink, 'drained'>): {
  watcher: (update: JobUpdate) => void;
  ended: Promise<void>;
} {
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  sink.closed.addEventListener('abort', end);
  const watcher = (update: JobUpdate): void => {
    sink.send(update);
    if (update.type === 'status' && isOver(update.status)) end();
  };
  return { watcher, ended };
}

/** False when the job passed to another master before its end. */
async function watchOnce(
  jid: string,
  jobs: Pick<Owners, 'follow'>,
  records: JobRecords,
  sink: UpdateSink,
  { watcher, ended }: ReturnType<typeof relayTo>,
): Promise<boolean> {
  let meanwhile: (JobUpdate | (() => Promise<JobUpdate>))[] | undefined = [];
  const feed = await jobs.follow(jid, (update) => {
    if (!meanwhile) watcher(update);
    else if (bringsReturn(update) && records.keepsReturns)
      meanwhile.push(fromStoreLater(records, jid, update, sink.closed));
    else if (update.type !== 'progress') meanwhile.push(update);
  });
  try {
    const job = await requireJob(records, jid);
    const minions = (await records.targetsOf(jid)).map(({ minion }) => minion);
    watcher(acceptedOf(job, minions));
    for await (const row of records.resultsOf(jid)) {
      watcher(updateOf(targetOfRow(row), resultOfRow(row)));
      await sink.drained();
    }
    if (!feed || !isOver(job.status)) watcher({ type: 'status', status: job.status, reason: job.reason });
    if (!feed) return true;
    for (const update of meanwhile) {
      watcher(typeof update === 'function' ? await update() : update);
      await giveWay();
    }
    meanwhile = undefined;
    return await Promise.race([ended.then(() => true), feed.lost.then(() => false)]);
  } finally {
    feed?.stop();
  }
}

/**
 * Tells what the store has of a job, and then what happens, on whichever master. An update may come twice, but none
 * is left out. A reader that `isUnderWay` has heard that the job was accepted, and waits for a store that is away.
 */
export async function watchJob(
  jid: string,
  jobs: Pick<Owners, 'follow'>,
  records: JobRecords,
  sink: UpdateSink,
  isUnderWay = false,
): Promise<void> {
  let isAccepted = isUnderWay;
  const send = (update: JobUpdate): void => {
    if (update.type !== 'accepted' || !isAccepted) sink.send(update);
    isAccepted = true;
  };
  const relay = relayTo({ send, closed: sink.closed });
  while (!sink.closed.aborted) {
    try {
      if (await watchOnce(jid, jobs, records, sink, relay)) return;
    } catch (error) {
      if (!isAccepted || !(error instanceof UserError) || error instanceof NoSuchJobError) throw error;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
}
