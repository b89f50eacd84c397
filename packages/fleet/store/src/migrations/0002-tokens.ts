import type { Kysely } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('tokens')
    .addColumn('hash', 'text', (column) => column.primaryKey())
    .addColumn('eauth', 'text', (column) => column.notNull())
    .addColumn('username', 'text', (column) => column.notNull())
    .addColumn('user_groups', 'text', (column) => column.notNull())
    .addColumn('start_ms', 'double precision', (column) => column.notNull())
    .addColumn('expire_ms', 'double precision', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('tokens_by_end').on('tokens').column('expire_ms').execute();
  await db.schema.createIndex('tokens_by_user').on('tokens').columns(['eauth', 'username', 'start_ms']).execute();
}
