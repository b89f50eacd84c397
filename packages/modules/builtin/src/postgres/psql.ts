import { join } from 'node:path';
import { arg, complaintOf, type ReadContext, type Step, SYSTEM_PATH, secret, step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { optionalText, type Reading, reading, settingOf, Unreachable } from '../database-servers.ts';
import { literal, parseRows, type Row } from './sql.ts';

/** How functions say which server is meant. */
export const loginArgs = {
  user: optionalText('The role to log in as. Else the setting `postgres.user`, or the system user.'),
  host: optionalText("The server, or the folder of its socket. Else `postgres.host`, or psql's own socket."),
  port: optionalText('Its port. Else `postgres.port`.'),
  maintenance_db: optionalText(
    'The database to connect to: a name, not a connection string. Else `postgres.maintenance_db`, or ' + '`postgres`.',
  ),
  password: arg.strictText.optional().describe('The password to log in with. Else `postgres.pass`.'),
  runas: optionalText('The system user who runs psql. For a socket, that is `postgres` unless given.'),
};

/** The same, by the names that states and the functions for schemas have for it. */
export const serverArgs = {
  user: loginArgs.runas,
  db_password: loginArgs.password,
  db_host: loginArgs.host,
  db_port: loginArgs.port,
  db_user: loginArgs.user,
};
export const stateLoginArgs = { maintenance_db: loginArgs.maintenance_db, ...serverArgs };
export const STATE_LOGIN = 'user maintenance_db db_password db_host db_port db_user';

export type Login = { readonly [Name in keyof typeof loginArgs]?: string };
export type StateLogin = { readonly [Name in keyof typeof stateLoginArgs | 'dbname']?: string };

export const loginOf = (args: StateLogin): Login => ({
  user: args.db_user,
  host: args.db_host,
  port: args.db_port,
  maintenance_db: args.dbname ?? args.maintenance_db,
  password: args.db_password,
  runas: args.user,
});

export interface Server {
  /** Absent while it is not installed. */
  readonly psql?: string;
  readonly runas?: string;
  readonly database: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly password?: string;
  readonly timeoutMs?: number;
}

export async function findProgram(context: ReadContext, name: string): Promise<string | undefined> {
  const { commands } = context.host;
  const folder = await settingOf(context, 'postgres.bins_dir');
  return commands.which(name) ?? (folder && commands.which(join(folder, name)));
}

export async function timeoutMsOf(context: ReadContext): Promise<number | undefined> {
  const seconds = Number((await settingOf(context, 'postgres.timeout')) ?? 0);
  if (!(seconds >= 0)) throw new UserError("'postgres.timeout' must be a number of seconds");
  return seconds * 1000 || undefined;
}

export async function serverOf(context: ReadContext, login: Login): Promise<Server> {
  const given = async (name: keyof Login, key: string = name) => login[name] || settingOf(context, `postgres.${key}`);
  const host = await given('host');
  return {
    psql: await findProgram(context, 'psql'),
    runas: login.runas || (!host || host.startsWith('/') ? 'postgres' : undefined),
    database: (await given('maintenance_db')) ?? 'postgres',
    env: { PGHOST: host, PGPORT: await given('port'), PGUSER: await given('user') },
    password: await given('password', 'pass'),
    timeoutMs: await timeoutMsOf(context),
  };
}

const commandOf = ({ psql = 'psql' }: Server): string[] => [psql, '-XAtqw', '--set=ON_ERROR_STOP=1'];

/** In the environment, a database's name is never taken for a connection string, and no other user sees a password. */
const optionsOf = ({ runas, database, env, timeoutMs }: Server) => ({
  user: runas,
  timeoutMs,
  cleanEnv: true,
  env: { ...env, PATH: SYSTEM_PATH, PGDATABASE: database, PGCLIENTENCODING: 'UTF8', PGCONNECT_TIMEOUT: '30' },
});

/** Runs a script for psql, which stops at the first error. */
export function script(server: Server, failure: string, text: string): Step {
  const { env, ...options } = optionsOf(server);
  const PGPASSWORD = server.password === undefined ? undefined : secret(server.password);
  return step.run(commandOf(server), { ...options, env: { ...env, PGPASSWORD }, stdin: Buffer.from(text), failure });
}

const NO_CONNECTION = 2;

export async function rowsOfScript(context: ReadContext, server: Server, stdin: string): Promise<Row[]> {
  const { commands, accounts } = context.host;
  if (!server.psql) throw new Unreachable('psql was not found. Install it, or set `postgres.bins_dir`.');
  if (server.runas && !accounts.user(server.runas)) throw new Unreachable(`User '${server.runas}' is not available`);
  const { env, ...options } = optionsOf(server);
  const result = await commands.query(commandOf(server), {
    ...options,
    env: { ...env, PGPASSWORD: server.password },
    stdin,
  });
  if (result.status === NO_CONNECTION) throw new Unreachable(complaintOf(result));
  if (result.status !== 0) throw new UserError(`The query failed: ${complaintOf(result)}`);
  if (result.truncated) throw new UserError('The answer to the query is too long');
  return parseRows(result.stdout);
}

/** Keeps functions that a database's owner has made from standing in for the system's. */
export const CATALOG_ONLY = 'SET search_path = pg_catalog;';

/** A query of the catalog. `before` may set psql's variables for it. */
export function rowsOf<Column extends string = string>(
  context: ReadContext,
  server: Server,
  query: string,
  before = '',
) {
  const text = `${CATALOG_ONLY} SET datestyle = ISO;\n${before}\n${CATALOG_ONLY} COPY (${query}) TO STDOUT CSV HEADER;`;
  return rowsOfScript(context, server, text) as Promise<Row<Column>[]>;
}

export interface Seen<Found> extends Reading<Found> {
  readonly server: Server;
}

/** What a state finds on its server. */
export async function look<Found>(
  context: ReadContext,
  args: StateLogin,
  read: (server: Server) => Promise<Found | undefined>,
): Promise<Seen<Found>> {
  const server = await serverOf(context, loginOf(args));
  return { server, ...(await reading(() => read(server))) };
}

/** As `look`, for what a database holds. `gone` is for a state that removes: with no database, nothing is left to do. */
export async function lookInside<Found>(
  context: ReadContext,
  args: StateLogin,
  read: (server: Server) => Promise<Found | undefined>,
): Promise<Seen<Found> & { readonly gone: Reading<unknown> }> {
  const seen = await look(context, args, read);
  if (seen.unmet === undefined) return { ...seen, gone: {} };
  const query = `SELECT datname FROM pg_database WHERE datname = ${literal(seen.server.database)}`;
  const { found } = await reading(() => rowsOf(context, { ...seen.server, database: 'postgres' }, query));
  return { ...seen, gone: found?.length === 0 ? {} : seen };
}
