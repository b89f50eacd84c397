import { arg } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { optionalText } from '../database-servers.ts';
import type { ConnectionArgs } from './login.ts';
import { isHashOf, NATIVE } from './passwords.ts';
import { isMariaDb, literal, type Row, type Session, type SqlStep, sqlStep } from './session.ts';

export const userArg = arg.text.describe('The name of the user.');
export const hostArg = arg.text
  .default('localhost')
  .describe('From where the user connects, such as `%` for anywhere.');
export const credentialArgs = {
  password: arg.strictText.optional().describe('The password.'),
  password_hash: optionalText('Its hash, if `password` is not given.'),
  allow_passwordless: arg.flag
    .default(false)
    .describe('Allow an account without a password. A password that is given is still set.'),
  unix_socket: arg.flag
    .default(false)
    .describe('The system user of that name logs in by the socket, and nobody by a password.'),
  password_column: optionalText('Makes no difference: the column is found.'),
  auth_plugin: optionalText(
    'Else a user keeps its own, and a new one gets `mysql_native_password` where the server has it.',
  ),
};

export interface Credentials {
  readonly password?: string;
  readonly password_hash?: string;
  readonly allow_passwordless?: boolean;
  readonly unix_socket?: boolean;
  readonly auth_plugin?: string;
}

export interface AccountName {
  readonly user: string;
  readonly host: string;
}

interface Account {
  readonly auth_plugin: string;
  readonly password_hash: string;
  readonly unix_socket: boolean;
  readonly allow_passwordless: boolean;
}

interface Dialect {
  readonly isMariaDb: boolean;
  /** MySQL 8.4 has it turned off. */
  readonly hasNative: boolean;
}

export const accountSql = ({ user, host }: AccountName): string => `${literal(user)}@${literal(host)}`;

/** MariaDB lists its roles in the same table. */
export async function readUserRow(session: Session, { user, host }: AccountName): Promise<Row | undefined> {
  const where = `User = ${literal(user)} AND LOWER(Host) = LOWER(${literal(host)})`;
  return (await session.rows(`SELECT * FROM mysql.user WHERE ${where}`)).find((row) => row.is_role !== 'Y');
}

export async function readAccount(session: Session, name: AccountName): Promise<Account | undefined> {
  const row = await readUserRow(session, name);
  if (row === undefined) return undefined;
  const auth_plugin = String(row.plugin || NATIVE);
  const password_hash = String(row.authentication_string || row.Password || '');
  const unix_socket = auth_plugin === 'unix_socket' || auth_plugin === 'auth_socket';
  return { auth_plugin, password_hash, unix_socket, allow_passwordless: password_hash === '' };
}

export async function readDialect(session: Session): Promise<Dialect> {
  const native = `SELECT 1 FROM information_schema.plugins WHERE plugin_name = '${NATIVE}' AND plugin_status = 'ACTIVE'`;
  return { isMariaDb: await isMariaDb(session), hasNative: (await session.column(native)).length > 0 };
}

export const isPasswordless = ({ password, password_hash }: Credentials): boolean => !password && !password_hash;

export function hasCredentials(wanted: Credentials, account: Account): boolean {
  if (account.unix_socket && wanted.auth_plugin === account.auth_plugin) return true;
  if (wanted.unix_socket || account.unix_socket) return !!wanted.unix_socket === account.unix_socket;
  if (wanted.auth_plugin && wanted.auth_plugin !== account.auth_plugin) return false;
  if (wanted.password) return isHashOf(wanted.password, account.password_hash);
  const plain = (hash: string) => (hash.startsWith('*') ? hash.toUpperCase() : hash);
  return plain(wanted.password_hash ?? '') === plain(account.password_hash);
}

function requireCredentials(wanted: Credentials): void {
  if (isPasswordless(wanted) && !wanted.allow_passwordless && !wanted.unix_socket)
    throw new UserError('Either password or password_hash must be specified, unless allow_passwordless is True');
}

const PASSWORD_PLUGINS = [NATIVE, 'caching_sha2_password', 'sha256_password', 'ed25519', 'parsec'];

function pluginFor({ auth_plugin, password, password_hash }: Credentials, dialect: Dialect, account?: Account): string {
  if (auth_plugin) return auth_plugin;
  if (!password && password_hash?.startsWith('*')) return NATIVE;
  if (!password && password_hash?.startsWith('$A$')) return 'caching_sha2_password';
  if (account && PASSWORD_PLUGINS.includes(account.auth_plugin)) return account.auth_plugin;
  return dialect.hasNative ? NATIVE : 'caching_sha2_password';
}

function statementFor(wanted: AccountName & Credentials, dialect: Dialect, account?: Account): string {
  const { password, password_hash = '', unix_socket } = wanted;
  const start = `${account ? 'ALTER' : 'CREATE'} USER ${accountSql(wanted)} IDENTIFIED`;
  if (unix_socket && wanted.host !== 'localhost')
    throw new UserError('Auth via unix_socket can be set only for host=localhost');
  if (unix_socket) return `${start} WITH ${dialect.isMariaDb ? 'unix_socket' : 'auth_socket'}`;
  const plugin = pluginFor(wanted, dialect, account);
  if (!dialect.isMariaDb) {
    const proof = password ? ` BY ${literal(password)}` : password_hash && ` AS ${literal(password_hash)}`;
    return `${start} WITH ${literal(plugin)}${proof}`;
  }
  const proof = password ? `PASSWORD(${literal(password)})` : literal(password_hash);
  // This keeps a second way in, as root has by the socket.
  if (plugin === account?.auth_plugin) return `SET PASSWORD FOR ${accountSql(wanted)} = ${proof}`;
  return plugin === NATIVE && password
    ? `${start} BY ${literal(password)}`
    : `${start} WITH ${literal(plugin)} AS ${proof}`;
}

/** Creates the account or, if one is given, changes how it logs in. */
export function saveAccount(
  wanted: AccountName & Credentials & ConnectionArgs,
  dialect: Dialect,
  account?: Account,
): SqlStep {
  requireCredentials(wanted);
  const what = account ? `${isPasswordless(wanted) ? 'clear' : 'change'} password for` : 'create';
  return sqlStep(wanted, `Failed to ${what} user ${wanted.user}@${wanted.host}`, [
    statementFor(wanted, dialect, account),
  ]);
}

export const dropAccount = (unwanted: AccountName & ConnectionArgs): SqlStep =>
  sqlStep(unwanted, `Failed to remove user ${unwanted.user}@${unwanted.host}`, [`DROP USER ${accountSql(unwanted)}`]);
