import { type ColumnDefinitionBuilder, type Kysely, sql } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

// SQLite takes any type name and stores blobs as they are, so these are PostgreSQL's.
export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('keys')
    .addColumn('minion', 'text', required)
    .addColumn('status', 'text', required)
    .addColumn('public_key', 'text', required)
    .addPrimaryKeyConstraint('keys_key', ['minion', 'status'])
    .execute();
  await db.schema
    .createTable('minion_data')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('grains', 'bytea', required)
    .addColumn('pillar', 'bytea', required)
    .addColumn('saltenv', 'text')
    .addColumn('pillarenv', 'text')
    .execute();
  await db.schema
    .createTable('mine')
    .addColumn('name', 'text', required)
    .addColumn('minion', 'text', required)
    .addColumn('value', 'bytea', required)
    .addColumn('allow', 'bytea')
    .addPrimaryKeyConstraint('mine_key', ['name', 'minion'])
    .execute();
  await db.schema.createIndex('mine_by_minion').on('mine').column('minion').execute();
  await db.schema
    .createTable('jobs')
    .addColumn('jid', 'text', (column) => column.primaryKey())
    .addColumn('parent', 'text')
    .addColumn('request', 'bytea', required)
    .addColumn('plan', 'bytea', required)
    .addColumn('status', 'text', required)
    .addColumn('reason', 'text')
    .addColumn('created_ms', 'double precision', required)
    .addColumn('finished_ms', 'double precision')
    .execute();
  await db.schema.createIndex('jobs_by_end').on('jobs').column('finished_ms').execute();
  await db.schema
    .createTable('targets')
    .addColumn('jid', 'text', (column) => column.notNull().references('jobs.jid').onDelete('cascade'))
    .addColumn('minion', 'text', required)
    .addColumn('position', 'integer', required)
    .addColumn('batch_group', 'text', required)
    .addColumn('condition', 'text', required)
    .addColumn('hold', 'text')
    .addColumn('failed', 'integer', required)
    .addColumn('result', 'bytea')
    .addPrimaryKeyConstraint('targets_key', ['jid', 'minion'])
    .execute();
  await db.schema
    .createIndex('silent_targets')
    .on('targets')
    .column('minion')
    .where(sql.ref('condition'), '=', 'silent')
    .execute();
}
