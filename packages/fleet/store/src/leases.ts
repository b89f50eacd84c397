import { type Kysely, sql } from 'kysely';
import type { Tables } from './schema.ts';

/** How a transaction that is written under a lease is named in `pg_stat_activity`, so that it can be ended. */
export const sessionNameOf = (lease: string): string => `saltern master ${lease}`;

/**
 * The fence. True if the lease still stands, and then it cannot be taken away until this transaction has ended.
 * A master that is alone has no lease, and nobody to lose a job to.
 */
export async function stands(db: Kysely<Tables>, lease: string | undefined): Promise<boolean> {
  if (lease === undefined) return true;
  const { rows } = await sql`select set_config('application_name', ${sessionNameOf(lease)}, true)
    from masters where lease = ${lease} for key share`.execute(db);
  return rows.length > 0;
}
