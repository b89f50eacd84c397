import { arg, type ReadContext, type Step, type Steps } from '@saltern/kit';
import { optionalText } from '../database-servers.ts';
import { byColumn, defineServerFunction, done } from './define.ts';
import { CATALOG_ONLY, rowsOf, type Server, script } from './psql.ts';
import { clauses, id, literal } from './sql.ts';

const name = arg.text.describe('The database.');
export const databaseAttributes = {
  tablespace: optionalText('Its default tablespace.'),
  encoding: optionalText('Its encoding, such as `UTF8`.'),
  lc_collate: optionalText('The locale by which it sorts.'),
  lc_ctype: optionalText('The locale by which it classes characters.'),
  owner: optionalText('The role that owns it.'),
};
export const databaseOptions = {
  owner_recurse: arg.flag.default(false).describe('With a new owner, hand over all that is in the database too.'),
  template: optionalText('The database of which a new one is a copy.'),
};

type Wanted = { readonly name: string; readonly owner_recurse?: boolean } & {
  readonly [Name in keyof typeof databaseAttributes | 'template']?: string;
};

export const readDatabases = (context: ReadContext, server: Server, only?: string) =>
  rowsOf<'Name' | 'Owner' | 'Encoding' | 'Collate' | 'Ctype' | 'Tablespace'>(
    context,
    server,
    `SELECT datname AS "Name", pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
      datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges", spcname AS "Tablespace"
    FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace ${only === undefined ? '' : `WHERE datname = ${literal(only)}`}`,
  );

export function createDatabase(server: Server, wanted: Wanted): Step {
  const { name, owner, template, tablespace, encoding, lc_collate, lc_ctype } = wanted;
  const statement = clauses(
    `CREATE DATABASE ${id(name)}`,
    owner && `OWNER ${id(owner)}`,
    template && `TEMPLATE ${id(template)}`,
    tablespace && `TABLESPACE ${id(tablespace)}`,
    encoding && `ENCODING ${literal(encoding)}`,
    lc_collate && `LC_COLLATE ${literal(lc_collate)}`,
    lc_ctype && `LC_CTYPE ${literal(lc_ctype)}`,
  );
  return script(server, `Failed to create database ${name}`, `${statement};`);
}

/** What belongs to the system or to an extension keeps its owner. Tables go first, as their sequences follow them. */
function handOver(server: Server, database: string, owner: string): Step {
  const objects = `SELECT 1 AS turn, 'SCHEMA' AS kind, quote_ident(nspname) AS name, oid AS space, tableoid, oid FROM pg_namespace
    UNION ALL SELECT CASE relkind WHEN 'S' THEN 3 ELSE 2 END, 'TABLE', oid::regclass::text, relnamespace, tableoid, oid
      FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
    UNION ALL SELECT 4, 'ROUTINE', oid::regprocedure::text, pronamespace, tableoid, oid FROM pg_proc
    UNION ALL SELECT 5, 'TYPE', oid::regtype::text, typnamespace, tableoid, oid FROM pg_type WHERE typtype IN ('e', 'd')`;
  const text = `${CATALOG_ONLY} BEGIN; ALTER DATABASE ${id(database)} OWNER TO ${id(owner)};
    SELECT format('ALTER %s %s OWNER TO %I', kind, name, ${literal(owner)}) FROM (${objects}) o
    WHERE space::regnamespace::text !~ '^(pg_|information_schema$)'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = o.tableoid AND objid = o.oid AND deptype = 'e')
    ORDER BY turn \\gexec\nCOMMIT;`;
  return script({ ...server, database }, `Failed to change the owner of database ${database}`, text);
}

export function alterDatabase(server: Server, { name, owner, owner_recurse, tablespace }: Wanted): Steps {
  const alter = (what: string) =>
    script(server, `Failed to change parameters for database ${name}`, `ALTER DATABASE ${id(name)} ${what};`);
  return [
    !!tablespace && alter(`SET TABLESPACE ${id(tablespace)}`),
    !!owner && (owner_recurse ? handOver(server, name, owner) : alter(`OWNER TO ${id(owner)}`)),
  ];
}

/** Ends its sessions, as Salt does. From version 13 on, FORCE also keeps a pool from opening new ones meanwhile. */
export function dropDatabase(server: Server, name: string): Step {
  const text = `${CATALOG_ONLY} SELECT current_setting('server_version_num')::int >= 130000 AS force \\gset
\\if :force
DROP DATABASE ${id(name)} WITH (FORCE);
\\else
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ${literal(name)} AND pid <> pg_backend_pid();
DROP DATABASE ${id(name)};
\\endif`;
  return script(server, `Failed to remove database ${name}`, text);
}

const LOGIN_FIRST = 'name user host port maintenance_db password';
const { tablespace, owner } = databaseAttributes;

export const functions = {
  db_list: defineServerFunction({
    doc: 'The owner, encoding, locale, privileges and tablespace of each database.',
    examples: ["salt '*' postgres.db_list"],
    run: async (_, server, context) => byColumn('Name', await readDatabases(context, server)),
  }),
  db_exists: defineServerFunction({
    doc: 'Whether a database exists.',
    examples: ["salt '*' postgres.db_exists shop"],
    args: { name },
    run: async (args, server, context) => (await readDatabases(context, server, args.name)).length > 0,
  }),
  db_create: defineServerFunction({
    doc: 'Creates a database. False if it exists.',
    examples: ["salt '*' postgres.db_create shop owner=shop"],
    args: { name, ...databaseAttributes, template: databaseOptions.template },
    order: `${LOGIN_FIRST} tablespace encoding lc_collate lc_ctype owner template runas`,
    run: async (args, server, context) =>
      (await readDatabases(context, server, args.name)).length === 0 && done(context, [createDatabase(server, args)]),
  }),
  db_alter: defineServerFunction({
    doc: 'Gives a database another tablespace or owner.',
    examples: ['salt db1 postgres.db_alter shop owner=shop'],
    args: { name, tablespace, owner, owner_recurse: databaseOptions.owner_recurse },
    order: `${LOGIN_FIRST} tablespace owner owner_recurse runas`,
    run: (args, server, context) => done(context, alterDatabase(server, args)),
  }),
  db_remove: defineServerFunction({
    doc: 'Ends the sessions of a database, and drops it.',
    examples: ['salt db1 postgres.db_remove shop'],
    args: { name },
    run: (args, server, context) => done(context, [dropDatabase(server, args.name)]),
  }),
  owner_to: defineServerFunction({
    doc: 'Hands a database to a role, with its schemas, tables, views, sequences, functions, enums and domains.',
    examples: ['salt db1 postgres.owner_to shop shop'],
    args: { dbname: name, ownername: arg.text.describe('The role.') },
    order: 'dbname ownername user host port password runas',
    run: ({ dbname, ownername }, server, context) => done(context, [handOver(server, dbname, ownername)]),
  }),
};
