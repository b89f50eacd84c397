import { existsSync } from 'node:fs';
import type { Logger } from '@saltern/config';
import type { Kysely } from 'kysely';
import { ClusterRecords } from './cluster-records.ts';
import { storeFile } from './database.ts';
import { JobRecords } from './job-records.ts';
import { MinionRecords } from './minion-records.ts';
import type { Notices } from './postgres/notices.ts';
import { RevisionRecords } from './revision-records.ts';
import { RunRecords } from './run-records.ts';
import type { Tables } from './schema.ts';
import { TokenRecords } from './token-records.ts';
import { Writer } from './writer.ts';

export interface Store {
  readonly jobs: JobRecords;
  readonly minions: MinionRecords;
  readonly tokens: TokenRecords;
  readonly runs: RunRecords;
  readonly cluster: ClusterRecords;
  readonly revisions: RevisionRecords;
  /** Only on PostgreSQL, where there may be other masters. */
  readonly notices?: Notices;
  close(): Promise<void>;
}

/** Opens the master's database, making or migrating it first: PostgreSQL if there is a `url`, or else a SQLite file. */
export async function openStore(dataDir: string, log: Logger, url?: string): Promise<Store> {
  const database =
    url === undefined
      ? await (await import('./sqlite.ts')).openSqlite(dataDir)
      : await (await import('./postgres.ts')).openPostgres(url, log);
  const db = database.db as Kysely<Tables>;
  const urgent = (database.urgent ?? db) as Kysely<Tables>;
  const writer = new Writer(urgent, log);
  const file = storeFile(dataDir);
  if (
    url !== undefined &&
    existsSync(file) &&
    !(await db.selectFrom('keys').select('minion').limit(1).executeTakeFirst())
  ) {
    log.warn(
      `The store in PostgreSQL has no minions, and ${file} is not used. ` +
        'To keep what that holds, stop the master, make the database anew and run: saltern store copy',
    );
  }
  return {
    jobs: new JobRecords(db, writer),
    minions: new MinionRecords(db, writer),
    tokens: new TokenRecords(db, writer),
    runs: new RunRecords(db, writer),
    cluster: new ClusterRecords(urgent, writer),
    revisions: new RevisionRecords(db, writer),
    notices: database.notices,
    close: () => writer.close().then(database.close),
  };
}
