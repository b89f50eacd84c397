import { arg, type ReadContext, type Step } from '@saltern/kit';
import { optionalFlag, optionalText } from '../database-servers.ts';
import { defineServerFunction, done } from './define.ts';
import { rowsOf, type Server, script } from './psql.ts';
import { clauses, id, literal, type Row } from './sql.ts';

export const name = arg.text.describe('The name of the extension.');
export const extensionAttributes = {
  schema: optionalText('The schema that it is in. One that cannot be moved stays where it is.'),
  ext_version: optionalText('Its version. An older one is upgraded.'),
};
export const creationArgs = {
  if_not_exists: optionalFlag('Makes no difference: an installed extension is never an error.'),
  from_version: optionalText('Before PostgreSQL 13, the old-style module to make it from.'),
};
export const removalArgs = {
  if_exists: optionalFlag('Makes no difference: a missing extension is never an error.'),
  restrict: optionalFlag('Fail if something depends on it. That is so unless `cascade` is given.'),
  cascade: optionalFlag('Also drop all that depends on it, such as columns of its types.'),
};

type Installed = Row<'extname' | 'extversion' | 'extrelocatable' | 'schema_name'>;

interface Wanted {
  readonly name: string;
  readonly schema?: string;
  readonly ext_version?: string;
  readonly from_version?: string;
}

async function installed(context: ReadContext, server: Server): Promise<Installed[]> {
  const query = 'SELECT e.*, nspname AS schema_name FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace';
  return rowsOf(context, server, query);
}

const available = (context: ReadContext, server: Server) =>
  rowsOf<'name'>(context, server, 'SELECT * FROM pg_available_extensions()');

export const readExtension = async (context: ReadContext, server: Server, name: string) =>
  (await installed(context, server)).find(({ extname }) => extname === name);

export const needsUpgrade = ({ ext_version }: Wanted, { extversion }: Installed): boolean =>
  !!ext_version && extversion.localeCompare(ext_version, 'en', { numeric: true }) < 0;

export const needsMove = ({ schema }: Wanted, found: Installed): boolean =>
  !!schema && found.extrelocatable === 't' && found.schema_name !== schema;

export function saveExtension(server: Server, wanted: Wanted, found?: Installed): Step {
  const { name, schema = '', ext_version = '', from_version } = wanted;
  if (found) {
    const text = clauses(
      needsMove(wanted, found) && `ALTER EXTENSION ${id(name)} SET SCHEMA ${id(schema)};`,
      needsUpgrade(wanted, found) && `ALTER EXTENSION ${id(name)} UPDATE TO ${literal(ext_version)};`,
    );
    return script(server, `Failed to upgrade extension ${name}`, `BEGIN; ${text} COMMIT;`);
  }
  const statement = clauses(
    `CREATE EXTENSION IF NOT EXISTS ${id(name)}`,
    schema && `SCHEMA ${id(schema)}`,
    ext_version && `VERSION ${literal(ext_version)}`,
    from_version && `FROM ${literal(from_version)}`,
  );
  return script(server, `Failed to install extension ${name}`, `${statement};`);
}

export function dropExtension(server: Server, args: { name: string; cascade?: boolean; restrict?: boolean }): Step {
  const text = `DROP EXTENSION IF EXISTS ${id(args.name)} ${args.cascade && !args.restrict ? 'CASCADE' : 'RESTRICT'};`;
  return script(server, `Extension ${args.name} failed to be removed`, text);
}

export const functions = {
  available_extensions: defineServerFunction({
    doc: 'The default version and description of each extension that can be installed.',
    examples: ['salt db1 postgres.available_extensions'],
    run: async (_, server, context) =>
      Object.fromEntries((await available(context, server)).map((row) => [row.name, row])),
  }),
  installed_extensions: defineServerFunction({
    doc: 'What the catalog says of each installed extension.',
    examples: ["salt '*' postgres.installed_extensions maintenance_db=shop"],
    run: async (_, server, context) =>
      Object.fromEntries((await installed(context, server)).map((row) => [row.extname, row])),
  }),
  get_available_extension: defineServerFunction({
    doc: 'The default version and description of an extension, or None.',
    args: { name },
    run: async (args, server, context) =>
      (await available(context, server)).find((row) => row.name === args.name) ?? null,
  }),
  get_installed_extension: defineServerFunction({
    doc: 'What the catalog says of an installed extension, or None.',
    args: { name },
    run: async (args, server, context) => (await readExtension(context, server, args.name)) ?? null,
  }),
  is_available_extension: defineServerFunction({
    doc: 'Whether an extension can be installed.',
    args: { name },
    run: async (args, server, context) =>
      (await available(context, server)).some((row) => row.name.toLowerCase() === args.name.toLowerCase()),
  }),
  is_installed_extension: defineServerFunction({
    doc: 'Whether an extension is installed.',
    args: { name },
    run: async (args, server, context) => (await readExtension(context, server, args.name)) !== undefined,
  }),
  create_metadata: defineServerFunction({
    doc: 'Whether an extension is installed, and whether it would be upgraded or moved.',
    args: { name, ext_version: extensionAttributes.ext_version, schema: extensionAttributes.schema },
    async run(args, server, context) {
      const found = await readExtension(context, server, args.name);
      const marks = found
        ? ['INSTALLED', needsUpgrade(args, found) && 'TO UPGRADE', needsMove(args, found) && 'TO MOVE']
        : ['NOT INSTALLED'];
      return marks.flatMap((mark) => (mark ? `EXTENSION ${mark}` : []));
    },
  }),
  create_extension: defineServerFunction({
    doc: 'Installs, upgrades or moves an extension.',
    examples: ["salt '*' postgres.create_extension pgcrypto maintenance_db=shop"],
    args: {
      name,
      if_not_exists: creationArgs.if_not_exists,
      ...extensionAttributes,
      from_version: creationArgs.from_version,
    },
    run: async (args, server, context) =>
      done(context, [saveExtension(server, args, await readExtension(context, server, args.name))]),
  }),
  drop_extension: defineServerFunction({
    doc: 'Removes an extension.',
    examples: ['salt db1 postgres.drop_extension pgcrypto maintenance_db=shop'],
    args: { name, ...removalArgs },
    run: (args, server, context) => done(context, [dropExtension(server, args)]),
  }),
};
