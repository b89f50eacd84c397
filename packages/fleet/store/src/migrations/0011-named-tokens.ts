import type { Kysely } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema.alterTable('tokens').addColumn('name', 'text').execute();
  await db.schema.alterTable('tokens').addColumn('used_ms', 'double precision').execute();
}
