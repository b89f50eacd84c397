import { arg } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { optionalText } from '../database-servers.ts';
import { defineServerFunction } from './define.ts';
import type { ConnectionArgs } from './login.ts';
import { execute, id, literal, type Session, type SqlStep, sqlStep } from './session.ts';

export const name = arg.text.describe('The name of the database.');
export const databaseAttributes = {
  character_set: optionalText('Its default character set.'),
  collate: optionalText('Its default collation.'),
};

export type Database = { readonly character_set: string; readonly collate: string };
type Wanted = { readonly name: string } & Partial<Database> & ConnectionArgs;

const SYSTEM_DATABASES = ['mysql', 'information_schema', 'performance_schema'];

export async function readDatabase(session: Session, name: string): Promise<Database | undefined> {
  // Whether the letter case counts is up to the server.
  const [row] = await session.rows(
    `SELECT default_character_set_name AS character_set, default_collation_name AS \`collate\`
    FROM information_schema.schemata WHERE schema_name = ${literal(name)}
      AND (@@lower_case_table_names > 0 OR HEX(schema_name) = HEX(${literal(name)}))`,
  );
  return row as Database | undefined;
}

export function saveDatabase(verb: 'CREATE' | 'ALTER', wanted: Wanted): SqlStep {
  const { name, character_set, collate } = wanted;
  const words = [
    `${verb} DATABASE ${id(name)}`,
    character_set && `CHARACTER SET ${literal(character_set)}`,
    collate && `COLLATE ${literal(collate)}`,
  ];
  return sqlStep(wanted, `Failed to ${verb.toLowerCase()} database ${name}`, [words.filter(Boolean).join(' ')]);
}

export function dropDatabase(unwanted: Wanted): SqlStep {
  const failure = `Unable to remove database ${unwanted.name}`;
  if (SYSTEM_DATABASES.includes(unwanted.name.toLowerCase())) throw new UserError(`${failure} (the server needs it)`);
  return sqlStep(unwanted, failure, [`DROP DATABASE ${id(unwanted.name)}`]);
}

const exists = async (session: Session, { name }: Wanted) => (await readDatabase(session, name)) !== undefined;

const upkeep = (verb: string, does: string) =>
  defineServerFunction({
    doc: `${does} one table, or each table of a database, and gives the server's report.`,
    args: { name, table: optionalText('The table.') },
    async run(session, { name, table }) {
      const report = (one: string) => session.rows(`${verb} TABLE ${id(name)}.${id(one)}`);
      if (table !== undefined) return report(table);
      const reports = [];
      for (const one of await session.column(`SHOW TABLES IN ${id(name)}`)) reports.push(await report(one));
      return reports;
    },
  });

export const functions = {
  db_list: defineServerFunction({
    doc: 'The names of the databases.',
    examples: ["salt '*' mysql.db_list"],
    run: (session) => session.column('SHOW DATABASES'),
  }),
  db_exists: defineServerFunction({
    doc: 'Whether a database exists.',
    examples: ['salt db1 mysql.db_exists wiki'],
    args: { name },
    run: exists,
  }),
  db_get: defineServerFunction({
    doc: 'The character set and collation of a database, or an empty mapping.',
    args: { name },
    run: async (session, args) => (await readDatabase(session, args.name)) ?? {},
  }),
  db_tables: defineServerFunction({
    doc: 'The tables of a database. False if there is none.',
    examples: ['salt db1 mysql.db_tables wiki'],
    args: { name },
    run: async (session, args) => (await exists(session, args)) && session.column(`SHOW TABLES IN ${id(args.name)}`),
  }),
  db_create: defineServerFunction({
    doc: 'Creates a database. False if it exists.',
    examples: ["salt '*' mysql.db_create wiki utf8mb4"],
    args: { name, ...databaseAttributes },
    run: async (session, args) => !(await exists(session, args)) && execute(session, saveDatabase('CREATE', args)),
  }),
  alter_db: defineServerFunction({
    doc: 'Gives a database another default character set or collation.',
    args: { name, ...databaseAttributes },
    run: async (session, args) =>
      !(args.character_set || args.collate) || execute(session, saveDatabase('ALTER', args)),
  }),
  db_remove: defineServerFunction({
    doc: 'Drops a database. False if there is none.',
    examples: ['salt db1 mysql.db_remove wiki'],
    args: { name },
    run: async (session, args) => (await exists(session, args)) && execute(session, dropDatabase(args)),
  }),
  db_check: upkeep('CHECK', 'Checks'),
  db_repair: upkeep('REPAIR', 'Repairs'),
  db_optimize: upkeep('OPTIMIZE', 'Optimizes'),
};
