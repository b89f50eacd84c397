import { arg, cacheSource, defineFunction, type ReadContext, withoutPassword } from '@saltern/kit';
import { float, floatText, tuple, UserError } from '@saltern/values';
import * as z from 'zod';
import { Unreachable } from '../database-servers.ts';
import { type ConnectionArgs, connectionArgs } from './login.ts';
import { type Outcome, withServer } from './session.ts';

export const databaseArg = arg.text.describe('The database to run it in.');
export const queryArg = arg.text.describe('The SQL, which may be several statements.');
export const queryFileArg = arg.text.describe('A file of SQL: a path, or a URL such as `salt://`.');

export async function readQueryFile(context: ReadContext, path: string, saltenv?: string): Promise<string> {
  const local = await cacheSource(context, { path, saltenv });
  const bytes = local === undefined ? undefined : context.host.files.read(local);
  if (bytes === undefined) throw new Unreachable(`File ${withoutPassword(path)} does not exist`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`File ${withoutPassword(path)} is not UTF-8`);
  }
}

const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

/** The server tells the statements apart, and stops at the first that fails. */
export async function runQuery(
  context: ReadContext,
  args: ConnectionArgs & { readonly database: string },
  sql: string,
) {
  const started = performance.now();
  const outcomes = await withServer(
    context,
    { ...args, connection_db: args.database },
    (session) => session.run(sql),
    true,
  );
  const seconds = (performance.now() - started) / 1000;
  return {
    seconds,
    tables: outcomes.filter(({ columns }) => columns),
    affected: outcomes.reduce((sum, one) => sum + one.affected, 0),
  };
}

type Answer = Awaited<ReturnType<typeof runQuery>>;

const rowsOf = ({ rows }: Outcome) => tuple(rows.map(tuple));

export function queryResult({ seconds, tables: [table], affected }: Answer) {
  const human = seconds < 0.2 ? `${floatText(rounded(seconds * 1000, 1))}ms` : `${floatText(rounded(seconds, 2))}s`;
  const time = { 'query time': { human, raw: floatText(rounded(seconds, 5)) } };
  if (table === undefined) return { ...time, 'rows affected': affected };
  return { ...time, 'rows returned': table.rows.length, columns: tuple(table.columns ?? []), results: rowsOf(table) };
}

/** What is empty is left out. */
export const fileResult = ({ seconds, tables, affected }: Answer) => ({
  'rows returned': tables.reduce((sum, { rows }) => sum + rows.length, 0) || undefined,
  columns: tables.length > 0 ? tables.map(({ columns = [] }) => tuple(columns)) : undefined,
  results: tables.length > 0 ? tables.map(rowsOf) : undefined,
  'rows affected': affected || undefined,
  'query time': { raw: float(rounded(seconds, 5)), human: `${floatText(rounded(seconds, 2))}s` },
});

export const functions = {
  query: defineFunction({
    doc: 'Runs SQL. Gives the `columns` and `results` of its first table, as texts, or else the `rows affected`.',
    examples: ["salt '*' mysql.query wiki 'select count(*) from pages'"],
    args: z.object({ database: databaseArg, query: queryArg, ...connectionArgs }),
    run: async (args, context) => queryResult(await runQuery(context, args, args.query)),
  }),
  file_query: defineFunction({
    doc: 'Runs a file of SQL in one session. Gives the `columns` and `results` of each table, and the `rows affected`.',
    examples: ["salt '*' mysql.file_query wiki salt://wiki/schema.sql"],
    args: z.object({ database: databaseArg, file_name: queryFileArg, ...connectionArgs }),
    run: async (args, context) =>
      fileResult(await runQuery(context, args, await readQueryFile(context, args.file_name))),
  }),
};
