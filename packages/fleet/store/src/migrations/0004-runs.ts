import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('runs')
    .addColumn('jid', 'text', (column) => column.primaryKey())
    .addColumn('master', 'text', required)
    .addColumn('request', 'bytea', required)
    .addColumn('result', 'bytea')
    .addColumn('finished_ms', 'double precision')
    .execute();
  await db.schema.createIndex('runs_by_end').on('runs').column('finished_ms').execute();
}
