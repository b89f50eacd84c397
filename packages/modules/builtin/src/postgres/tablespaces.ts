import { arg, type ReadContext, type Step } from '@saltern/kit';
import { type Mapping, str } from '@saltern/values';
import { optionalText } from '../database-servers.ts';
import { byColumn, defineServerFunction, done } from './define.ts';
import { rowsOf, type Server, script } from './psql.ts';
import { clauses, id, literal } from './sql.ts';

const name = arg.text.describe('The tablespace.');
export const locationArg = arg.text.describe("Its folder, which must exist and belong to the server's user.");
export const tablespaceAttributes = {
  options: arg.mapping.optional().describe('Options such as `seq_page_cost`. Others are left alone.'),
  owner: optionalText('The role that owns it.'),
};

export const readTablespaces = (context: ReadContext, server: Server, only?: string) =>
  rowsOf<'Name' | 'Owner' | 'Opts' | 'Location'>(
    context,
    server,
    `SELECT spcname AS "Name", pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
      pg_tablespace_location(oid) AS "Location"
    FROM pg_tablespace ${only === undefined ? '' : `WHERE spcname = ${literal(only)}`}`,
  );

const optionList = (options: Mapping): string =>
  `(${Array.from(options, ([key, value]) => `${id(str(key))} = ${literal(str(value))}`).join(', ')})`;

export function createTablespace(
  server: Server,
  name: string,
  location: string,
  options?: Mapping,
  owner?: string,
): Step {
  const statement = clauses(
    `CREATE TABLESPACE ${id(name)}`,
    owner && `OWNER ${id(owner)}`,
    `LOCATION ${literal(location)}`,
    !!options?.size && `WITH ${optionList(options)}`,
  );
  return script(server, `Failed to create tablespace ${name}`, `${statement};`);
}

interface Alteration {
  readonly new_name?: string;
  readonly new_owner?: string;
  readonly set_option?: Mapping;
  readonly reset_option?: string;
}

export function alterTablespace(server: Server, name: string, wanted: Alteration): Step {
  const { new_name, new_owner, set_option, reset_option } = wanted;
  const statements = [
    new_owner && `OWNER TO ${id(new_owner)}`,
    set_option?.size && `SET ${optionList(set_option)}`,
    reset_option && `RESET (${id(reset_option)})`,
    new_name && `RENAME TO ${id(new_name)}`,
  ].flatMap((what) => (what ? `ALTER TABLESPACE ${id(name)} ${what};` : []));
  return script(server, `Failed to alter tablespace ${name}`, clauses('BEGIN;', ...statements, 'COMMIT;'));
}

export const dropTablespace = (server: Server, name: string): Step =>
  script(server, `Failed to remove tablespace ${name}`, `DROP TABLESPACE ${id(name)};`);

export const functions = {
  tablespace_list: defineServerFunction({
    doc: 'The owner, privileges, options and folder of each tablespace.',
    examples: ['salt db1 postgres.tablespace_list'],
    run: async (_, server, context) => byColumn('Name', await readTablespaces(context, server)),
  }),
  tablespace_exists: defineServerFunction({
    doc: 'Whether a tablespace exists.',
    args: { name },
    run: async (args, server, context) => (await readTablespaces(context, server, args.name)).length > 0,
  }),
  tablespace_create: defineServerFunction({
    doc: 'Creates a tablespace.',
    examples: ["salt '*' postgres.tablespace_create fast /srv/fast"],
    args: { name, location: locationArg, ...tablespaceAttributes },
    run: (args, server, context) =>
      done(context, [createTablespace(server, args.name, args.location, args.options, args.owner)]),
  }),
  tablespace_alter: defineServerFunction({
    doc: 'Changes a tablespace.',
    args: {
      name,
      new_name: optionalText('Its new name.'),
      new_owner: optionalText('Its new owner.'),
      set_option: tablespaceAttributes.options,
      reset_option: optionalText('An option to remove.'),
    },
    order: 'name user host port maintenance_db password new_name new_owner set_option reset_option runas',
    run: (args, server, context) => done(context, [alterTablespace(server, args.name, args)]),
  }),
  tablespace_remove: defineServerFunction({
    doc: 'Drops an empty tablespace.',
    args: { name },
    run: (args, server, context) => done(context, [dropTablespace(server, args.name)]),
  }),
};
