import { arg, itemsReversal, perform, type ReadContext, type Steps, step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { lookInside, rowsOf, type Server, type StateLogin, script } from './psql.ts';
import { clauses, id, literal } from './sql.ts';

export const objectTypeArg = arg
  .oneOf('table', 'sequence', 'schema', 'tablespace', 'language', 'database', 'group', 'function')
  .describe('What kind of object it is. A view is a `table`.');
export const prependArg = arg.text.default('public').describe('The schema of a table, sequence or function.');
export const grantOptionArg = arg.flag.default(false).describe('The role may grant them to others.');
export const grantArgs = {
  name: arg.text.describe('The role, or `public` for all.'),
  object_name: arg.text.describe('The object. A function has its argument types; `ALL` is every table or sequence.'),
  object_type: objectTypeArg,
  privileges: arg.strictTexts.optional().describe('Such as `SELECT`, or `ALL`. A group takes none.'),
  prepend: prependArg,
};

type ObjectType = ReturnType<typeof objectTypeArg.parse>;

export interface Target {
  readonly object_name: string;
  readonly object_type: ObjectType;
  readonly prepend: string;
}

export interface Grant extends Target {
  readonly name: string;
  readonly privileges?: readonly string[];
  readonly grant_option?: boolean;
}

/** Being in a group counts as its one privilege. */
const MEMBER = 'MEMBER';

/** The catalog, the prefix of its columns, the letter that `acldefault` takes, and the privileges. */
const KINDS = {
  table: ['pg_class', 'rel', 'r', 'SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER MAINTAIN'],
  sequence: ['pg_class', 'rel', 's', 'SELECT UPDATE USAGE'],
  schema: ['pg_namespace', 'nsp', 'n', 'USAGE CREATE'],
  tablespace: ['pg_tablespace', 'spc', 't', 'CREATE'],
  language: ['pg_language', 'lan', 'l', 'USAGE'],
  database: ['pg_database', 'dat', 'd', 'CREATE CONNECT TEMPORARY'],
  function: ['pg_proc', 'pro', 'f', 'EXECUTE'],
} as const;

interface Acl {
  /** As the server quotes it. */
  readonly object: string;
  readonly owner?: string;
  /** What `ALL` means for it on this server. */
  readonly all: readonly string[];
  readonly entries: readonly { readonly role: string; readonly privilege: string; readonly grantable: boolean }[];
}

const isEvery = ({ object_type, object_name }: Target): boolean =>
  (object_type === 'table' || object_type === 'sequence') && object_name.toUpperCase() === 'ALL';

function aclQuery(target: Target): string {
  const { object_type: type, object_name, prepend } = target;
  if (type === 'group') {
    return `SELECT quote_ident(rolname) AS object, ARRAY['${MEMBER}'] AS all, ARRAY(
      SELECT json_build_object('role', pg_get_userbyid(member), 'privilege', '${MEMBER}', 'grantable', admin_option)
      FROM pg_auth_members WHERE roleid = r.oid) AS entries FROM pg_roles r WHERE rolname = ${literal(object_name)}`;
  }
  const [catalog, prefix, letter] = KINDS[type];
  const owner = type === 'database' ? 'datdba' : `${prefix}owner`;
  const initial = `acldefault('${letter}', ${owner})`;
  let [object, where] = [`quote_ident(${prefix}name)`, `${prefix}name = ${literal(object_name)}`];
  if (type === 'function') [object, where] = ['oid::regprocedure::text', 'oid = :function'];
  if (catalog === 'pg_class') {
    object = 'oid::regclass::text';
    where = `${isEvery(target) ? 'true' : where} AND relkind IN (${type === 'table' ? "'r', 'p', 'v', 'm', 'f'" : "'S'"})
      AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ${literal(prepend)})`;
  }
  return `SELECT ${object} AS object, pg_get_userbyid(${owner}) AS owner,
    ARRAY(SELECT privilege_type FROM aclexplode(${initial})) AS all,
    ARRAY(SELECT json_build_object('role', CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END,
      'privilege', privilege_type, 'grantable', is_grantable) FROM aclexplode(coalesce(${prefix}acl, ${initial}))) AS entries
    FROM ${catalog} WHERE ${where}`;
}

/** The server reads the signature, so that it is never part of a statement. */
function findFunction({ object_name, prepend }: Target): string {
  const find = `pg_catalog.${object_name.includes('(') ? 'to_regprocedure' : 'to_regproc'}(${literal(object_name)}::pg_catalog.text)`;
  return `SET search_path = ${id(prepend)}; SELECT coalesce(${find}::pg_catalog.oid, 0) AS function \\gset`;
}

/** One for each object that is meant. */
export async function readAcls(context: ReadContext, server: Server, target: Target): Promise<Acl[]> {
  const before = target.object_type === 'function' ? findFunction(target) : '';
  const rows = await rowsOf<'acl'>(
    context,
    server,
    `SELECT row_to_json(a) AS acl FROM (${aclQuery(target)}) a`,
    before,
  );
  return rows.map(({ acl }) => JSON.parse(acl));
}

/** Only these known words go into a statement. */
function privilegesOf({ object_type, privileges = [] }: Grant): string[] {
  const words = privileges
    .flatMap((one) => one.toUpperCase().split(','))
    .map((word) => word.trim())
    .filter(Boolean);
  if (object_type === 'group') {
    if (words.length > 0) throw new UserError('The privileges option should not be set for object_type group');
    return [MEMBER];
  }
  const named = words.map((word) => word.replace(/^TEMP$/, 'TEMPORARY').replace(/^ALL PRIVILEGES$/, 'ALL'));
  const known = ['ALL', ...KINDS[object_type][3].split(' ')];
  if (named.length === 0 || !named.every((word) => known.includes(word)))
    throw new UserError(`Invalid privilege(s): ${privileges.join(',')} provided for object ${object_type}`);
  return named.includes('ALL') ? ['ALL'] : named;
}

const roleOf = ({ name }: Grant): string => (name === 'PUBLIC' ? 'public' : name);

interface Holding {
  readonly objects: readonly string[];
  /** An object of that name does not exist. */
  readonly isMissing: boolean;
  readonly hasAll: boolean;
  readonly hasAny: boolean;
  /** It has them all, and may grant them. */
  readonly grant_option: boolean;
}

/** What was granted to the role itself. What it has through a group or as a superuser does not count. */
export async function readHolding(context: ReadContext, server: Server, grant: Grant): Promise<Holding> {
  const [asked, role] = [privilegesOf(grant), roleOf(grant)];
  const acls = await readAcls(context, server, grant);
  const each = acls.flatMap(({ all, owner, entries }) =>
    (asked.includes('ALL') ? all : asked).map((privilege) => {
      const own = entries.filter((entry) => entry.role === role && entry.privilege === privilege);
      return { isHeld: own.length > 0, isGrantable: own.some(({ grantable }) => grantable || owner === role) };
    }),
  );
  const isMissing = acls.length === 0 && !isEvery(grant);
  return {
    objects: acls.map(({ object }) => object),
    isMissing,
    hasAll: !isMissing && each.every(({ isHeld }) => isHeld),
    hasAny: each.some(({ isHeld }) => isHeld),
    grant_option: each.every(({ isGrantable }) => isGrantable),
  };
}

export const isGranted = (grant: Grant, holding: Holding): boolean =>
  holding.hasAll && (!grant.grant_option || holding.grant_option);

export const noSuchObject = ({ object_type, object_name }: Target): string =>
  `The ${object_type} ${object_name} does not exist`;

/** As Salt's comments name them. */
export const shownPrivileges = (grant: Grant): string =>
  grant.object_type === 'group' ? grant.object_name : (grant.privileges ?? []).join(',');

const onSql = ({ object_type }: Target): string | false =>
  object_type !== 'group' && `ON ${object_type === 'function' ? 'ROUTINE' : object_type.toUpperCase()}`;

const optionSql = ({ object_type }: Target): string => `${object_type === 'group' ? 'ADMIN' : 'GRANT'} OPTION`;

const subjectOf = (grant: Grant, { objects }: Pick<Holding, 'objects'>): string =>
  clauses(onSql(grant) && `${privilegesOf(grant).join(', ')} ${onSql(grant)}`, objects.join(', '));

// The server only warns if the one who asks may not grant or revoke, so both look at the outcome.

export function grantSteps(server: Server, grant: Grant, holding: Pick<Holding, 'objects'>): Steps {
  const failure = `Failed to grant privilege(s): ${shownPrivileges(grant)} to ${grant.name}`;
  const option = grant.grant_option ? ` WITH ${optionSql(grant)}` : '';
  return [
    script(server, failure, `GRANT ${subjectOf(grant, holding)} TO ${id(roleOf(grant))}${option};`),
    step.verify(async (context) => !isGranted(grant, await readHolding(context, server, grant)) && failure),
  ];
}

export function revokeSteps(server: Server, grant: Grant, holding: Holding): Steps {
  const failure = `Failed to revoke privilege(s): ${shownPrivileges(grant)} from ${grant.name}`;
  return [
    script(server, failure, `REVOKE ${subjectOf(grant, holding)} FROM ${id(roleOf(grant))};`),
    step.verify(
      async (context) => (await readHolding(context, server, grant)).hasAny && `${failure}: another role granted them`,
    ),
  ];
}

/** Each privilege on each object by itself, since the role may have held some of them before. */
export const reversal = itemsReversal<Grant & StateLogin>({
  async read(grant, context) {
    const { found = [], unmet } = await lookInside(context, grant, (server) => readAcls(context, server, grant));
    if (unmet !== undefined) throw new UserError(unmet);
    const held = found.flatMap(({ object, entries }) =>
      entries
        .filter(({ role }) => role === roleOf(grant))
        .map(({ privilege, grantable }) => [
          clauses(onSql(grant) && `${privilege} ${onSql(grant)}`, object),
          grantable ? `WITH ${optionSql(grant)}` : '',
        ]),
    );
    // Of those from several grantors, the widest counts.
    return Object.fromEntries(held.sort());
  },
  async put(due, grant, context) {
    const { server } = await lookInside(context, grant, async () => undefined);
    const role = id(roleOf(grant));
    const statements = due.map(({ key, was, is }) =>
      was === undefined || (was === '' && is !== undefined)
        ? `REVOKE ${was === '' ? `${optionSql(grant)} FOR ` : ''}${key} FROM ${role};`
        : `GRANT ${key} TO ${role} ${was};`,
    );
    const failure = `Failed to put back the privileges of ${grant.name}`;
    await perform(context, [script(server, failure, ['BEGIN;', ...statements, 'COMMIT;'].join('\n'))]);
  },
});
