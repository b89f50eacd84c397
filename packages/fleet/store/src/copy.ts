import type { Logger } from '@saltern/config';
import { UserError } from '@saltern/values';
import { type Kysely, sql, type Transaction } from 'kysely';
import { explaining, type StorePlace, storeFile } from './database.ts';
import { encryptOldRows } from './encrypt-old-rows.ts';
import { writeFact } from './facts.ts';
import { migrate } from './migrations/index.ts';
import { useKeys } from './own-keys.ts';
import { publicName } from './postgres/address.ts';
import { connectForUpkeep, exclusively, hasMasters } from './postgres.ts';
import { isBackupFile, RESTORED, stopUnfinishedJobs } from './restores.ts';
import { withStoreFile } from './sqlite.ts';
import { type Counts, rowsIn, type Table, tablesOf, transfer } from './transfer.ts';

const HINT = 'Copy into a new, empty database. Nothing was changed.';

async function prepareTarget(target: Transaction<unknown>, name: string, tables: readonly Table[]): Promise<void> {
  if (await hasMasters(target)) throw new UserError('a master is using it', { hint: HINT });
  await migrate(target, name);
  await sql`lock table ${sql.join(tables.map((table) => sql.id(table.name)))} in exclusive mode`.execute(target);
  for (const table of tables) {
    if ((await rowsIn(target, table)) > 0) throw new UserError(`its table '${table.name}' has rows`, { hint: HINT });
  }
}

async function copyInto(url: string, name: string, source: Kysely<unknown>): Promise<Counts> {
  const [tables, db] = [await tablesOf(source), connectForUpkeep(url)];
  const copying = (): Promise<Counts> =>
    exclusively(db, async (target) => {
      await prepareTarget(target, name, tables);
      return transfer(tables, source, target);
    });
  return explaining('Cannot copy the store there', name, copying).finally(() => db.destroy());
}

/** Copies a SQLite store or a backup into an empty PostgreSQL database, whole or not at all. The file is not changed. */
export async function copyStore(file: string, url: string, place: StorePlace, log: Logger): Promise<Counts> {
  const name = publicName(url);
  return withStoreFile(file, async (db) => {
    const isBackup = file !== storeFile(place.data_dir) || (await isBackupFile(db));
    const source = await db.startTransaction().execute();
    try {
      // An older store is migrated only for as long as it is being read, so that the older release can still use it.
      await migrate(source, file);
      await encryptOldRows(source, await useKeys(source, { ...place, store: undefined }, log), log);
      // Both are of the file, and not of its rows.
      for (const fact of ['clear text', 'database'] as const) await writeFact(source, fact, undefined);
      if (isBackup) await stopUnfinishedJobs(source, RESTORED, log);
      return await copyInto(url, name, source);
    } finally {
      await source.rollback().execute();
    }
  });
}
