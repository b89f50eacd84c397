import { arg, type ReadContext, type Step } from '@saltern/kit';
import * as z from 'zod';
import { optionalText } from '../database-servers.ts';
import { type Method, verifierOf } from './passwords.ts';
import { rowsOf, type Server, script } from './psql.ts';
import { clauses, id, literal } from './sql.ts';

/** Formulas write `enabled`, which Salt takes for True as it does any text. */
const roleFlag = (doc: string) =>
  z
    .preprocess((given) => (given === 'enabled' ? true : given), arg.flag)
    .meta({ type: 'boolean' })
    .optional()
    .describe(doc);

export const roleFlags = {
  createdb: roleFlag('May create databases.'),
  createroles: roleFlag('May create roles.'),
  superuser: roleFlag('Is a superuser.'),
  replication: roleFlag('May start replication.'),
  inherit: roleFlag('Has the privileges of its groups. A new role does.'),
  login: roleFlag('May log in. A new user may, and a new group may not.'),
};
type Flag = keyof typeof roleFlags;

const KEYWORDS: Record<Flag, string> = {
  createdb: 'CREATEDB',
  createroles: 'CREATEROLE',
  superuser: 'SUPERUSER',
  replication: 'REPLICATION',
  inherit: 'INHERIT',
  login: 'LOGIN',
};

export const groupsArg = z
  .preprocess(
    (given) => (typeof given === 'string' ? given.split(',').map((one) => one.trim()) : given),
    arg.strictTexts,
  )
  .transform((groups) => groups.filter(Boolean))
  .optional()
  .describe('Roles that it is a member of, as a list or with commas. Other memberships are left alone.');
export const validUntilArg = optionalText('When its password expires, or `infinity`.');
export const encryptedArg = z
  .union([arg.oneOf('md5', 'scram-sha-256'), arg.flag], 'must be md5 or scram-sha-256')
  .optional()
  .describe("How the password is hashed: `md5` or `scram-sha-256`. Else as the server's `password_encryption` says.");

export interface RoleSettings extends Partial<Record<Flag, boolean>> {
  /** Empty for none. */
  readonly password?: string;
  readonly encrypted?: Method | boolean;
  readonly valid_until?: string;
  readonly connlimit?: number;
  readonly groups?: readonly string[];
}

export interface Role extends Record<Flag, boolean> {
  readonly name: string;
  /** Its verifier. Only a superuser sees it; others get stars. */
  readonly password: string;
  readonly valid_until: string;
  /** Whether that is the time that was asked about. */
  readonly expiresThen: boolean;
  readonly connlimit: number;
  readonly groups: string[];
  readonly hasMembers: boolean;
  readonly variables: string;
}

const CHOOSE_TABLE = `SELECT CASE WHEN has_table_privilege('pg_authid', 'SELECT') THEN 'pg_authid' ELSE 'pg_roles' END AS roles \\gset`;

/** All roles, or the one with this name. */
export async function readRoles(context: ReadContext, server: Server, name?: string, until?: string): Promise<Role[]> {
  const expiry = "coalesce(rolvaliduntil, 'infinity')";
  const roles = `SELECT rolname AS name, rolcreatedb AS createdb, rolcreaterole AS createroles, rolsuper AS superuser,
      rolreplication AS replication, rolinherit AS inherit, rolcanlogin AS login, rolconnlimit AS connlimit,
      coalesce(rolpassword, '') AS password, ${expiry}::text AS valid_until,
      ${expiry} = ${literal(until || 'infinity')} AS "expiresThen",
      coalesce((SELECT rolconfig::text FROM pg_roles WHERE oid = r.oid), '') AS variables,
      ARRAY(SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid ORDER BY 1) AS groups,
      EXISTS(SELECT FROM pg_auth_members WHERE roleid = r.oid) AS "hasMembers"
    FROM :roles r ${name === undefined ? '' : `WHERE rolname = ${literal(name)}`}`;
  const rows = await rowsOf<'role'>(context, server, `SELECT row_to_json(r) AS role FROM (${roles}) r`, CHOOSE_TABLE);
  return rows.map(({ role }) => JSON.parse(role));
}

export const methodOf = ({ encrypted }: RoleSettings): Method | undefined =>
  typeof encrypted === 'string' ? encrypted : undefined;

/** Sets psql's variable `verifier`. */
function chooseVerifier(name: string, password: string, method: Method | undefined): string {
  // A verifier holds no character that is special to psql.
  const set = (by: Method) => `\\set verifier '${verifierOf(name, password, by)}'`;
  if (method) return set(method);
  return [
    "SELECT pg_catalog.current_setting('password_encryption') = 'scram-sha-256' AS scram \\gset",
    '\\if :scram',
    set('scram-sha-256'),
    '\\else',
    set('md5'),
    '\\endif',
  ].join('\n');
}

/** Creates or alters a role in one transaction. */
export function saveRole(
  server: Server,
  verb: 'CREATE' | 'ALTER',
  name: string,
  role: RoleSettings,
  failure: string,
): Step {
  const { password, valid_until, connlimit, groups = [] } = role;
  const options = clauses(
    ...Object.entries(KEYWORDS).map(([flag, keyword]) => {
      const isSet = role[flag as Flag];
      return isSet !== undefined && (isSet ? keyword : `NO${keyword}`);
    }),
    connlimit !== undefined && `CONNECTION LIMIT ${connlimit}`,
    valid_until && `VALID UNTIL ${literal(valid_until)}`,
    password !== undefined && `PASSWORD ${password ? ":'verifier'" : 'NULL'}`,
  );
  const lines = [
    // An error would otherwise quote the statement, with the verifier.
    password && `\\set VERBOSITY terse\n${chooseVerifier(name, password, methodOf(role))}`,
    'BEGIN;',
    (verb === 'CREATE' || options) && `${clauses(verb, 'ROLE', id(name), options)};`,
    ...groups.map((group) => `GRANT ${id(group)} TO ${id(name)};`),
    'COMMIT;',
  ];
  return script(server, failure, lines.filter(Boolean).join('\n'));
}

export const dropRole = (server: Server, name: string, failure: string): Step =>
  script(server, failure, `DROP ROLE ${id(name)};`);
