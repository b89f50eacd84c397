import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('last_seen')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('seen_ms', 'integer', required)
    .execute();
  await db.schema
    .createTable('run_counts')
    .addColumn('day', 'text', required)
    .addColumn('minion', 'text', required)
    .addColumn('runs', 'integer', required)
    .addColumn('changed', 'integer', required)
    .addColumn('failed', 'integer', required)
    .addPrimaryKeyConstraint('run_counts_key', ['day', 'minion'])
    .execute();
  await db.schema
    .createTable('package_reports')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('stamp', 'text', required)
    .addColumn('manager', 'text', required)
    .addColumn('digest', 'text', required)
    .addColumn('reported_ms', 'integer', required)
    .execute();
  await db.schema.createIndex('package_reports_by_digest').on('package_reports').column('digest').execute();
  await db.schema
    .createTable('package_lists')
    .addColumn('digest', 'text', required)
    .addColumn('part', 'integer', required)
    .addColumn('packages', 'bytea', required)
    .addPrimaryKeyConstraint('package_lists_key', ['digest', 'part'])
    .execute();
}
