import { arg, defineResource } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import { change, nothingToRemove } from '../database-servers.ts';
import { isPasswordOf } from './passwords.ts';
import { look, STATE_LOGIN, script, stateLoginArgs } from './psql.ts';
import {
  dropRole,
  encryptedArg,
  groupsArg,
  methodOf,
  type Role,
  type RoleSettings,
  readRoles,
  roleFlags,
  saveRole,
  validUntilArg,
} from './roles.ts';
import { id } from './sql.ts';
import { removal } from './wording.ts';

const newGroups = ({ groups = [] }: RoleSettings, role: Role): string[] =>
  groups.filter((group) => !role.groups.includes(group));

function differences(wanted: RoleSettings, role: Role, names: readonly (keyof RoleSettings)[]) {
  const newValue = (name: keyof RoleSettings) => (name === 'groups' ? newGroups(wanted, role) : wanted[name]);
  return Object.fromEntries(names.map((name) => [name, newValue(name) as Loose]));
}

/** Only a superuser sees a verifier. */
const isHidden = ({ password }: Role): boolean => /^\*+$/.test(password);

/** Users and groups are both roles. They differ in whether a new one may log in. */
export function roleStates(noun: 'User' | 'Group', order: string, examples: readonly string[]) {
  const kind = noun.toLowerCase();
  return defineResource({
    noun,
    docs: {
      present:
        `Ensures that a PostgreSQL ${kind} exists, with the attributes that are given.\n\n` +
        "A password is hashed on the minion, in the way that the server's `password_encryption` names. An existing " +
        'hash of the right password is kept. Only a superuser can compare passwords, so any other login sets them ' +
        'on every run.\n\n`postgres_database.present` tells how the server is reached.',
    },
    examples,
    identity: { name: arg.text.describe(`The name of the ${kind}.`), ...stateLoginArgs },
    attributes: {
      ...roleFlags,
      password: arg.strictText.optional().describe('Its password, or the MD5 or SCRAM hash of it.'),
      valid_until: validUntilArg,
      groups: groupsArg,
    },
    options: {
      encrypted: encryptedArg,
      default_password: arg.strictText.optional().describe('A password that is set only when the role is created.'),
      refresh_password: arg.flag.default(false).describe('Set the password on every run, without comparing it.'),
    },
    order: {
      present: `name createdb createroles encrypted superuser ${order} groups ${STATE_LOGIN}`,
      absent: `name ${STATE_LOGIN}`,
    },
    confidential: ['password'],
    from: (args, context) =>
      look(context, args, async (server) => (await readRoles(context, server, args.name, args.valid_until))[0]),
    read: (_, { found }) => found,
    stated: (role) => ({ ...role, password: isHidden(role) ? undefined : role.password }),
    beyondUndo({ password }, role, isRemoval) {
      if (isHidden(role) && (isRemoval || password !== undefined)) return 'only a superuser can read the old password';
      return isRemoval && (role.hasMembers || role.variables)
        ? `the ${kind}'s members and settings are gone`
        : undefined;
    },
    takeBack: ({ name }, before, now, { server }) => [
      now.connlimit !== before.connlimit &&
        saveRole(server, 'ALTER', name, { connlimit: before.connlimit }, `Failed to update ${kind} ${name}`),
      ...now.groups
        .filter((group) => !before.groups.includes(group))
        .map((group) =>
          script(server, `Failed to take ${name} out of ${group}`, `REVOKE ${id(group)} FROM ${id(name)};`),
        ),
    ],
    matches: {
      password: (wanted, role) =>
        !wanted.refresh_password && isPasswordOf(role.name, wanted.password ?? '', role.password, methodOf(wanted)),
      valid_until: (wanted, role) => wanted.valid_until === '' || role.expiresThen,
      groups: (wanted, role) => newGroups(wanted, role).length === 0,
    },
    create(wanted, { server }) {
      const role = {
        ...wanted,
        login: wanted.login ?? noun === 'User',
        password: wanted.password ?? wanted.default_password,
      };
      return [saveRole(server, 'CREATE', wanted.name, role, `Failed to create ${kind} ${wanted.name}`)];
    },
    update(wanted, { found, differing }, { server }) {
      const role = { ...differences(wanted, found, differing), encrypted: wanted.encrypted };
      return [saveRole(server, 'ALTER', wanted.name, role, `Failed to update ${kind} ${wanted.name}`)];
    },
    remove: ({ name }, _, { server }) => [dropRole(server, name, `${noun} ${name} failed to be removed`)],
    wording: {
      created: ({ name }, seen) =>
        change(
          `${noun} ${name} is set to be created`,
          `The ${kind} ${name} has been created`,
          { [name]: 'Present' },
          seen,
        ),
      updated: (wanted, { found, differing }) => ({
        would: `${noun} ${wanted.name} is set to be updated`,
        did: `The ${kind} ${wanted.name} has been updated`,
        changes: {
          [wanted.name]: {
            ...differences(wanted, found, differing),
            password: differing.includes('password') || undefined,
          },
        },
      }),
      removed: ({ name }) => removal(noun, name),
      missing: ({ name }, seen) => nothingToRemove(`${noun} ${name} is not present, so it cannot be removed`, seen),
    },
  });
}
