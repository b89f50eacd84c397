import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('plans')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('request', 'bytea', required)
    .addColumn('outcome', 'bytea', required)
    .addColumn('applied_by', 'text')
    .addColumn('jid', 'text')
    .execute();
}
