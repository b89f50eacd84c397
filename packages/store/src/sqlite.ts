import { closeSync, existsSync, openSync, statSync } from 'node:fs';
import { makePrivateFolder } from '@saltern/disk';
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement, sql } from 'kysely';
import Libsql from 'libsql';
import { bindable, restoredText } from './columns.ts';
import { type Database, explaining, opening, storeFile } from './database.ts';
import { mostBytesOf } from './growth.ts';
import { formatOf, migrate } from './migrations/index.ts';

const MAX_CACHED_STATEMENTS = 200;
/** SQLite's default, which a store never changes. */
const PAGE_BYTES = 4096;
const MOST_PAGES = 2 ** 32 - 2;

function restoredRow(row: unknown): unknown {
  const columns = row as Record<string, unknown>;
  for (const name in columns) {
    const value = columns[name];
    if (typeof value === 'string') columns[name] = restoredText(value);
    else if (value instanceof ArrayBuffer) columns[name] = Buffer.from(value);
  }
  return row;
}

function prepare(database: Libsql.Database, text: string): SqliteStatement {
  const statement = database.prepare(text);
  const all = (parameters: readonly unknown[]): unknown[] => statement.all(parameters.map(bindable)).map(restoredRow);
  return {
    reader: statement.columns().length > 0,
    all,
    iterate: (parameters) => all(parameters).values(),
    run: (parameters) => statement.run(parameters.map(bindable)),
  };
}

/** Gives what to call before each transaction. */
function growthLimiter(database: Libsql.Database, file: string): () => void {
  let limit = MOST_PAGES;
  return () => {
    if (!existsSync(file)) return;
    const pages = Math.max(1, Math.min(Math.floor((mostBytesOf(file) ?? Infinity) / PAGE_BYTES), MOST_PAGES));
    if (pages !== limit) database.exec(`pragma max_page_count = ${pages}`);
    limit = pages;
  };
}

/** Opening alone changes no byte of a file that exists. */
export function connectToFile(file: string, { keepsRoom = false } = {}): Kysely<unknown> {
  // It holds pillar and returns. SQLite gives its side files the same mode.
  closeSync(openSync(file, 'a', 0o600));
  const database = new Libsql(file);
  database.exec('pragma synchronous = full; pragma foreign_keys = on; pragma busy_timeout = 5000');
  const statements = new Map<string, SqliteStatement>();
  const beforeTransaction = keepsRoom ? growthLimiter(database, file) : undefined;
  const adapted: SqliteDatabase = {
    close: () => database.close(),
    prepare(text) {
      if (text === 'begin') beforeTransaction?.();
      // After a full disk SQLite has rolled back by itself, and a second rollback would hide the cause.
      if (text === 'rollback' && !database.inTransaction) return prepare(database, 'select 1');
      if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
      if (!statements.has(text)) statements.set(text, prepare(database, text));
      return statements.get(text) as SqliteStatement;
    },
  };
  return new Kysely({ dialect: new SqliteDialect({ database: adapted }) });
}

export function openSqlite(dataDir: string): Promise<Database> {
  const file = storeFile(makePrivateFolder(dataDir));
  return opening(file, async () => {
    const db = connectToFile(file, { keepsRoom: true });
    try {
      await db.transaction().execute((trx) => migrate(trx, file));
      // It is written into the file, so only once the store is known not to be a newer release's.
      await sql`pragma journal_mode = wal`.execute(db);
    } catch (error) {
      await db.destroy();
      throw error;
    }
    const close = async (): Promise<void> => {
      // libsql closes only when it is collected, which would leave a stopped master's last writes in the side file.
      await sql`pragma wal_checkpoint(passive)`.execute(db).catch(() => {});
      await db.destroy();
    };
    return { db, close };
  });
}

/** For a tool that reads a store as it finds it. One that is absent, or a newer release's, is refused. */
export function withStoreFile<T>(file: string, work: (db: Kysely<unknown>) => Promise<T>): Promise<T> {
  return explaining('Cannot read the store', file, async () => {
    if (!statSync(file, { throwIfNoEntry: false })) throw new Error('there is no such file');
    const db = connectToFile(file);
    try {
      await formatOf(db, file);
      return await work(db);
    } finally {
      await db.destroy();
    }
  });
}
