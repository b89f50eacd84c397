import { arg } from '@saltern/kit';
import * as z from 'zod';
import { defineServerFunction, done, LOGIN } from './define.ts';
import {
  dropRole,
  encryptedArg,
  groupsArg,
  type Role,
  readRoles,
  roleFlags,
  saveRole,
  validUntilArg,
} from './roles.ts';

const name = arg.text.describe('The role.');
const return_password = arg.flag.default(false).describe('Give the hash of the password too.');

const settings = {
  ...roleFlags,
  encrypted: encryptedArg,
  rolepassword: z
    .union([z.literal(false), arg.strictText])
    .optional()
    .describe("The role's password, or its hash. False removes it."),
  groups: groupsArg,
  connlimit: arg.integer.optional().describe('How many connections it may have, or -1 for any number.'),
  valid_until: validUntilArg,
};

const described = (role: Role, withPassword: boolean) => ({
  superuser: role.superuser,
  'inherits privileges': role.inherit,
  'can create roles': role.createroles,
  'can create databases': role.createdb,
  'can update system catalogs': null,
  'can login': role.login,
  replication: role.replication,
  connections: role.connlimit < 0 ? null : role.connlimit,
  'expiry time': /^\S+ [\d:]{8}/.exec(role.valid_until)?.[0] ?? null,
  'defaults variables': role.variables,
  password: withPassword ? role.password : undefined,
  groups: role.groups,
});

function saving(kind: 'user' | 'group', verb: 'create' | 'update', order: string, example: string) {
  const isNew = verb === 'create';
  return defineServerFunction({
    doc: isNew ? `Creates a ${kind}. False if it exists.` : `Changes a ${kind}. False if there is none.`,
    examples: [`salt '*' postgres.${kind}_${verb} ${example}`],
    args: { [`${kind}name`]: name, ...settings },
    order: `${kind}name user host port maintenance_db password createdb createroles ${order} groups runas`,
    async run(args, server, context) {
      const role = (args as Record<string, unknown>)[`${kind}name`] as string;
      if ((await readRoles(context, server, role)).length > 0 === isNew) return false;
      const password = args.rolepassword === false ? '' : args.rolepassword || undefined;
      const wanted = { ...args, password, login: args.login ?? (isNew ? kind === 'user' : undefined) };
      return done(context, [
        saveRole(server, isNew ? 'CREATE' : 'ALTER', role, wanted, `Failed to ${verb} ${kind} ${role}`),
      ]);
    },
  });
}

const removing = (kind: 'user' | 'group') =>
  defineServerFunction({
    doc: `Removes a ${kind}. False if there is none.`,
    args: { [`${kind}name`]: name },
    async run(args, server, context) {
      const role = args[`${kind}name`] as string;
      const exists = (await readRoles(context, server, role)).length > 0;
      return exists && done(context, [dropRole(server, role, `Failed to remove ${kind} ${role}`)]);
    },
  });

export const functions = {
  user_list: defineServerFunction({
    doc: 'The attributes of each role.',
    examples: ["salt '*' postgres.user_list"],
    args: { return_password },
    order: `${LOGIN} return_password`,
    run: async (args, server, context) =>
      Object.fromEntries(
        (await readRoles(context, server)).map((role) => [role.name, described(role, args.return_password)]),
      ),
  }),
  role_get: defineServerFunction({
    doc: 'The attributes of a role, or None.',
    examples: ['salt db1 postgres.role_get shop'],
    args: { name, return_password },
    order: `name ${LOGIN} return_password`,
    async run(args, server, context) {
      const [role] = await readRoles(context, server, args.name);
      return role ? described(role, args.return_password) : null;
    },
  }),
  user_exists: defineServerFunction({
    doc: 'Whether a role exists.',
    examples: ['salt db1 postgres.user_exists shop'],
    args: { name },
    run: async (args, server, context) => (await readRoles(context, server, args.name)).length > 0,
  }),
  user_create: saving(
    'user',
    'create',
    'inherit login connlimit encrypted superuser replication rolepassword valid_until',
    'shop groups=readers',
  ),
  user_update: saving(
    'user',
    'update',
    'encrypted superuser inherit login connlimit replication rolepassword valid_until',
    'shop connlimit=20',
  ),
  user_remove: { ...removing('user'), examples: ['salt db1 postgres.user_remove shop'] },
  group_create: saving('group', 'create', 'encrypted login inherit superuser replication rolepassword', 'readers'),
  group_update: saving(
    'group',
    'update',
    'encrypted inherit login superuser replication rolepassword',
    'readers createdb=True',
  ),
  group_remove: removing('group'),
};
