import { existsSync } from 'node:fs';
import type { Logger } from '@saltern/config';
import type { Kysely } from 'kysely';
import { ActivityRecords } from './activity-records.ts';
import { AuditRecords } from './audit-records.ts';
import { ClusterRecords } from './cluster-records.ts';
import { type StorePlace, storeFile } from './database.ts';
import { DriftRecords } from './drift-records.ts';
import { JobRecords } from './job-records.ts';
import { MasterKeyRecords } from './master-key-records.ts';
import { MinionRecords } from './minion-records.ts';
import { PackageRecords } from './package-records.ts';
import { PlanRecords } from './plan-records.ts';
import type { Notices } from './postgres/notices.ts';
import { countProgress } from './restores.ts';
import { RevisionRecords } from './revision-records.ts';
import { RunRecords } from './run-records.ts';
import type { Tables } from './schema.ts';
import { TokenRecords } from './token-records.ts';
import { Writer } from './writer.ts';

export interface Store {
  readonly audit: AuditRecords;
  readonly jobs: JobRecords;
  readonly minions: MinionRecords;
  readonly masterKeys: MasterKeyRecords;
  readonly drift: DriftRecords;
  readonly activity: ActivityRecords;
  readonly packages: PackageRecords;
  readonly tokens: TokenRecords;
  readonly runs: RunRecords;
  readonly plans: PlanRecords;
  readonly cluster: ClusterRecords;
  readonly revisions: RevisionRecords;
  /** Only on PostgreSQL, where there may be other masters. */
  readonly notices?: Notices;
  /** Gives some of the space that removals have freed back to the disk, and says whether there may be more. */
  shrink(): Promise<boolean>;
  close(): Promise<void>;
}

/** Opens the master's database, making or migrating it first: PostgreSQL if `store` is set, or else a SQLite file. */
export async function openStore(settings: StorePlace & { readonly job_cache?: boolean }, log: Logger): Promise<Store> {
  const { data_dir: dataDir, store: url, job_cache: keepsReturns = true } = settings;
  const database =
    url === undefined
      ? await (await import('./sqlite.ts')).openSqlite(settings, log)
      : await (await import('./postgres.ts')).openPostgres(url, settings, log);
  const { cipher } = database;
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
  const cluster = new ClusterRecords(urgent, writer, cipher);
  const stopCounting = await countProgress(cluster, writer, database.identity, dataDir);
  return {
    audit: new AuditRecords(db, writer, cipher),
    jobs: new JobRecords(db, writer, cipher, keepsReturns),
    minions: new MinionRecords(db, writer, cipher),
    masterKeys: new MasterKeyRecords(db, writer, cipher),
    drift: new DriftRecords(db, writer, cipher),
    activity: new ActivityRecords(db, writer),
    packages: new PackageRecords(db, writer, cipher),
    tokens: new TokenRecords(db, writer),
    runs: new RunRecords(db, writer, cipher),
    plans: new PlanRecords(db, writer, cipher),
    cluster,
    revisions: new RevisionRecords(db, writer),
    notices: database.notices,
    shrink: database.shrink ?? (async () => false),
    close: () => writer.close().then(stopCounting).then(database.close),
  };
}
