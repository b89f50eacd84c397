import { isOver, type JobUpdate } from '@saltern/client';
import { UserError } from '@saltern/data';
import type { JobRecords } from '@saltern/store';
import type { Jobs } from './jobs.ts';
import { acceptedOf, jobOfRow, resultOfRow, type StoredJob, targetOfRow, updateOf } from './records.ts';

export interface UpdateSink {
  send(update: JobUpdate): void;
  /** Resolves when the reader has caught up. */
  drained(): Promise<void>;
  readonly closed: AbortSignal;
}

export async function requireJob(records: JobRecords, jid: string): Promise<StoredJob> {
  const row = await records.find(jid);
  if (!row) throw new UserError(`There is no job ${jid} in the store`);
  return jobOfRow(row);
}

/** A watcher that passes updates on, and the moment when the job is over or the reader has gone. */
export function relayTo(sink: UpdateSink): { watcher: (update: JobUpdate) => void; ended: Promise<void> } {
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

/** Tells what the store has of a job, and then what happens. An update may come twice, but none is left out. */
export async function watchJob(jid: string, jobs: Jobs, records: JobRecords, sink: UpdateSink): Promise<void> {
  const driver = jobs.driver(jid);
  const wasOver = !driver || isOver(driver.rollout.status);
  const { watcher, ended } = relayTo(sink);
  let meanwhile: JobUpdate[] | undefined = [];
  const listen = (update: JobUpdate): unknown => (meanwhile ? meanwhile.push(update) : watcher(update));
  driver?.watch(listen);
  try {
    await driver?.stored();
    const job = await requireJob(records, jid);
    watcher(
      acceptedOf(
        job,
        (await records.targetsOf(jid)).map(({ minion }) => minion),
      ),
    );
    for await (const row of records.resultsOf(jid)) {
      watcher(updateOf(targetOfRow(row), resultOfRow(row)));
      await sink.drained();
    }
    if (wasOver || !isOver(job.status)) watcher({ type: 'status', status: job.status, reason: job.reason });
    for (const update of wasOver ? [] : meanwhile) watcher(update);
    meanwhile = undefined;
    if (!wasOver) await ended;
  } finally {
    driver?.unwatch(listen);
  }
}
