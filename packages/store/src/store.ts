import { join } from 'node:path';
import type { Logger } from '@saltern/config';
import { messageOf, UserError } from '@saltern/data';
import { makePrivateFolder } from '@saltern/disk';
import { Kysely } from 'kysely';
import { ClusterRecords } from './cluster-records.ts';
import { JobRecords } from './job-records.ts';
import { migrate } from './migrations/index.ts';
import { MinionRecords } from './minion-records.ts';
import { RunRecords } from './run-records.ts';
import type { Tables } from './schema.ts';
import { sqliteDialect } from './sqlite.ts';
import { TokenRecords } from './token-records.ts';
import { Writer } from './writer.ts';

export interface Store {
  readonly jobs: JobRecords;
  readonly minions: MinionRecords;
  readonly tokens: TokenRecords;
  readonly runs: RunRecords;
  readonly cluster: ClusterRecords;
  close(): Promise<void>;
}

/** Opens the master's database, making or migrating it first. */
export async function openStore(dataDir: string, log: Logger): Promise<Store> {
  const file = join(makePrivateFolder(dataDir), 'store.db');
  let db: Kysely<Tables> | undefined;
  try {
    db = new Kysely<Tables>({ dialect: sqliteDialect(file) });
    await migrate(db as Kysely<unknown>, file);
  } catch (cause) {
    await db?.destroy();
    throw cause instanceof UserError
      ? cause
      : new UserError(`Cannot open the store: ${messageOf(cause)}`, { place: { file }, cause });
  }
  const writer = new Writer(db, log);
  return {
    jobs: new JobRecords(db, writer),
    minions: new MinionRecords(db, writer),
    tokens: new TokenRecords(db, writer),
    runs: new RunRecords(db, writer),
    cluster: new ClusterRecords(db, writer),
    close: () => writer.close().then(() => db.destroy()),
  };
}
