import type { Logger } from '@saltern/config';
import { UserError } from '@saltern/data';
import {
  type DataTypeNode,
  Kysely,
  PostgresDialect,
  PostgresQueryCompiler,
  type QueryCompiler,
  sql,
  type Transaction,
} from 'kysely';
import { type Database, opening, StoreAwayError } from './database.ts';
import { migrate } from './migrations/index.ts';
import { publicName } from './postgres/address.ts';
import { type ConnectionOptions, UnreachableError } from './postgres/connection.ts';
import { Notices } from './postgres/notices.ts';
import { Pool } from './postgres/pool.ts';

/** How a master's sessions are named in `pg_stat_activity`. */
export const MASTER_SESSION = 'saltern master';

/** Of each of a master's two pools. */
const POOL_SIZE = 4;
const QUERY_SILENCE_MS = 8000;
const UPKEEP_SILENCE_MS = 30 * 60_000;
/** The key of an advisory lock: "salt" in ASCII. */
const UPKEEP_LOCK = 0x73616c74;

/** What SQLite means by these names: numbers of 64 bits, and text in the order of its bytes. */
const SQLITE_TYPES: Record<string, string> = { integer: 'bigint', real: 'double precision', text: 'text collate "C"' };

class Compiler extends PostgresQueryCompiler {
  protected override visitDataType({ dataType }: DataTypeNode): void {
    this.append(SQLITE_TYPES[dataType] ?? dataType);
  }
}

class Dialect extends PostgresDialect {
  override createQueryCompiler(): QueryCompiler {
    return new Compiler();
  }
}

const connect = (options: ConnectionOptions, size: number): Kysely<unknown> =>
  new Kysely({ dialect: new Dialect({ pool: new Pool(options, size) }) });

/** For migrations, copies and backups, whose statements may take long. */
export const connectForUpkeep = (url: string): Kysely<unknown> =>
  connect({ url, application: 'saltern upkeep', silenceMs: UPKEEP_SILENCE_MS }, 1);

/** A transaction that starts only when no other such is under way, so that masters that start together migrate once. */
export function exclusively<T>(db: Kysely<unknown>, work: (trx: Transaction<unknown>) => Promise<T>): Promise<T> {
  return db.transaction().execute(async (trx) => {
    const { rows } = await sql<{ encoding: string }>`select current_setting('server_encoding') as encoding,
      pg_advisory_xact_lock(${UPKEEP_LOCK})`.execute(trx);
    const encoding = rows[0]?.encoding;
    if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
      const hint = 'Make it with `createdb --encoding=UTF8 --template=template0`.';
      throw new UserError(`The store's database has the encoding ${encoding}, which cannot hold all text`, { hint });
    }
    return work(trx);
  });
}

export async function openPostgres(url: string, log: Logger): Promise<Database> {
  const name = publicName(url);
  const upkeep = connectForUpkeep(url);
  try {
    await opening(name, () => exclusively(upkeep, (trx) => migrate(trx, name)));
  } catch (error) {
    const { message, place, cause } = error as UserError;
    throw cause instanceof UnreachableError && cause.mayPass ? new StoreAwayError(message, { place, cause }) : error;
  } finally {
    await upkeep.destroy();
  }
  const options = { url, application: MASTER_SESSION, silenceMs: QUERY_SILENCE_MS };
  const [db, urgent] = [connect(options, POOL_SIZE), connect(options, POOL_SIZE)];
  const notices = new Notices(db, options, log);
  const close = async (): Promise<void> => {
    await notices.close();
    await Promise.all([db.destroy(), urgent.destroy()]);
  };
  return { db, urgent, notices, close };
}
