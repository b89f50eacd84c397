import { closeSync, openSync } from 'node:fs';
import { type Dialect, type SqliteDatabase, SqliteDialect, type SqliteStatement } from 'kysely';
import Database from 'libsql';

const MAX_CACHED_STATEMENTS = 200;

/** libsql aborts the process on any other kind of parameter, so nothing else may reach it. */
function bindable(parameter: unknown): string | number | Buffer | null {
  if (parameter === null || typeof parameter === 'number') return parameter;
  if (typeof parameter === 'string') return parameter.toWellFormed();
  if (parameter instanceof Uint8Array) return Buffer.from(parameter.buffer, parameter.byteOffset, parameter.length);
  throw new TypeError(`A ${typeof parameter} cannot be a parameter of a query`);
}

function withBytes(row: unknown): unknown {
  const columns = row as Record<string, unknown>;
  for (const name in columns) if (columns[name] instanceof ArrayBuffer) columns[name] = Buffer.from(columns[name]);
  return row;
}

function prepare(database: Database.Database, text: string): SqliteStatement {
  const statement = database.prepare(text);
  const all = (parameters: readonly unknown[]): unknown[] => statement.all(parameters.map(bindable)).map(withBytes);
  return {
    reader: statement.columns().length > 0,
    all,
    iterate: (parameters) => all(parameters).values(),
    run: (parameters) => statement.run(parameters.map(bindable)),
  };
}

export function sqliteDialect(file: string): Dialect {
  // It holds pillar and returns. SQLite gives its side files the same mode.
  closeSync(openSync(file, 'a', 0o600));
  const database = new Database(file);
  database.exec(
    'pragma journal_mode = wal; pragma synchronous = full; pragma foreign_keys = on; pragma busy_timeout = 5000',
  );
  const statements = new Map<string, SqliteStatement>();
  const adapted: SqliteDatabase = {
    close: () => database.close(),
    prepare(text) {
      // After a full disk SQLite has rolled back by itself, and a second rollback would hide the cause.
      if (text === 'rollback' && !database.inTransaction) return prepare(database, 'select 1');
      if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
      if (!statements.has(text)) statements.set(text, prepare(database, text));
      return statements.get(text) as SqliteStatement;
    },
  };
  return new SqliteDialect({ database: adapted });
}
