import { arg, argsInOrder, type Context, defineFunction, type ReadContext, type Step } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import type * as z from 'zod';
import { optionalText } from '../database-servers.ts';
import { byColumn, done } from './define.ts';
import { loginOf, rowsOf, type Server, type StateLogin, script, serverArgs, serverOf } from './psql.ts';
import { clauses, id, literal } from './sql.ts';

export const SCHEMA_LOGIN = 'user db_user db_password db_host db_port';
export const inDatabase = { dbname: arg.text.describe('The database.'), ...serverArgs };
export const name = arg.text.describe('The name of the schema.');
export const owner = optionalText('The role that owns it.');

export const readSchemas = (context: ReadContext, server: Server, only?: string) =>
  rowsOf<'name' | 'owner' | 'acl'>(
    context,
    server,
    `SELECT nspname AS name, pg_get_userbyid(nspowner) AS owner, nspacl AS acl
    FROM pg_namespace ${only === undefined ? '' : `WHERE nspname = ${literal(only)}`}`,
  );

export const createSchema = (server: Server, name: string, owner?: string): Step =>
  script(
    server,
    `Failed to create schema ${name} in database ${server.database}`,
    `${clauses(`CREATE SCHEMA ${id(name)}`, owner && `AUTHORIZATION ${id(owner)}`)};`,
  );

export const dropSchema = (server: Server, name: string): Step =>
  script(server, `Schema ${name} failed to be removed`, `DROP SCHEMA ${id(name)};`);

type Run = (args: { name: string; owner?: string }, server: Server, context: Context) => Promise<Loose>;

/** These name their login as states do. */
const schemaFunction = (doc: string, own: z.core.$ZodShape, run: Run) =>
  defineFunction({
    doc,
    args: argsInOrder(`dbname ${Object.keys(own).join(' ')} ${SCHEMA_LOGIN}`, { ...inDatabase, ...own }),
    run: async (args, context) => run(args as never, await serverOf(context, loginOf(args as StateLogin)), context),
  });

const exists: Run = async (args, server, context) => (await readSchemas(context, server, args.name)).length > 0;

export const functions = {
  schema_list: {
    ...schemaFunction('The owner and privileges of each schema of a database.', {}, async (_, server, context) =>
      byColumn('name', await readSchemas(context, server)),
    ),
    examples: ['salt db1 postgres.schema_list shop'],
  },
  schema_get: schemaFunction(
    'The owner and privileges of a schema, or None.',
    { name },
    async (args, server, context) =>
      byColumn('name', await readSchemas(context, server, args.name)).get(args.name) ?? null,
  ),
  schema_exists: schemaFunction('Whether a schema exists.', { name }, exists),
  schema_create: {
    ...schemaFunction(
      'Creates a schema. False if it exists.',
      { name, owner },
      async (args, server, context) =>
        !(await exists(args, server, context)) && done(context, [createSchema(server, args.name, args.owner)]),
    ),
    examples: ['salt db1 postgres.schema_create shop orders owner=shop'],
  },
  schema_remove: schemaFunction(
    'Drops an empty schema. False if there is none.',
    { name },
    async (args, server, context) =>
      (await exists(args, server, context)) && done(context, [dropSchema(server, args.name)]),
  ),
};
