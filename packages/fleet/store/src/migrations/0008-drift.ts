import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('drift')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('states', 'bytea')
    .execute();
  await db.schema
    .createTable('last_highstates')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('jid', 'text', required)
    .execute();
}
