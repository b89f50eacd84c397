import { UserError } from '@saltern/data';
import { type Kysely, sql, type Transaction } from 'kysely';
import { explaining } from './database.ts';
import { migrate } from './migrations/index.ts';
import { publicName } from './postgres/address.ts';
import { connectForUpkeep, exclusively, MASTER_SESSION } from './postgres.ts';
import { withStoreFile } from './sqlite.ts';
import { type Counts, rowsIn, type Table, tablesOf, transfer } from './transfer.ts';

const HINT = 'Copy into a new, empty database. Nothing was changed.';

async function prepareTarget(target: Transaction<unknown>, name: string, tables: readonly Table[]): Promise<void> {
  const masters = sql`select 1 from pg_stat_activity
    where datname = current_database() and application_name = ${MASTER_SESSION}`;
  if ((await masters.execute(target)).rows.length > 0) throw new UserError('a master is using it', { hint: HINT });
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
export async function copyStore(file: string, url: string): Promise<Counts> {
  const name = publicName(url);
  return withStoreFile(file, async (db) => {
    const source = await db.startTransaction().execute();
    try {
      // An older store is migrated only for as long as it is being read, so that the older release can still use it.
      await migrate(source, file);
      return await copyInto(url, name, source);
    } finally {
      await source.rollback().execute();
    }
  });
}
