import { UserError } from '@saltern/values';
import { type Kysely, sql, type Transaction } from 'kysely';
import * as firstTables from './0001-first-tables.ts';
import * as tokens from './0002-tokens.ts';
import * as cluster from './0003-cluster.ts';
import * as runs from './0004-runs.ts';
import * as revisions from './0005-revisions.ts';
import * as storeFacts from './0006-store-facts.ts';
import * as plans from './0007-plans.ts';
import * as drift from './0008-drift.ts';
import * as masterKeys from './0009-master-keys.ts';
import * as compressedReturns from './0010-compressed-returns.ts';
import * as namedTokens from './0011-named-tokens.ts';
import * as fleetViews from './0012-fleet-views.ts';
import * as audit from './0013-audit.ts';

/** A store's format version is how many of these it has had. One that has been released is never changed. */
const MIGRATIONS = [
  firstTables,
  tokens,
  cluster,
  runs,
  revisions,
  storeFacts,
  plans,
  drift,
  masterKeys,
  compressedReturns,
  namedTokens,
  fleetViews,
  audit,
];

export const LATEST_FORMAT = MIGRATIONS.length;
export const FIRST_ENCRYPTED_FORMAT = MIGRATIONS.indexOf(storeFacts) + 1;

/** The format of the store. One that this release does not know is refused. */
export async function formatOf(db: Kysely<unknown>, name: string): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from store_format`.execute(db);
  const version = rows[0]?.version ?? 0;
  if (version <= MIGRATIONS.length) return version;
  const message = `This store has format ${version}, and this release of Saltern knows only up to ${MIGRATIONS.length}`;
  throw new UserError(message, { place: { file: name }, hint: 'Upgrade Saltern; the store is unharmed.' });
}

/**
 * All or nothing. Kysely's own migrator would run them outside a transaction on SQLite, where a crash leaves half.
 * Gives the format that it found, which is 0 for a new store.
 */
export async function migrate(trx: Transaction<unknown>, name: string, upTo = LATEST_FORMAT): Promise<number> {
  await sql`create table if not exists store_format (version integer not null)`.execute(trx);
  const version = await formatOf(trx, name);
  for (const [index, { up }] of MIGRATIONS.slice(0, upTo).entries()) {
    if (index < version) continue;
    await up(trx);
    await sql`insert into store_format (version) values (${index + 1})`.execute(trx);
  }
  return version;
}
