import { existsSync, linkSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Logger } from '@saltern/config';
import { syncFolder } from '@saltern/disk';
import { jidAt } from '@saltern/jobs';
import { messageOf, UserError } from '@saltern/values';
import { type Kysely, sql } from 'kysely';
import { describeLoss, isOfHistory, type Loss, REPAIR_HINT } from '../damage.ts';
import { stopUnfinishedJobs } from '../restores.ts';
import { salvage } from '../salvage.ts';
import { connectToFile } from './connection.ts';

/** Each try takes long and leaves a copy, so a failing disk is not tried again and again. */
const BETWEEN_REPAIRS_MS = 3_600_000;

export const damagedName = (file: string): string => `${file}.damaged-${jidAt(Date.now())}`;

async function using(file: string, work: (db: Kysely<unknown>) => Promise<unknown>): Promise<void> {
  const db = connectToFile(file);
  await work(db).finally(() => db.destroy());
}

/** Replaces a SQLite store by what can be read of it, unless `judge` throws. The original stays, as `kept`. */
export async function rebuild(
  file: string,
  log: Logger,
  judge: (losses: readonly Loss[]) => void = () => {},
): Promise<{ losses: Loss[]; kept: string }> {
  const [fresh, kept] = [`${file}.rebuilt`, damagedName(file)];
  rmSync(fresh, { force: true });
  try {
    const losses = await salvage(file, fresh);
    judge(losses);
    if (losses.some(isOfHistory)) await using(fresh, (db) => stopUnfinishedJobs(db, 'the store was damaged', log));
    // It syncs a file as well.
    syncFolder(fresh);
    // With an empty log, a crash in the middle of the next steps loses nothing.
    await using(file, (db) => sql`pragma wal_checkpoint(truncate)`.execute(db)).catch(() => {});
    linkSync(file, kept);
    if (existsSync(`${file}-wal`)) renameSync(`${file}-wal`, `${kept}-wal`);
    rmSync(`${file}-shm`, { force: true });
    renameSync(fresh, file);
    syncFolder(dirname(file));
    await using(file, (db) => sql`pragma journal_mode = wal`.execute(db));
    return { losses, kept };
  } finally {
    rmSync(fresh, { force: true });
  }
}

/** What a master does on meeting damage. Giving up anything but job history is left to an operator. */
export function historyRepairer(file: string, log: Logger): (damage: unknown) => Promise<void> {
  let triedAt = Number.NEGATIVE_INFINITY;
  const refusal = (cause: unknown): UserError =>
    new UserError(`The store is damaged: ${messageOf(cause)}`, { place: { file }, hint: REPAIR_HINT, cause });
  return async (damage) => {
    if (performance.now() - triedAt < BETWEEN_REPAIRS_MS) throw refusal(damage);
    triedAt = performance.now();
    log.error(`${file} is damaged, and is being rebuilt: ${messageOf(damage)}`);
    const { losses, kept } = await rebuild(file, log, (found) => {
      const grave = found.filter((loss) => !isOfHistory(loss));
      if (grave.length > 0) throw new Error(`a repair would lose ${grave.map(describeLoss).join('; ')}`);
    }).catch((error) => Promise.reject(refusal(error)));
    log.error(
      `The store is rebuilt, and the original is ${kept}. Lost: ${losses.map(describeLoss).join('; ') || 'nothing'}`,
    );
  };
}
