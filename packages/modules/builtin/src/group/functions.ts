import { arg, argsInOrder, defineFunction, rootArg as root } from '@saltern/kit';
import * as z from 'zod';
import { listedNames } from '../user/account-files.ts';
import { userNameArg } from '../user/arguments.ts';
import { findGroup } from '../user/name-service.ts';
import { accountNames, localArg } from '../user/names.ts';
import { takingRoot } from '../user/other-root.ts';
import { succeeds } from '../user/tools.ts';
import * as tools from './tools.ts';

const memberArgs = tools.groupArgs.extend({ username: userNameArg });

export const functions = takingRoot({
  info: defineFunction({
    doc:
      "The group's gid and members; an empty mapping for an unknown group.\n\n" +
      'For a name that is not local, it fails while a directory of accounts, such as LDAP, gives no answer.',
    examples: ["salt '*' group.info adm"],
    args: z.object({ name: arg.text.describe("The group's name.") }),
    run: async ({ name }, { host }) => ((await findGroup(host, name)) && tools.groupInfo(host, name)) ?? {},
  }),
  getent: defineFunction({
    doc: 'The `group.info` of every group.',
    examples: ["salt '*' group.getent"],
    args: z.object({ refresh: arg.flag.default(false).describe('Makes no difference: the answer is always fresh.') }),
    run: async (_, { host }) => (await listedNames(host, 'group')).flatMap((name) => tools.groupInfo(host, name) ?? []),
  }),
  add: defineFunction({
    doc: 'Creates a group, and returns whether that worked.',
    examples: ["salt '*' group.add deploy gid=1500"],
    args: argsInOrder('name gid system root', { ...tools.newGroupArgs.shape, root }),
    run: (args, context) => succeeds(context, tools.addGroup(args)),
  }),
  delete: defineFunction({
    doc: 'Removes a group, and returns whether that worked.',
    examples: ["salt '*' group.delete deploy"],
    args: tools.groupArgs.extend({ root, local: localArg }),
    run: ({ name }, context) => succeeds(context, tools.deleteGroup(name)),
  }),
  chgid: defineFunction({
    doc: "Sets the group's id.",
    args: tools.groupArgs.extend({ gid: arg.integer.describe('The new id.'), root, non_unique: tools.nonUniqueArg }),
    run: ({ name, gid, non_unique }, context) => succeeds(context, tools.setGid(name, gid, non_unique)),
  }),
  adduser: defineFunction({
    doc: 'Makes a user a member of the group.',
    examples: ["salt '*' group.adduser adm kim"],
    args: memberArgs,
    run: ({ name, username }, context) => succeeds(context, tools.addMember(name, username)),
  }),
  deluser: defineFunction({
    doc: 'Takes a user out of the group.',
    examples: ["salt '*' group.deluser adm kim"],
    args: memberArgs,
    run: ({ name, username }, context) =>
      context.host.accounts.group(name)?.members.includes(username) === false ||
      succeeds(context, tools.removeMember(name, username)),
  }),
  members: defineFunction({
    doc: 'Sets all the members of the group.',
    examples: ["salt '*' group.members deploy kim,bob"],
    args: tools.groupArgs.extend({ members_list: accountNames.describe('The members.') }),
    run: ({ name, members_list }, context) => succeeds(context, tools.setMembers(name, members_list)),
  }),
});
