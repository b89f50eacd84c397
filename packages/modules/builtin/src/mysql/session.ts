import { type Applied, type ReadContext, type Secret, type Step, secret } from '@saltern/kit';
import { errorCode, integer, messageOf, UserError, type Value } from '@saltern/values';
import type { Connection, FieldPacket, ResultSetHeader } from 'mysql2';
import { type Reading, reading, Unreachable } from '../database-servers.ts';
import { type ConnectionArgs, type Login, loginOf } from './login.ts';

const CONNECT_MS = 30_000;
/** For a wrong password, and for a wrong system user on the socket. */
const DENIALS = [1045, 1698];

export const id = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
/** For a session of `withServer`, in which a backslash means nothing. */
export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Whatever the server's own mode is. Only MariaDB reads the comment, which keeps a GRANT from making a user. */
const OWN_SESSION =
  "SET NAMES utf8mb4, sql_quote_show_create = 1, sql_mode = 'NO_BACKSLASH_ESCAPES' /*M! ',NO_AUTO_CREATE_USER' */";

export class Denied extends Unreachable {}

const errnoOf = (error: unknown): number => (error as { errno?: number }).errno ?? 0;
const inSaltsWords = (error: unknown): string =>
  `MySQL Error ${errnoOf(error) > 0 ? errnoOf(error) : 2013}: ${messageOf(error)}`;

export type Row = Record<string, Value>;

/** What one statement gave. */
export interface Outcome {
  readonly columns?: string[];
  readonly rows: Value[][];
  readonly affected: number;
}

export interface Session {
  /** A failure is a `UserError`. */
  run(sql: string): Promise<Outcome[]>;
  rows(sql: string): Promise<Row[]>;
  /** The first column, as text. */
  column(sql: string): Promise<string[]>;
}

const WHOLE_NUMBERS = /^(TINY|SHORT|LONG|LONGLONG|INT24)$/;

function sessionOf(connection: Connection, isRaw: boolean): Session {
  const typeCast = (field: { type: string; string(encoding: string): string | null }): Value => {
    const text = field.string('utf8');
    return text !== null && !isRaw && WHOLE_NUMBERS.test(field.type) ? integer(BigInt(text)) : text;
  };
  const run = (sql: string) =>
    new Promise<Outcome[]>((resolve, reject) => {
      const outcomes: Outcome[] = [];
      connection.once('error', (error) => reject(new UserError(inSaltsWords(error))));
      connection
        .query({ sql, rowsAsArray: true, typeCast })
        .on('error', (error) => reject(new UserError(inSaltsWords(error))))
        .on('fields', (fields?: FieldPacket[]) => {
          if (fields) outcomes.push({ columns: fields.map(({ name }) => name), rows: [], affected: 0 });
        })
        .on('result', (result: Value[] | ResultSetHeader) => {
          if (Array.isArray(result)) outcomes.at(-1)?.rows.push(result);
          else outcomes.push({ rows: [], affected: result.affectedRows });
        })
        .on('end', () => resolve(outcomes));
    }).finally(() => connection.removeAllListeners('error').on('error', () => {}));
  return {
    run,
    async rows(sql) {
      const [{ columns = [], rows }] = (await run(sql)) as [Outcome];
      return rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at] ?? null])));
    },
    column: async (sql) => ((await run(sql))[0] as Outcome).rows.map(([first]) => String(first)),
  };
}

async function open(context: ReadContext, login: Login, isRaw: boolean, flags: readonly string[]) {
  const { endpoint, user, password, database, tls, mayBePlain } = login;
  const { createConnection } = await import('mysql2');
  const stream = await context.host.network.connect(endpoint, CONNECT_MS).catch((error: unknown) => {
    const where =
      'path' in endpoint
        ? `2002: Can't connect to local server through socket '${endpoint.path}'`
        : `2003: Can't connect to server on '${endpoint.host}'`;
    throw new Unreachable(`MySQL Error ${where} (${errorCode(error) ?? messageOf(error)})`);
  });
  try {
    const connection = createConnection({
      ...('path' in endpoint ? { socketPath: endpoint.path } : endpoint),
      ...{ stream, user, password, database, ssl: tls, connectTimeout: CONNECT_MS, multipleStatements: isRaw },
      // No server may ask for this machine's files.
      flags: [
        '-LOCAL_FILES',
        ...['FOUND_ROWS', 'IGNORE_SPACE'].map((flag) => (flags.includes(flag) ? flag : `-${flag}`)),
        ...flags,
      ],
    });
    await new Promise((resolve, reject) => connection.on('error', reject).on('connect', resolve));
    return { connection, stream };
  } catch (error) {
    stream.destroy();
    if (mayBePlain && errorCode(error) === 'HANDSHAKE_NO_SSL_SUPPORT')
      return open(context, { ...login, tls: undefined }, isRaw, flags);
    throw new (DENIALS.includes(errnoOf(error)) ? Denied : Unreachable)(inSaltsWords(error));
  }
}

/** A session for the length of `use`. A raw one is for a user's own SQL: it has the server's mode, and gives only text. */
export async function withServer<T>(
  context: ReadContext,
  args: ConnectionArgs,
  use: (session: Session) => Promise<T>,
  isRaw = false,
): Promise<T> {
  const flags = isRaw ? (args.client_flags ?? []).map((flag) => flag.toUpperCase()) : [];
  const { connection, stream } = await open(context, await loginOf(context, args), isRaw, flags);
  try {
    const session = sessionOf(connection, isRaw);
    await session.run(isRaw ? 'SET autocommit = 1' : OWN_SESSION);
    return await use(session);
  } finally {
    await new Promise((resolve) => connection.end(resolve));
    stream.destroy();
  }
}

export const look = <Found>(
  context: ReadContext,
  args: ConnectionArgs,
  read: (session: Session) => Promise<Found | undefined>,
): Promise<Reading<Found>> => reading(() => withServer(context, args, read));

export const isMariaDb = async (session: Session): Promise<boolean> =>
  (await session.column('SELECT VERSION()')).join().includes('MariaDB');

/** Statements for one session. */
export interface SqlStep extends Step {
  readonly connection: ConnectionArgs;
  readonly statements: readonly Secret[];
  readonly failure: string;
}

export const sqlStep = (connection: ConnectionArgs, failure: string, statements: readonly string[]): SqlStep => ({
  connection,
  failure,
  statements: statements.map(secret),
});

export async function execute(session: Session, { statements, failure }: SqlStep): Promise<true> {
  for (const statement of statements) {
    await session.run(statement.reveal()).catch((error: unknown) => {
      // A syntax error quotes the rest of the statement, which may hold a password.
      throw new UserError(`${failure} (${messageOf(error).replace(/^(MySQL Error 1064: .*?) near '.*/s, '$1')})`);
    });
  }
  return true;
}

export async function applySql(step: Step | SqlStep, context: ReadContext): Promise<Applied | undefined> {
  if ('statements' in step) await withServer(context, step.connection, (session) => execute(session, step));
  return undefined;
}
