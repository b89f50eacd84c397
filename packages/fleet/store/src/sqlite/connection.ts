import { closeSync, existsSync, openSync } from 'node:fs';
import { obtain } from '@saltern/values';
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
} from 'kysely';
import Libsql from 'libsql';
import { bindable, restoredText } from '../columns.ts';
import { isDamage, RepairedError } from '../damage.ts';
import { mostBytesOf } from './growth.ts';

interface FileOptions {
  /** Keeps the file from filling its disk. */
  readonly keepsRoom?: boolean;
  /** Puts a sound file in the place of a damaged one, or throws. All queries wait meanwhile. */
  readonly repair?: (damage: unknown) => Promise<void>;
}

const MAX_CACHED_STATEMENTS = 200;
/** SQLite's default, which a store never changes. */
const PAGE_BYTES = 4096;
/** What is left of a log that a large transaction or a long backup has made grow. */
const LOG_KEPT_BYTES = 8 * 2 ** 20;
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
    // The pragma frees one page for each step, and only a reader takes them all.
    reader: statement.columns().length > 0 || text.startsWith('pragma incremental_vacuum'),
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

function open(file: string, keepsRoom?: boolean): SqliteDatabase & { readonly database: Libsql.Database } {
  // SQLite gives its side files the same mode. Closing any descriptor of a file would drop this process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  const database = new Libsql(file);
  database.exec('pragma busy_timeout = 5000; pragma synchronous = full; pragma foreign_keys = on');
  database.exec(`pragma journal_size_limit = ${LOG_KEPT_BYTES}`);
  const statements = new Map<string, SqliteStatement>();
  const beforeTransaction = keepsRoom ? growthLimiter(database, file) : undefined;
  return {
    database,
    close: () => database.close(),
    prepare(text) {
      if (text === 'begin') beforeTransaction?.();
      // After a full disk SQLite has rolled back by itself, and a second rollback would hide the cause.
      if (text === 'rollback' && !database.inTransaction) return prepare(database, 'select 1');
      if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
      return obtain(statements, text, () => prepare(database, text));
    },
  };
}

/** Opening alone changes no byte of a file that exists. */
export function connectToFile(file: string, { keepsRoom, repair }: FileOptions = {}): Kysely<unknown> {
  let current = open(file, keepsRoom);
  const config = { database: { close: () => current.close(), prepare: (text: string) => current.prepare(text) } };

  async function execute<Row>(connection: DatabaseConnection, query: CompiledQuery): Promise<QueryResult<Row>> {
    const { inTransaction } = current.database;
    try {
      return await connection.executeQuery(query);
    } catch (error) {
      if (!repair || !isDamage(error)) throw error;
      current.prepare('rollback').run([]);
      await repair(error);
      current.close();
      current = open(file, keepsRoom);
      if (inTransaction) throw new RepairedError('it was repaired during the write');
      return connection.executeQuery(query);
    }
  }

  class RepairingDriver extends SqliteDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      const connection = await super.acquireConnection();
      return {
        executeQuery: (query) => execute(connection, query),
        streamQuery: connection.streamQuery.bind(connection),
      };
    }
  }
  class Dialect extends SqliteDialect {
    override createDriver(): Driver {
      return new RepairingDriver(config);
    }
  }
  return new Kysely({ dialect: new Dialect(config) });
}
