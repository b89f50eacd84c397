import type { Logger } from '@saltern/config';
import { messageOf } from '@saltern/values';
import { type Kysely, sql } from 'kysely';
import { type Cipher, isEncrypted } from './cipher.ts';
import { ENCRYPTED, ENCRYPTED_TABLES, type EncryptedTable } from './encrypted-columns.ts';
import { readFact, writeFact } from './facts.ts';
import { isRow, pagesOf, type Row, type Table } from './transfer.ts';

export function encryptedPartOf(name: EncryptedTable): Table {
  const { key, columns } = ENCRYPTED[name];
  return { name, key, columns: columns.map((column) => ({ name: column, type: 'bytea' })) };
}

async function encryptPage(db: Kysely<unknown>, cipher: Cipher, table: EncryptedTable, page: Row[]): Promise<void> {
  const { key, columns } = ENCRYPTED[table];
  for (const row of page) {
    const clear = columns.filter((column) => row[column] instanceof Uint8Array && !isEncrypted(row[column]));
    if (clear.length === 0) continue;
    const encrypted: Row = cipher.encrypt(table, row as never);
    const changes = sql.join(clear.map((column) => sql`${sql.id(column)} = ${encrypted[column]}`));
    await sql`update ${sql.id(table)} set ${changes} where ${isRow(key, row)}`.execute(db);
  }
}

/** Encrypts what a store of format 5 or older holds, a page to a transaction. After a crash it goes on where it was. */
export async function encryptOldRows(db: Kysely<unknown>, cipher: Cipher, log: Logger): Promise<void> {
  if ((await readFact(db, 'clear text'))?.toString() !== 'in rows') return;
  let pages = 0;
  for (const table of ENCRYPTED_TABLES) {
    for await (const page of pagesOf(db, encryptedPartOf(table))) {
      if (pages++ === 0) log.warn('Encrypting the store, which is done once. Back up saltern-store.key in pki_dir.');
      const work = (trx: Kysely<unknown>): Promise<void> => encryptPage(trx, cipher, table, page);
      await (db.isTransaction ? work(db) : db.transaction().execute(work));
    }
  }
  await writeFact(db, 'clear text', 'in free space');
}

/** The old rows stay readable in the database's files until those are written anew, which takes room for a copy. */
export async function eraseOldRows(db: Kysely<unknown>, rewrite: () => Promise<void>, log: Logger): Promise<void> {
  if (!(await readFact(db, 'clear text'))) return;
  try {
    await rewrite();
    await writeFact(db, 'clear text', undefined);
  } catch (error) {
    log.error(`The store's free space still holds clear text, and is erased at a later start: ${messageOf(error)}`);
  }
}
