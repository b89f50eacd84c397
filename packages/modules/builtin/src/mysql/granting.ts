import { arg, itemsReversal } from '@saltern/kit';
import { isTruthy, type Mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { type AccountName, accountSql, hostArg, readUserRow, userArg } from './accounts.ts';
import {
  ALL,
  escapedScope,
  GRANT_OPTION,
  type Privilege,
  parseGrantLine,
  parsePrivileges,
  parseScope,
  privilegesSql,
  type Scope,
  scopeSql,
} from './grant-syntax.ts';
import type { ConnectionArgs } from './login.ts';
import { applySql, isMariaDb, literal, type Row, type Session, type SqlStep, sqlStep, withServer } from './session.ts';

export const grantArgs = {
  grant: arg.strictTexts
    .transform((items) => items.join(','))
    .describe('Privileges, with commas: `select,update (title)`, or `all`.'),
  database: arg.text.describe('DATABASE.TABLE, where either may be `*`.'),
  user: userArg,
  host: hostArg,
  grant_option: arg.flag.default(false).describe('Also the privilege to grant them to others.'),
  escape: arg.flag
    .default(true)
    .describe('If False, `database` is read as in SQL: with backticks, `_` as a wildcard, or `PROCEDURE db.name`.'),
};
export const sslOptionArg = z
  .union([z.literal(false), arg.list(arg.mapping)], 'must be a list such as [{SSL: True}]')
  .default(false)
  .describe('What the account requires of a connection: a list of `SSL`, `X509`, `SUBJECT`, `ISSUER` and `CIPHER`.');

export interface Grant extends AccountName, ConnectionArgs {
  readonly grant: string;
  readonly database: string;
  readonly grant_option: boolean;
  readonly escape: boolean;
  readonly ssl_option?: false | readonly Mapping[];
  readonly revoke_first?: boolean;
}

/** By the names that MariaDB shows from 10.5 on. */
const ALIASES: Record<string, string> = {
  'REPLICATION REPLICA': 'REPLICATION SLAVE',
  'REPLICATION CLIENT': 'BINLOG MONITOR',
  'REPLICA MONITOR': 'SLAVE MONITOR',
};
const NOT_IN_ALL = [GRANT_OPTION, 'PROXY', 'USAGE'];

const keyOf = ({ name, column }: Privilege): string => `${ALIASES[name] ?? name}(${column ?? ''})`;
const scopeOf = (grant: Grant): Scope => (grant.escape ? escapedScope : parseScope)(grant.database);
const askedBy = (grant: Grant): Privilege[] => [
  ...parsePrivileges(grant.grant),
  ...(grant.grant_option ? [{ name: GRANT_OPTION }] : []),
];

interface Holding {
  /** The account's row in mysql.user. */
  readonly account: Row;
  /** A plain name also finds the grant in which its underscores are wildcards. */
  readonly grants: readonly { readonly scope: Scope; readonly privileges: readonly Privilege[] }[];
}

/** Without the hashes of passwords that MariaDB adds. */
export async function showGrants(session: Session, name: AccountName): Promise<string[]> {
  const lines = await session.column(`SHOW GRANTS FOR ${accountSql(name)}`);
  return lines.map((line) => line.replace(/ IDENTIFIED (?:BY|VIA) .*?(?= REQUIRE | WITH |$)/s, ''));
}

/** `undefined` if there is no such account. */
export async function readHolding(session: Session, grant: Grant): Promise<Holding | undefined> {
  const scope = scopeOf(grant);
  const account = await readUserRow(session, grant);
  if (account === undefined) return undefined;
  const spellings = [
    scope,
    ...(grant.escape ? [{ ...scope, database: scope.database?.replaceAll('\\_', '_') }] : []),
  ].map(scopeSql);
  const lines = (await showGrants(session, grant)).flatMap((line) => parseGrantLine(line) ?? []);
  const plain = (one: Scope) => (one.kind ? scopeSql(one).toLowerCase() : scopeSql(one));
  const grants = lines.filter((line) => spellings.includes(scopeSql(line.scope)) || plain(line.scope) === plain(scope));
  if (scope.database !== undefined || (await isMariaDb(session))) return { account, grants };
  // MySQL 8 spells out a global ALL, over two lines.
  const privileges = grants.flatMap((line) => line.privileges);
  const every = (await session.column('SHOW PRIVILEGES')).map((name) => name.toUpperCase());
  const hasAll = every.every((name) => NOT_IN_ALL.includes(name) || privileges.some((held) => held.name === name));
  return {
    account,
    grants: [
      {
        scope,
        privileges: hasAll ? [{ name: ALL }, ...privileges.filter(({ name }) => name === GRANT_OPTION)] : privileges,
      },
    ],
  };
}

/** Whether having `wider` means having `one`. */
const covers = (wider: Privilege, one: Privilege): boolean =>
  keyOf(wider) === keyOf(one) ||
  keyOf(wider) === keyOf({ name: one.name }) ||
  (wider.name === ALL && !NOT_IN_ALL.includes(one.name));

const isCovered = (one: Privilege, among: readonly Privilege[]): boolean =>
  one.name === 'USAGE' || among.some((wider) => covers(wider, one));

export function hasPrivileges(grant: Grant, { grants }: Holding): boolean {
  const held = grants.flatMap(({ privileges }) => privileges);
  return askedBy(grant).every((one) => isCovered(one, held));
}

const TLS_COLUMNS: Record<string, string> = { SUBJECT: 'x509_subject', ISSUER: 'x509_issuer', CIPHER: 'ssl_cipher' };

/** The REQUIRE clause that the account lacks, if it lacks one. A subject or an issuer includes X509, and that SSL. */
function missingRequirement({ ssl_option }: Grant, account: Row): string | undefined {
  const given = (ssl_option || [])
    .flatMap((item) => [...item])
    .map(([key, value]) => [str(key).trim().toUpperCase(), value] as const);
  const unknown = given.find(([key]) => !['SSL', 'X509', ...Object.keys(TLS_COLUMNS)].includes(key));
  if (unknown) throw new UserError(`Invalid SSL option : '${unknown[0]}'`);
  const wanted = new Map(given.flatMap(([key, value]) => (isTruthy(value) ? [[key, str(value)]] : [])));
  const values = [...wanted].filter(([key]) => key in TLS_COLUMNS);
  // SQL cannot ask for both, and to MariaDB a cipher alone asks for no certificate.
  if (wanted.has('X509') && values.length > 0 && values.every(([key]) => key === 'CIPHER'))
    throw new UserError('X509 cannot be required with CIPHER alone. Give SUBJECT or ISSUER too.');
  if (values.length > 0) {
    const isMet = values.every(([key, value]) => account[TLS_COLUMNS[key] as string] === value);
    return isMet ? undefined : values.map(([key, value]) => `${key} ${literal(value)}`).join(' AND ');
  }
  if (wanted.has('X509'))
    return account.ssl_type === 'X509' || account.x509_subject || account.x509_issuer ? undefined : 'X509';
  return wanted.has('SSL') && !account.ssl_type ? 'SSL' : undefined;
}

/** ALL stands alone in a statement. */
function revocations(grant: Grant, { grants }: Holding, choose: (held: readonly Privilege[]) => Privilege[]): string[] {
  return grants.flatMap(({ scope, privileges }) => {
    const chosen = choose(privileges.filter(({ name }) => name !== 'USAGE'));
    const option = chosen.filter(({ name }) => name === GRANT_OPTION);
    const others = chosen.filter(({ name }) => name !== GRANT_OPTION);
    return [others.some(({ name }) => name === ALL) ? [{ name: ALL }] : others, option]
      .filter((some) => some.length > 0)
      .map((some) => `REVOKE ${privilegesSql(some)} ON ${scopeSql(scope)} FROM ${accountSql(grant)}`);
  });
}

/** Nothing if the account has all that is asked for. */
export function grantStep(grant: Grant, holding: Holding): SqlStep | undefined {
  const asked = askedBy(grant);
  const requirement = missingRequirement(grant, holding.account);
  const surplus = grant.revoke_first
    ? revocations(grant, holding, (held) => held.filter((one) => !isCovered(one, asked)))
    : [];
  if (!requirement && surplus.length === 0 && hasPrivileges(grant, holding)) return undefined;
  const option = grant.grant_option ? ' WITH GRANT OPTION' : '';
  return sqlStep(
    grant,
    `Failed to execute: "GRANT ${grant.grant} ON ${grant.database} TO ${grant.user}@${grant.host}"`,
    [
      ...(requirement ? [`ALTER USER ${accountSql(grant)} REQUIRE ${requirement}`] : []),
      ...surplus,
      `GRANT ${privilegesSql(parsePrivileges(grant.grant))} ON ${scopeSql(scopeOf(grant))} TO ${accountSql(grant)}${option}`,
    ],
  );
}

/** Nothing if the account has none of them. */
export function revokeStep(grant: Grant, holding: Holding): SqlStep | undefined {
  const asked = askedBy(grant);
  const statements = revocations(grant, holding, (held) => [
    ...held.filter((one) => isCovered(one, asked)),
    ...(held.some(({ name }) => name === ALL) ? asked.filter(({ name }) => !NOT_IN_ALL.includes(name)) : []),
  ]);
  const failure = `Unable to revoke grant ${grant.grant} on ${grant.database} for ${grant.user}@${grant.host}`;
  return statements.length > 0 ? sqlStep(grant, failure, statements) : undefined;
}

export const noSuchUser = ({ user, host }: AccountName): string => `User ${user}@${host} does not exist`;

const REQUIREMENT = 'REQUIRE';

function requirementOf(account: Row): string {
  const values = Object.entries(TLS_COLUMNS).flatMap(([key, column]) =>
    account[column] ? `${key} ${literal(String(account[column]))}` : [],
  );
  return values.join(' AND ') || { ANY: 'SSL', X509: 'X509' }[String(account.ssl_type)] || 'NONE';
}

/** Each privilege by itself, since the account may have held some of them before. */
export const reversal = itemsReversal<Grant>({
  async read(grant, context) {
    const holding = await withServer(context, grant, (session) => readHolding(session, grant));
    if (holding === undefined) return {};
    const held = holding.grants.flatMap(({ scope, privileges }) =>
      privileges.flatMap((one) =>
        one.name === 'USAGE' ? [] : [[`${privilegesSql([one])} ON ${scopeSql(scope)}`, '']],
      ),
    );
    return Object.fromEntries([...held, [REQUIREMENT, requirementOf(holding.account)]]);
  },
  put(due, grant, context) {
    const account = accountSql(grant);
    const revoking = due.flatMap(({ key, was }) =>
      was === undefined && key !== REQUIREMENT ? `REVOKE ${key} FROM ${account}` : [],
    );
    const granting = due.flatMap(({ key, was }) =>
      was === undefined
        ? []
        : key === REQUIREMENT
          ? `ALTER USER ${account} REQUIRE ${was}`
          : `GRANT ${key} TO ${account}`,
    );
    return applySql(
      sqlStep(grant, `Failed to put back the grants of ${grant.user}@${grant.host}`, [...revoking, ...granting]),
      context,
    );
  },
});
