import { type ColumnDefinitionBuilder, type Kysely, sql } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.primaryKey();

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('masters')
    .addColumn('lease', 'text', key)
    .addColumn('name', 'text', required)
    .addColumn('expires_ms', 'double precision', required)
    .execute();
  await db.schema
    .createTable('mail')
    .addColumn('recipient', 'text', required)
    .addColumn('sender', 'text', required)
    .addColumn('number', 'integer', required)
    .addColumn('body', 'bytea', required)
    .addPrimaryKeyConstraint('mail_key', ['recipient', 'sender', 'number'])
    .execute();
  await db.schema
    .createTable('cluster_counters')
    .addColumn('name', 'text', key)
    .addColumn('value', 'double precision', required)
    .execute();
  await db.schema
    .createTable('cluster_secrets')
    .addColumn('name', 'text', key)
    .addColumn('value', 'bytea', required)
    .execute();
  await db.schema
    .alterTable('jobs')
    .addColumn('owner', 'text', (column) => column.references('masters.lease').onDelete('set null'))
    .execute();
  await db.schema.createIndex('jobs_by_owner').on('jobs').column('owner').where('owner', 'is not', null).execute();
  // Two masters cannot each give an id to a key, even in transactions that do not see each other.
  await db.schema
    .createIndex('one_key_a_minion')
    .unique()
    .on('keys')
    .column('minion')
    .where(sql.ref('status'), '<>', 'denied')
    .execute();
}
