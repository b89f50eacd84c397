import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

// From this format on, values are encrypted. That needs the key and many transactions, so `encrypt-old-rows.ts` does it.
export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema.alterTable('cluster_secrets').renameTo('store_facts').execute();
  await db.schema.alterTable('tokens').addColumn('credential_digest', 'text').execute();
  await db.schema.alterTable('targets').addColumn('previewed', 'integer').execute();
  await db.schema.alterTable('targets').addColumn('course', 'text').execute();
  await db.schema
    .createTable('failed_highstates')
    .addColumn('minion', 'text', (column) => column.primaryKey())
    .addColumn('jid', 'text', required)
    .addColumn('condition', 'text', required)
    .addColumn('hold', 'text')
    .execute();
}
