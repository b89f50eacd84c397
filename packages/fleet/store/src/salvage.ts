import { errorCode } from '@saltern/values';
import { type Kysely, type RawBuilder, sql } from 'kysely';
import { isDamage, type Loss } from './damage.ts';
import { FIRST_ENCRYPTED_FORMAT, migrate } from './migrations/index.ts';
import { connectToFile } from './sqlite/connection.ts';
import { allowShrinking } from './sqlite/shrinking.ts';
import { columnList, type Table, tablesOf } from './transfer.ts';

/** Bounds the search through a table of which next to nothing is left. */
const MOST_FAILED_READS = 100_000;
/** How far to look where neither a table nor its index tells which rows there are. */
const GUESSED_ROWS = 1000;

/** Gives nothing where the query meets damage, or a row that damage has made unfit for its table. */
async function readable<Row>(db: Kysely<unknown>, query: RawBuilder<Row>): Promise<Row[] | undefined> {
  try {
    return (await query.execute(db)).rows;
  } catch (error) {
    if (isDamage(error) || /^SQLITE_(CONSTRAINT|TOOBIG|ERROR)/.test(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** Copies a table, halving each range of rows that cannot be read. The index of its key then tells what is missing. */
async function salvageTable(db: Kysely<unknown>, { name, key }: Table): Promise<Loss | undefined> {
  const [from, to] = [sql.id('damaged', name), sql.id('main', name)];
  const byIndex = sql`${from} indexed by ${sql.id(`sqlite_autoindex_${name}_1`)}`;
  const copy = (where: RawBuilder<unknown>) =>
    readable(db, sql`insert into ${to} select * from ${from} where ${where}`);
  if (await copy(sql`rowid > 0`)) return undefined;
  if (!(await readable(db, sql`select 1 from ${from} limit 0`))) return { table: name };

  let failures = 0;
  async function copyRange(first: number, last: number): Promise<void> {
    if (await copy(first === last ? sql`rowid = ${first}` : sql`rowid between ${first} and ${last}`)) return;
    if (++failures > MOST_FAILED_READS || first === last) return;
    const middle = Math.floor((first + last) / 2);
    await copyRange(first, middle);
    await copyRange(middle + 1, last);
  }
  type Range = { first: number | null; last: number | null };
  const [range] =
    (await readable(db, sql<Range>`select min(+rowid) as first, max(+rowid) as last from ${byIndex}`)) ??
    (await readable(
      db,
      sql<Range>`select (select min(rowid) from ${from}) as first,
      (select max(rowid) from ${from}) as last`,
    )) ??
    [];
  await copyRange(range?.first ?? 1, range ? (range.last ?? 1) : GUESSED_ROWS);

  const lost = await readable(
    db,
    sql<{ name: string }>`select ${sql.id(key[0] as string)} as name from (
    select ${columnList(key)} from ${byIndex} except select ${columnList(key)} from ${to})`,
  );
  return lost?.length === 0 ? undefined : { table: name, names: lost?.map((row) => row.name) };
}

async function formatOfDamaged(db: Kysely<unknown>): Promise<number | undefined> {
  const found = await readable(db, sql<{ version: number }>`select max(version) as version from damaged.store_format`);
  const isOld = await readable(db, sql`select 1 from damaged.sqlite_schema where name = 'cluster_secrets'`);
  return found?.[0]?.version ?? (isOld?.length ? FIRST_ENCRYPTED_FORMAT - 1 : undefined);
}

/** Writes all that can be read of a damaged SQLite store into the new file `into`, in its format, and gives the rest. */
export async function salvage(damaged: string, into: string): Promise<Loss[]> {
  const db = connectToFile(into);
  try {
    // With `writable_schema`, SQLite reads a file that is shorter than its header says.
    for (const pragma of ['journal_mode = memory', 'synchronous = off', 'foreign_keys = off', 'writable_schema = on'])
      await sql`pragma ${sql.raw(pragma)}`.execute(db);
    await allowShrinking(db);
    const attach = () => readable(db, sql`attach ${damaged} as damaged`);
    const detach = () => readable(db, sql`detach damaged`);
    await attach();
    const format = await formatOfDamaged(db);
    await detach();
    await db.transaction().execute((trx) => migrate(trx, damaged, format));
    const tables = await tablesOf(db);
    await attach();
    const losses: Loss[] = [];
    for (const table of tables) {
      const loss = await salvageTable(db, table);
      if (loss) losses.push(loss);
    }
    await detach();
    await sql`delete from targets where jid not in (select jid from jobs)`.execute(db);
    return losses;
  } finally {
    await db.destroy();
  }
}
