import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '@saltern/config';
import { readIfPresent, writeAtomically } from '@saltern/disk';
import { type Kysely, sql } from 'kysely';
import type { ClusterRecords } from './cluster-records.ts';
import type { StorePlace } from './database.ts';
import { readFact, writeFact } from './facts.ts';
import type { Writer } from './writer.ts';

// A store that was put back to an earlier moment has minions waiting for jobs that they have run since. So a counter
// rises while it is written to, and each master keeps the last value outside it.

const COUNTER = 'progress';
const COUNT_EVERY_MS = 5000;
const LAST_COUNT_WITHIN_MS = 500;

export const RESTORED = 'the store was restored, so minions that it skipped may have run it';

const progressFile = (dataDir: string): string => join(dataDir, 'store.progress');

/** Their running minions are still waited for, and no other starts. */
export async function stopUnfinishedJobs(db: Kysely<unknown>, reason: string, log: Logger): Promise<void> {
  const { rows } = await sql<{ jid: string }>`update jobs set status = 'stopping', reason = ${reason}
    where finished_ms is null and status <> 'stopping' returning jid`.execute(db);
  for (const { jid } of rows) log.warn(`Job ${jid} is stopped: ${reason}`);
}

/** A master keeps its file in WAL mode, and a backup is written in the other. */
export async function isBackupFile(db: Kysely<unknown>): Promise<boolean> {
  return (await sql<{ journal_mode: string }>`pragma journal_mode`.execute(db)).rows[0]?.journal_mode !== 'wal';
}

/** In a transaction. `identity` is what changes when the store is loaded into another database. */
export async function noticeRestore(trx: Kysely<unknown>, identity: string, place: StorePlace, log: Logger) {
  const recorded = (await readFact(trx, 'database'))?.toString();
  if (recorded !== identity) await writeFact(trx, 'database', identity);
  const counter = sql<{ value: number }>`select value from cluster_counters where name = ${COUNTER}`;
  const count = (await counter.execute(trx)).rows[0]?.value ?? 0;
  const [seenIn, seen] = readIfPresent(progressFile(place.data_dir))?.toString().split(' ') ?? [];
  // A new master of a cluster has seen nothing yet. A SQLite file that this master has not seen was brought here.
  const isBehind = seenIn === identity ? count < Number(seen) : place.store === undefined && count > 0;
  if (recorded !== undefined && (recorded !== identity || isBehind)) await stopUnfinishedJobs(trx, RESTORED, log);
}

/** Counts from now on. Gives how to stop. */
export async function countProgress(
  records: ClusterRecords,
  writer: Writer,
  identity: string,
  dataDir: string,
): Promise<() => Promise<void>> {
  let countedAt = -1;
  async function count(): Promise<void> {
    if (countedAt === writer.commits) return;
    countedAt = writer.commits;
    try {
      writeAtomically(progressFile(dataDir), `${identity} ${await records.draw(COUNTER, 1)}`);
    } catch {
      // The disk is full or the database away, which the writer reports.
    }
  }
  await count();
  const timer = setInterval(count, COUNT_EVERY_MS).unref();
  return async () => {
    clearInterval(timer);
    await Promise.race([count(), sleep(LAST_COUNT_WITHIN_MS, undefined, { ref: false })]);
  };
}
