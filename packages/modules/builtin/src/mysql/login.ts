import { join } from 'node:path';
import { arg, type Endpoint, type ReadContext } from '@saltern/kit';
import { UserError } from '@saltern/values';
import type { SslOptions } from 'mysql2';
import { optionalText, settingOf, Unreachable } from '../database-servers.ts';
import { readOptions } from './option-file.ts';

export const connectionArgs = {
  connection_host: optionalText('The server. Else the setting `mysql.host`. `localhost` means the socket.'),
  connection_user: optionalText("The user to log in as. Else `mysql.user`, or the minion's system user."),
  connection_pass: arg.strictText.optional().describe('The password to log in with. Else `mysql.pass`.'),
  connection_port: optionalText('The port. Else `mysql.port`, or 3306.'),
  connection_db: optionalText('The database to start in. Else `mysql.db`.'),
  connection_unix_socket: optionalText("The socket. Else `mysql.unix_socket`, or the system's own."),
  connection_default_file: optionalText('An option file to take these from, in place of the `mysql.` settings.'),
  connection_default_group: optionalText('A group of the option files to read besides `client`.'),
  connection_charset: optionalText('Makes no difference: text always travels as UTF-8, which the server converts.'),
  connection_use_unicode: arg.of('boolean').optional().describe('Makes no difference, as in Salt.'),
  connection_conv: arg.ignored(),
  client_flags: arg
    .list(arg.oneOf('multi_statements', 'multi_results', 'found_rows', 'ignore_space', 'interactive', 'compress'))
    .optional()
    .describe('Flags of the protocol. Several statements are always allowed in a query.'),
};

type Setting = 'host' | 'user' | 'pass' | 'port' | 'db' | 'unix_socket' | 'default_file' | 'default_group';
export type ConnectionArgs = { readonly [Name in Setting as `connection_${Name}`]?: string } & {
  readonly client_flags?: readonly string[];
  /** Empty text in `connection_pass` would leave the password to an option file. */
  readonly sendsNoPassword?: boolean;
};

export interface Login {
  readonly endpoint: Endpoint;
  readonly user: string;
  readonly password?: string;
  readonly database?: string;
  readonly tls?: SslOptions;
  /** As in MySQL's own client, TLS is used where the server offers it. */
  readonly mayBePlain: boolean;
}

const GROUPS = ['client', 'client-server', 'client-mariadb'];
/** Of Debian, Red Hat, SUSE and MySQL's own builds. */
const SOCKETS = ['/run/mysqld/mysqld.sock', '/var/lib/mysql/mysql.sock', '/run/mysql/mysql.sock'];
const TLS_OPTIONS = ['ssl', 'ssl-mode', 'ssl-ca', 'ssl-cert', 'ssl-key', 'ssl-verify-server-cert'];

type Options = ReadonlyMap<string, string>;

function tlsOf({ host }: ReadContext, options: Options): Pick<Login, 'tls' | 'mayBePlain'> {
  const lacking = [...options.keys()].find((name) => /^(ssl|tls)-/.test(name) && !TLS_OPTIONS.includes(name));
  if (lacking) throw new UserError(`The option '${lacking}' of a MySQL option file is not supported`);
  const isOn = (name: string) => options.has(name) && !/^(0|off|false)$/i.test(options.get(name) as string);
  const [ca, cert, key] = ['ssl-ca', 'ssl-cert', 'ssl-key'].map((name) => {
    const path = options.get(name);
    const bytes = path ? host.files.read(path) : undefined;
    if (path && !bytes) throw new Unreachable(`The ${name} file ${path} does not exist`);
    return bytes;
  });
  const implied = ca ? 'VERIFY_CA' : cert || isOn('ssl') ? 'REQUIRED' : 'PREFERRED';
  const mode = isOn('ssl-verify-server-cert') ? 'VERIFY_IDENTITY' : (options.get('ssl-mode')?.toUpperCase() ?? implied);
  if (mode === 'DISABLED') return { mayBePlain: true };
  const rejectUnauthorized = mode !== 'PREFERRED' && mode !== 'REQUIRED';
  const verifyIdentity = rejectUnauthorized && mode !== 'VERIFY_CA';
  return { tls: { ca, cert, key, rejectUnauthorized, verifyIdentity }, mayBePlain: mode === 'PREFERRED' };
}

/** Arguments win over settings, and both over an option file. */
export async function loginOf(context: ReadContext, args: ConnectionArgs): Promise<Login> {
  const { files, process, accounts } = context.host;
  const given = async (name: Setting): Promise<string | undefined> =>
    (args[`connection_${name}`] ?? (args.connection_default_file ? '' : await settingOf(context, `mysql.${name}`))) ||
    undefined;
  const [file, group] = [await given('default_file'), await given('default_group')];
  const path = file?.replace(/^~(?=\/)/, process.home());
  if (path && !files.status(path)) throw new Unreachable(`The MySQL option file ${path} does not exist`);
  const usual = ['/etc/my.cnf', '/etc/mysql/my.cnf', join(process.home(), '.my.cnf')];
  const groups = group ? [...GROUPS, group.toLowerCase()] : GROUPS;
  const options: Options = new Map(
    (path ? [path] : group ? usual : []).flatMap((one) => readOptions(files, one, groups)),
  );
  const chosen = async (name: Setting, option: string = name) =>
    (await given(name)) ?? (options.get(option) || undefined);

  const account = {
    user: (await chosen('user')) ?? accounts.user(process.uid)?.name ?? 'root',
    password: args.sendsNoPassword ? undefined : await chosen('pass', 'password'),
    database: await chosen('db', 'database'),
  };
  const host = (await chosen('host')) ?? 'localhost';
  if (host === 'localhost' && options.get('protocol')?.toLowerCase() !== 'tcp') {
    const socket = (await chosen('unix_socket', 'socket')) ?? SOCKETS.find((one) => files.status(one)) ?? SOCKETS[0];
    return { ...account, endpoint: { path: socket as string }, mayBePlain: true };
  }
  const port = arg.port.safeParse(Number((await chosen('port')) ?? 0) || 3306);
  if (!port.success || !/^\d*$/.test((await chosen('port')) ?? ''))
    throw new UserError("MySQL's port must be a port number");
  return { ...account, endpoint: { host, port: port.data }, ...tlsOf(context, options) };
}
