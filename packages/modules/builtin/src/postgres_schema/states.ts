import { defineResource } from '@saltern/kit';
import { change, nothingToRemove } from '../database-servers.ts';
import { lookInside, script } from '../postgres/psql.ts';
import { createSchema, dropSchema, inDatabase, name, owner, readSchemas, SCHEMA_LOGIN } from '../postgres/schemas.ts';
import { id } from '../postgres/sql.ts';

export const states = defineResource({
  noun: 'Schema',
  docs: {
    present: 'Ensures that a schema exists, and corrects its owner.',
    absent: 'Ensures that the schema does not exist. One that holds something is not dropped.',
  },
  examples: [
    'orders:\n  postgres_schema.present:\n    - dbname: shop\n    - owner: shop',
    'orders:\n  postgres_schema.absent:\n    - dbname: shop',
  ],
  identity: { name, ...inDatabase },
  attributes: { owner },
  order: { present: `dbname name owner ${SCHEMA_LOGIN}`, absent: `dbname name ${SCHEMA_LOGIN}` },
  from: (args, context) =>
    lookInside(context, args, async (server) => (await readSchemas(context, server, args.name))[0]),
  read: (_, { found }) => found,
  matches: ({ owner }, found) => !owner || owner === found.owner,
  create: ({ name, owner }, { server }) => [createSchema(server, name, owner)],
  update: ({ name, owner = '' }, _, { server }) => [
    script(server, `Failed to change the owner of schema ${name}`, `ALTER SCHEMA ${id(name)} OWNER TO ${id(owner)};`),
  ],
  remove: ({ name }, _, { server }) => [dropSchema(server, name)],
  wording: {
    kept: ({ name, dbname }) => `Schema ${name} already exists in database ${dbname}`,
    created: ({ name, dbname }, seen) =>
      change(
        `Schema ${name} is set to be created in database ${dbname}.`,
        `Schema ${name} has been created in database ${dbname}`,
        { [name]: 'Present' },
        seen,
      ),
    updated: ({ name, dbname, owner }) => ({
      would: `Schema ${name} is set to be updated in database ${dbname}`,
      did: `Schema ${name} has been updated in database ${dbname}`,
      changes: { [name]: { owner } },
    }),
    removed: ({ name, dbname }) =>
      change(
        `Schema ${name} is set to be removed from database ${dbname}`,
        `Schema ${name} has been removed from database ${dbname}`,
        { [name]: 'Absent' },
      ),
    missing: ({ name, dbname }, { gone }) =>
      nothingToRemove(`Schema ${name} is not present in database ${dbname}, so it cannot be removed`, gone),
  },
});
