import type { Kysely } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('revisions')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('refs', 'text', (column) => column.notNull())
    .addColumn('pinned_ms', 'double precision', (column) => column.notNull())
    .execute();
}
