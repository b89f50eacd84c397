import { createHash } from 'node:crypto';
import { pack } from '@saltern/codecs';
import { UserError } from '@saltern/values';
import { type Kysely, sql } from 'kysely';

export interface Table {
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly key: readonly string[];
}

/** The number of rows, by table. */
export type Counts = Map<string, number>;

export type Row = Record<string, string | number | Uint8Array | null>;

const ROWS_A_PAGE = 500;
const BYTES_A_PAGE = 4 * 2 ** 20;

export const columnList = (names: readonly string[]) => sql.join(names.map((name) => sql.id(name)));

export const isRow = (key: readonly string[], row: Row) =>
  sql`(${columnList(key)}) = (${sql.join(key.map((column) => row[column]))})`;

/** Every table of a SQLite store but that of its format, each after those that it refers to. */
export async function tablesOf(sqlite: Kysely<unknown>): Promise<Table[]> {
  const visited = new Set<string>();
  const tables: Table[] = [];
  async function visit(name: string): Promise<void> {
    if (visited.has(name)) return;
    visited.add(name);
    const parents = sql<{ table: string }>`select "table" from pragma_foreign_key_list(${name})`;
    for (const { table } of (await parents.execute(sqlite)).rows) await visit(table);
    const { rows: columns } = await sql<{ name: string; type: string; pk: number }>`
      select name, lower(type) as type, pk from pragma_table_info(${name}) order by pk, name`.execute(sqlite);
    const key = columns.filter(({ pk }) => pk > 0).map((column) => column.name);
    if (key.length === 0) throw new UserError(`The store's table '${name}' has no primary key, so it is not Saltern's`);
    tables.push({ name, columns, key });
  }
  const { rows } = await sql<{ name: string }>`select name from sqlite_schema
    where type = 'table' and name <> 'store_format' and name not like 'sqlite%' order by name`.execute(sqlite);
  for (const { name } of rows) await visit(name);
  return tables;
}

/** In the order of the key, which is the same on both databases. A page has a few megabytes, or one row. */
export async function* pagesOf(db: Kysely<unknown>, { name, columns, key }: Table): AsyncGenerator<Row[]> {
  const long = columns.filter(({ type }) => type === 'text' || type === 'bytea');
  const lengths = long.map((column) => sql`coalesce(octet_length(${sql.id(column.name)}), 0)`);
  const size = sql.join([sql`0`, ...lengths], sql` + `);
  for (let after = sql``; ; ) {
    const next = sql`from ${sql.id(name)} ${after} order by ${columnList(key)} limit`;
    const sizes = await sql<{ size: number }>`select ${size} as size ${next} ${ROWS_A_PAGE}`.execute(db);
    let [count, bytes] = [0, 0];
    for (const row of sizes.rows) {
      bytes += row.size;
      if (count === 0 || bytes <= BYTES_A_PAGE) count++;
    }
    const { rows } = await sql<Row>`select * ${next} ${count}`.execute(db);
    if (rows.length === 0) return;
    yield rows;
    after = sql`where (${columnList(key)}) > (${sql.join(key.map((column) => rows.at(-1)?.[column]))})`;
  }
}

/** Reads a whole table, and gives the digest of its values. */
async function digestOf(db: Kysely<unknown>, table: Table, onPage?: (values: Row[string][][]) => Promise<unknown>) {
  const hash = createHash('sha256');
  for await (const page of pagesOf(db, table)) {
    const values = page.map((row) => table.columns.map(({ name }) => row[name] ?? null));
    for (const row of values) hash.update(pack(row));
    await onPage?.(values);
  }
  return hash.digest('hex');
}

export async function rowsIn(db: Kysely<unknown>, { name }: Table): Promise<number> {
  return (await sql<{ n: number }>`select count(*) as n from ${sql.id(name)}`.execute(db)).rows[0]?.n ?? 0;
}

/** Copies tables between two transactions, and reads each back to see that it is the same. */
export async function transfer(tables: readonly Table[], from: Kysely<unknown>, to: Kysely<unknown>): Promise<Counts> {
  const counts: Counts = new Map();
  for (const table of tables) {
    const into = sql`insert into ${sql.id(table.name)} (${columnList(table.columns.map(({ name }) => name))})`;
    const insert = (values: Row[string][][]): Promise<unknown> =>
      sql`${into} values ${sql.join(values.map((row) => sql`(${sql.join(row)})`))}`.execute(to);
    const [written, count] = [await digestOf(from, table, insert), await rowsIn(from, table)];
    if (written !== (await digestOf(to, table)) || count !== (await rowsIn(to, table))) {
      throw new UserError(`The copy of the table '${table.name}' differs from the original`);
    }
    counts.set(table.name, count);
  }
  return counts;
}
