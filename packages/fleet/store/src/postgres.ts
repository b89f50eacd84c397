import type { Logger } from '@saltern/config';
import { UserError } from '@saltern/values';
import {
  type DataTypeNode,
  Kysely,
  PostgresDialect,
  PostgresQueryCompiler,
  type QueryCompiler,
  sql,
  type Transaction,
} from 'kysely';
import { type Database, opening, StoreAwayError, type StorePlace } from './database.ts';
import { encryptOldRows, eraseOldRows } from './encrypt-old-rows.ts';
import { ENCRYPTED_TABLES } from './encrypted-columns.ts';
import { LATEST_FORMAT, migrate } from './migrations/index.ts';
import { assertMayBeNew, useKeys } from './own-keys.ts';
import { publicName } from './postgres/address.ts';
import { type ConnectionOptions, UnreachableError } from './postgres/connection.ts';
import { Notices } from './postgres/notices.ts';
import { Pool } from './postgres/pool.ts';
import { noticeRestore } from './restores.ts';
import { columnList } from './transfer.ts';

/** How a master's sessions are named in `pg_stat_activity`. */
const MASTER_SESSION = 'saltern master';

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

export async function hasMasters(db: Kysely<unknown>): Promise<boolean> {
  const sessions = sql`select 1 from pg_stat_activity
    where datname = current_database() and application_name like ${`${MASTER_SESSION}%`}`;
  return (await sessions.execute(db)).rows.length > 0;
}

/** A replica and a base backup keep both numbers. Loading a dump changes them. */
async function identityOf(db: Kysely<unknown>): Promise<string> {
  const { rows } = await sql<{ identity: string }>`select tableoid::text || '/' || xmin::text as identity
    from store_format where version = 1`.execute(db);
  return rows[0]?.identity ?? '';
}

async function prepare(db: Kysely<unknown>, name: string, place: StorePlace, log: Logger) {
  // Until the session ends, so that other masters wait through all of these transactions.
  await sql`select pg_advisory_lock(${UPKEEP_LOCK})`.execute(db);
  const identity = await exclusively(db, async (trx) => {
    const found = await migrate(trx, name);
    if (found === 0) assertMayBeNew(place);
    else if (found < LATEST_FORMAT && (await hasMasters(trx)))
      throw new StoreAwayError('The store cannot be upgraded while a master of an older release uses it', {
        place: { file: name },
      });
    return identityOf(trx);
  });
  const cipher = await db.transaction().execute((trx) => useKeys(trx, place, log));
  await db.transaction().execute((trx) => noticeRestore(trx, identity, place, log));
  await encryptOldRows(db, cipher, log);
  // The planner's statistics hold values too.
  const rewrite = sql`vacuum (full, analyze) ${columnList([...ENCRYPTED_TABLES, 'store_facts'])}`;
  await eraseOldRows(db, async () => void (await rewrite.execute(db)), log);
  return { cipher, identity };
}

export async function openPostgres(url: string, place: StorePlace, log: Logger): Promise<Database> {
  const name = publicName(url);
  const upkeep = connectForUpkeep(url);
  const prepared = await opening(name, () => prepare(upkeep, name, place, log))
    .catch((error: UserError) => {
      const { message, cause } = error;
      const mayPass = cause instanceof UnreachableError && cause.mayPass;
      throw mayPass ? new StoreAwayError(message, { place: error.place, cause }) : error;
    })
    .finally(() => upkeep.destroy());
  const options = { url, application: MASTER_SESSION, silenceMs: QUERY_SILENCE_MS };
  const [db, urgent] = [connect(options, POOL_SIZE), connect(options, POOL_SIZE)];
  const notices = new Notices(db, options, log);
  const close = async (): Promise<void> => {
    await notices.close();
    await Promise.all([db.destroy(), urgent.destroy()]);
  };
  return { ...prepared, db, urgent, notices, close };
}
