import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('master_keys')
    .addColumn('public_key', 'text', (column) => column.primaryKey())
    .addColumn('first_key', 'text', required)
    .addColumn('number', 'integer', required)
    .addColumn('secret', 'bytea')
    .execute();
  await db.schema
    .createTable('master_key_trust')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('public_key', 'text', required)
    .addColumn('master_key', 'text', required)
    .execute();
}
