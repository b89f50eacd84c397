import { silentLog } from '@saltern/config';
import { describeError, UserError } from '@saltern/values';
import { type Kysely, sql } from 'kysely';
import type { Cipher } from './cipher.ts';
import { describeLoss, type Loss, wasDamage } from './damage.ts';
import { explaining, type StorePlace, storeFile } from './database.ts';
import { encryptedPartOf } from './encrypt-old-rows.ts';
import { ENCRYPTED, ENCRYPTED_TABLES, type EncryptedTable } from './encrypted-columns.ts';
import { readFact } from './facts.ts';
import { FIRST_ENCRYPTED_FORMAT, formatOf } from './migrations/index.ts';
import { checkKeys } from './own-keys.ts';
import { publicName } from './postgres/address.ts';
import { connectForUpkeep } from './postgres.ts';
import { isEmptyOrGone, withStoreFile } from './sqlite.ts';
import { pagesOf, type Row } from './transfer.ts';

const GONE = 'The store is empty or gone';
const MOST_FAULTS_SHOWN = 20;

/** Reads every encrypted value, and gives the rows with one that is damaged. */
export async function findDamagedRows(
  db: Kysely<unknown>,
  cipher: Cipher,
  onFound?: (table: EncryptedTable, row: Row) => Promise<unknown>,
): Promise<Loss[]> {
  const losses: Loss[] = [];
  for (const table of ENCRYPTED_TABLES) {
    const names: string[] = [];
    for await (const page of pagesOf(db, encryptedPartOf(table))) {
      for (const row of page.filter((each) => !cipher.decryptIfWhole(table, each as never))) {
        names.push(String(row[ENCRYPTED[table].key[0]]));
        await onFound?.(table, row);
      }
    }
    if (names.length > 0) losses.push({ table, names });
  }
  return losses;
}

/** What is wrong with the pages of a SQLite file. */
export async function faultsOfFile(file: string): Promise<string[]> {
  try {
    const { rows } = await withStoreFile(file, (db) =>
      sql<{ integrity_check: string }>`pragma integrity_check(${sql.lit(MOST_FAULTS_SHOWN)})`.execute(db),
    );
    return rows.flatMap((row) => row.integrity_check.split('\n')).filter((line) => !/^(ok$|\*\*\*)/.test(line));
  } catch (error) {
    if (!wasDamage(error)) throw error;
    return [(error as Error).message];
  }
}

export async function hasTables(postgres: Kysely<unknown>): Promise<boolean> {
  return (await sql`select 1 where to_regclass('store_format') is not null`.execute(postgres)).rows.length > 0;
}

async function faultsOfRows(db: Kysely<unknown>, name: string, place: StorePlace): Promise<string[]> {
  if ((await formatOf(db, name)) < FIRST_ENCRYPTED_FORMAT) return [];
  const cipher = await checkKeys(db, place, silentLog).catch((error) => {
    if (error instanceof UserError && error.place) return error;
    throw error;
  });
  if (cipher instanceof UserError) return [describeError(cipher)];
  if (!cipher || (await readFact(db, 'clear text'))?.toString() === 'in rows') return [];
  return (await findDamagedRows(db, cipher)).map((loss) => `Damaged ${describeLoss(loss)}`);
}

/** All that is wrong with a store or its keys. It changes nothing, and the masters may be running. */
export async function checkStore(place: StorePlace): Promise<string[]> {
  if (place.store !== undefined) {
    const [name, db] = [publicName(place.store), connectForUpkeep(place.store)];
    const checking = async (): Promise<string[]> => ((await hasTables(db)) ? faultsOfRows(db, name, place) : [GONE]);
    return explaining('Cannot check the store', name, checking).finally(() => db.destroy());
  }
  const file = storeFile(place.data_dir);
  const faults = isEmptyOrGone(file) ? [GONE] : await faultsOfFile(file);
  return faults.length > 0 ? faults : withStoreFile(file, (db) => faultsOfRows(db, file, place));
}
