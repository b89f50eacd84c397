import { arg, argsInOrder, type Context, defineFunction, rootArg as root } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { listedNames } from './account-files.ts';
import {
  addUser,
  deleteUser,
  forceArg,
  gecosPartArg,
  modifyUser,
  newUserArgs,
  refusePlantedHome,
  refuseToPurge,
  userNameArg,
} from './arguments.ts';
import { formatGecos, GECOS_FIELDS, type Gecos, type UserInfo, userInfo } from './info.ts';
import { accountName, accountNames, fieldArg, localArg, sortedNames } from './names.ts';
import { takingRoot } from './other-root.ts';
import { succeeds, toggle } from './tools.ts';

const userArgs = z.object({ name: userNameArg });
/** A look-up takes any text, since templates ask about names that may not be there. */
const lookupArgs = z.object({ name: arg.text.describe("The user's name.") });

async function existingUser(context: Context, name: string): Promise<UserInfo> {
  const user = await userInfo(context, name);
  if (user === undefined) throw new UserError(`User '${name}' does not exist`);
  return user;
}

async function modify(context: Context, name: string, options: (user: UserInfo) => string[]): Promise<boolean> {
  return succeeds(context, modifyUser(name, options(await existingUser(context, name))));
}

const setter = (doc: string, key: string, value: z.ZodType, option: string) =>
  defineFunction({
    doc,
    args: userArgs.extend({ [key]: value }),
    run: (args, context) => modify(context, String(args.name), () => [option, String(args[key])]),
  });

const gecosSetter = (field: keyof Gecos) =>
  defineFunction({
    doc: `Sets \`${field}\` in the user's comment field.`,
    args: z.object({ name: userNameArg, [field]: (field === 'other' ? fieldArg : gecosPartArg).describe('The text.') }),
    run: (args, context) =>
      modify(context, String(args.name), (user) => ['-c', formatGecos({ [field]: args[field] }, user)]),
  });

export const functions = takingRoot({
  info: defineFunction({
    doc:
      "The user's ids, groups, home, shell and comment field; an empty mapping for an unknown user.\n\n" +
      'For a name that is not local, it fails while a directory of accounts, such as LDAP, gives no answer.',
    examples: ["salt '*' user.info kim"],
    args: lookupArgs,
    run: async ({ name }, context) => (await userInfo(context, name)) ?? {},
  }),
  getent: defineFunction({
    doc: 'The `user.info` of every user.',
    examples: ["salt '*' user.getent"],
    args: z.object({ refresh: arg.flag.default(false).describe('Makes no difference: the answer is always fresh.') }),
    async run(_, context) {
      const users: UserInfo[] = [];
      for (const name of await listedNames(context.host, 'passwd')) {
        const user = await userInfo(context, name);
        if (user) users.push(user);
      }
      return users;
    },
  }),
  list_users: defineFunction({
    doc: 'The sorted names of all users.',
    examples: ["salt '*' user.list_users"],
    run: async (_, { host }) => sortedNames(await listedNames(host, 'passwd')),
  }),
  list_groups: defineFunction({
    doc: "The sorted names of the user's groups.",
    examples: ["salt '*' user.list_groups kim"],
    args: lookupArgs,
    run: async ({ name }, context) => (await userInfo(context, name))?.groups ?? [],
  }),
  primary_group: defineFunction({
    doc: "The name of the user's primary group.",
    args: lookupArgs,
    run: async ({ name }, context) => context.host.accounts.group((await existingUser(context, name)).gid)?.name,
  }),
  add: defineFunction({
    doc: 'Creates a user, and returns whether that worked.',
    examples: ["salt '*' user.add kim shell=/bin/bash groups=adm"],
    args: argsInOrder(
      `name uid gid groups home shell unique system ${GECOS_FIELDS.join(' ')} createhome loginclass nologinit root`,
      { ...newUserArgs.shape, root },
    ),
    run(args, context) {
      refusePlantedHome(context.host, args.home);
      return succeeds(context, addUser(args));
    },
  }),
  delete: defineFunction({
    doc: 'Removes a user, and returns whether that worked.',
    examples: ['salt web1 user.delete kim remove=True'],
    args: userArgs.extend({
      remove: arg.flag.default(false).describe('Remove the home folder too.'),
      force: forceArg,
      root,
      local: localArg,
    }),
    run({ name, remove, force }, context) {
      if (remove) refuseToPurge(context.host, name, force);
      return succeeds(context, deleteUser(name, remove, force));
    },
  }),
  rename: setter('Gives a user another name.', 'new_name', accountName.describe('The new name.'), '-l'),
  chuid: setter("Sets the user's id.", 'uid', arg.integer.describe('The new id.'), '-u'),
  chgid: setter("Sets the user's primary group.", 'gid', accountName.describe('The group, by name or number.'), '-g'),
  chshell: {
    ...setter("Sets the user's login shell.", 'shell', fieldArg.describe('The path of the shell.'), '-s'),
    examples: ['salt web1 user.chshell kim /bin/bash'],
  },
  chhome: defineFunction({
    doc: "Sets the user's home folder.",
    examples: ['salt web1 user.chhome kim /srv/kim persist=True'],
    args: userArgs.extend({
      home: fieldArg.describe('The new folder.'),
      persist: arg.flag.default(false).describe('Move the old folder there.'),
    }),
    run({ name, home, persist }, context) {
      for (const path of persist ? [home, context.host.accounts.user(name)?.home] : [])
        refusePlantedHome(context.host, path);
      return modify(context, name, () => ['-d', home, ...toggle('-m', persist)]);
    },
  }),
  chgroups: defineFunction({
    doc: "Sets the user's groups besides the primary one.",
    examples: ['salt web1 user.chgroups kim adm,deploy append=True'],
    args: userArgs.extend({
      groups: accountNames.describe('The groups.'),
      append: arg.flag.default(false).describe('Keep the groups that the user has.'),
    }),
    run: ({ name, groups, append }, context) =>
      modify(context, name, () => ['-G', groups.join(','), ...toggle('-a', append)]),
  }),
  ...Object.fromEntries(GECOS_FIELDS.map((field) => [`ch${field}`, gecosSetter(field)])),
});
