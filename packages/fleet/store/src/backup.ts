import { randomBytes } from 'node:crypto';
import { closeSync, fsyncSync, lstatSync, openSync, renameSync, rmSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { syncFolder } from '@saltern/disk';
import { UserError } from '@saltern/values';
import { type Kysely, sql } from 'kysely';
import { type Loss, wasDamage } from './damage.ts';
import { explaining } from './database.ts';
import { formatOf, migrate } from './migrations/index.ts';
import { publicName } from './postgres/address.ts';
import { connectForUpkeep } from './postgres.ts';
import { salvage } from './salvage.ts';
import { connectToFile } from './sqlite/connection.ts';
import { allowShrinking, spaceOf } from './sqlite/shrinking.ts';
import { withStoreFile } from './sqlite.ts';
import { type Counts, rowsIn, tablesOf, transfer } from './transfer.ts';

const FAILURE = 'Cannot back up the store';

export interface Backup {
  readonly counts: Counts;
  /** Only where the store is damaged: what the backup lacks. */
  readonly losses?: readonly Loss[];
}

async function copyInto(db: Kysely<unknown>, file: string): Promise<void> {
  // On a file that can shrink already, the pragma would write, and so wait for the master.
  if (!(await spaceOf(db)).canShrink) await allowShrinking(db);
  await sql`vacuum into ${file}`.execute(db);
}

async function snapshotOfSqlite(source: string, file: string): Promise<Backup> {
  let losses: Loss[] | undefined;
  try {
    await withStoreFile(source, (db) => explaining(FAILURE, source, () => copyInto(db, file)));
  } catch (error) {
    if (!wasDamage(error)) throw error;
    truncateSync(file);
    losses = await salvage(source, file);
  }
  return withStoreFile(file, async (db) => {
    const counts: Counts = new Map();
    for (const table of await tablesOf(db)) counts.set(table.name, await rowsIn(db, table));
    return { counts, losses };
  });
}

/** It keeps the store's format, so that a backup made just before an upgrade serves the older release too. */
async function snapshotOfPostgres(url: string, file: string): Promise<Backup> {
  const [name, postgres, sqlite] = [publicName(url), connectForUpkeep(url), connectToFile(file)];
  const snapshot = postgres.transaction().setIsolationLevel('repeatable read').setAccessMode('read only');
  const copying = (): Promise<Backup> =>
    snapshot.execute((source) =>
      sqlite.transaction().execute(async (target) => {
        // It holds no lock that a master waits for, and reading a large table back takes a while.
        await sql`set local idle_in_transaction_session_timeout = 0`.execute(source);
        await migrate(target, file, await formatOf(source, name));
        return { counts: await transfer(await tablesOf(target), source, target) };
      }),
    );
  return explaining(FAILURE, name, copying).finally(() => Promise.all([postgres.destroy(), sqlite.destroy()]));
}

/** Writes a store as it was at one moment to a new, private SQLite file, while its masters go on working. */
export function backUpStore(source: { readonly file: string; readonly url?: string }, file: string): Promise<Backup> {
  const temporary = `${file}.${randomBytes(4).toString('hex')}.partial`;
  return explaining(FAILURE, file, async () => {
    if (lstatSync(file, { throwIfNoEntry: false }))
      throw new UserError('this file exists', { hint: 'Name a new one.' });
    const descriptor = openSync(temporary, 'wx', 0o600);
    try {
      const backup = await (source.url
        ? snapshotOfPostgres(source.url, temporary)
        : snapshotOfSqlite(source.file, temporary));
      fsyncSync(descriptor);
      renameSync(temporary, file);
      syncFolder(dirname(file));
      return backup;
    } finally {
      closeSync(descriptor);
      rmSync(temporary, { force: true });
    }
  });
}
