import { statSync } from 'node:fs';
import type { Logger } from '@saltern/config';
import { makePrivateFolder } from '@saltern/disk';
import { type Kysely, sql } from 'kysely';
import type { Cipher } from './cipher.ts';
import { RepairedError } from './damage.ts';
import { type Database, explaining, opening, type StorePlace, storeFile } from './database.ts';
import { encryptOldRows, eraseOldRows } from './encrypt-old-rows.ts';
import { formatOf, migrate } from './migrations/index.ts';
import { assertMayBeNew, useKeys } from './own-keys.ts';
import { isBackupFile, noticeRestore, RESTORED, stopUnfinishedJobs } from './restores.ts';
import { connectToFile } from './sqlite/connection.ts';
import { historyRepairer } from './sqlite/rebuild.ts';
import { makeShrinkable, rewrite, shrinker } from './sqlite/shrinking.ts';

const IDENTITY = 'sqlite';

export const isEmptyOrGone = (file: string): boolean => !statSync(file, { throwIfNoEntry: false })?.size;

async function erase(db: Kysely<unknown>, dataDir: string): Promise<void> {
  await rewrite(db, dataDir);
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
  if (rows[0]?.busy) throw new Error('another process is reading it');
}

async function prepare(db: Kysely<unknown>, file: string, place: StorePlace, log: Logger): Promise<Cipher> {
  const isBackup = await isBackupFile(db);
  await db.transaction().execute(async (trx) => {
    if ((await migrate(trx, file)) === 0) assertMayBeNew(place);
    if (isBackup) await stopUnfinishedJobs(trx, RESTORED, log);
    await noticeRestore(trx, IDENTITY, place, log);
  });
  const cipher = await db.transaction().execute((trx) => useKeys(trx, place, log));
  // It is written into the file, so only once the store is known not to be a newer release's.
  await sql`pragma journal_mode = wal`.execute(db);
  await encryptOldRows(db, cipher, log);
  await eraseOldRows(db, () => erase(db, place.data_dir), log);
  await makeShrinkable(db, place.data_dir);
  return cipher;
}

export function openSqlite(place: StorePlace, log: Logger): Promise<Database> {
  const file = storeFile(makePrivateFolder(place.data_dir));
  return opening(file, async () => {
    // Before SQLite sees it, which would delete the log of an empty file.
    if (isEmptyOrGone(file)) assertMayBeNew(place);
    const db = connectToFile(file, { keepsRoom: true, repair: historyRepairer(file, log) });
    const close = async (): Promise<void> => {
      // libsql closes only when it is collected, which would leave a stopped master's last writes in the side file.
      await sql`pragma wal_checkpoint(passive)`.execute(db).catch(() => {});
      await db.destroy();
    };
    try {
      const cipher = await prepare(db, file, place, log).catch((error) =>
        error instanceof RepairedError ? prepare(db, file, place, log) : Promise.reject(error),
      );
      return { db, cipher, identity: IDENTITY, shrink: shrinker(db, place.data_dir), close };
    } catch (error) {
      await db.destroy();
      throw error;
    }
  });
}

/** For a tool that reads a store as it finds it. One that is absent, or a newer release's, is refused. */
export function withStoreFile<T>(file: string, work: (db: Kysely<unknown>) => Promise<T>): Promise<T> {
  return explaining('Cannot read the store', file, async () => {
    if (!statSync(file, { throwIfNoEntry: false })) throw new Error('there is no such file');
    if (isEmptyOrGone(file)) throw new Error('the file is empty');
    const db = connectToFile(file);
    try {
      await formatOf(db, file);
      return await work(db);
    } finally {
      await db.destroy();
    }
  });
}
