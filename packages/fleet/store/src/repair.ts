import { existsSync, renameSync } from 'node:fs';
import { type Logger, silentLog } from '@saltern/config';
import { makePrivateFolder } from '@saltern/disk';
import { UserError } from '@saltern/values';
import { type Kysely, sql } from 'kysely';
import { backUpStore } from './backup.ts';
import { checkStore, faultsOfFile, findDamagedRows, hasTables } from './check.ts';
import { isOfHistory, type Loss } from './damage.ts';
import { explaining, type StorePlace, storeFile } from './database.ts';
import { encryptOldRows } from './encrypt-old-rows.ts';
import { ENCRYPTED, type EncryptedTable } from './encrypted-columns.ts';
import { writeFact } from './facts.ts';
import { FIRST_ENCRYPTED_FORMAT, formatOf, migrate } from './migrations/index.ts';
import { checkKeys, useKeys } from './own-keys.ts';
import { publicName } from './postgres/address.ts';
import { connectForUpkeep, exclusively, hasMasters } from './postgres.ts';
import { stopUnfinishedJobs } from './restores.ts';
import { connectToFile } from './sqlite/connection.ts';
import { damagedName, rebuild } from './sqlite/rebuild.ts';
import { isEmptyOrGone } from './sqlite.ts';
import { isRow, type Row } from './transfer.ts';

interface Repair {
  readonly losses: readonly Loss[];
  /** The store as it was. There is none of a store that was empty or gone, and has been made anew. */
  readonly kept?: string;
}

interface Options {
  readonly log: Logger;
  /** Goes on with the keys that `pki_dir` has or can be given, and gives up what only the old ones open. */
  readonly newKeys?: boolean;
}

const FAILURE = 'Cannot repair the store';

function dropDamaged(db: Kysely<unknown>, table: EncryptedTable, row: Row): Promise<unknown> {
  const where = isRow(ENCRYPTED[table].key, row);
  // How the job ended on the minion is still known.
  if (table === 'targets') return sql`update targets set result = null where ${where}`.execute(db);
  return sql`delete from ${sql.id(table)} where ${where}`.execute(db);
}

async function repairRows(trx: Kysely<unknown>, name: string, place: StorePlace, { log, newKeys }: Options) {
  if ((await formatOf(trx, name)) < FIRST_ENCRYPTED_FORMAT) return [];
  if (newKeys) for (const fact of ['store key id', 'master public key'] as const) await writeFact(trx, fact, undefined);
  const cipher = await useKeys(trx, place, log);
  await encryptOldRows(trx, cipher, silentLog);
  const losses = await findDamagedRows(trx, cipher, (table, row) => dropDamaged(trx, table, row));
  if (losses.some(isOfHistory)) await stopUnfinishedJobs(trx, 'the store was damaged', log);
  return losses;
}

async function repairSqlite(file: string, place: StorePlace, options: Options): Promise<Repair> {
  const isGone = isEmptyOrGone(file);
  // It may be all that is left of the last changes.
  if (isGone && existsSync(`${file}-wal`)) renameSync(`${file}-wal`, `${damagedName(file)}-wal`);
  const needsRebuild = !isGone && (await faultsOfFile(file)).length > 0;
  let { losses, kept }: Repair = needsRebuild ? await rebuild(file, options.log) : { losses: [] };
  const db = connectToFile(file);
  try {
    if (isGone) await db.transaction().execute((trx) => migrate(trx, file));
    else if (!kept) kept = await keepCopy(db, place, options);
    losses = [...losses, ...(await db.transaction().execute((trx) => repairRows(trx, file, place, options)))];
    await sql`pragma wal_checkpoint(truncate)`.execute(db);
    return { losses, kept };
  } finally {
    await db.destroy();
  }
}

async function keepCopy(db: Kysely<unknown>, place: StorePlace, { log, newKeys }: Options): Promise<string> {
  if (!newKeys) await checkKeys(db, place, log);
  const kept = damagedName(storeFile(place.data_dir));
  await backUpStore({ file: storeFile(place.data_dir), url: place.store }, kept);
  return kept;
}

async function repairPostgres(url: string, place: StorePlace, options: Options): Promise<Repair> {
  const [name, db] = [publicName(url), connectForUpkeep(url)];
  try {
    if (await hasMasters(db)) throw new UserError('a master is using it', { hint: 'Stop every master first.' });
    const kept = (await hasTables(db)) ? await keepCopy(db, place, options) : undefined;
    if (!kept) await exclusively(db, (trx) => migrate(trx, name));
    return { kept, losses: await exclusively(db, (trx) => repairRows(trx, name, place, options)) };
  } finally {
    await db.destroy();
  }
}

/** Makes a store usable again, with every master stopped. Gives nothing, and changes nothing, if it is sound. */
export async function repairStore(place: StorePlace, options: Options): Promise<Repair | undefined> {
  if ((await checkStore(place)).length === 0) return undefined;
  const [url, file] = [place.store, storeFile(makePrivateFolder(place.data_dir))];
  return url === undefined
    ? explaining(FAILURE, file, () => repairSqlite(file, place, options))
    : explaining(FAILURE, publicName(url), () => repairPostgres(url, place, options));
}
