import { arg, type ReadOnlyHost, type Step, step } from '@saltern/kit';
import * as z from 'zod';
import { passwordField } from '../user/account-files.ts';
import { accountName, localArg } from '../user/names.ts';
import { nextId, pretendEntry, pretendFields, pretendMembers, pretendRemoval } from '../user/pretence.ts';
import { option, toggle } from '../user/tools.ts';

export const groupArgs = z.object({ name: accountName.describe("The group's name.") });

export const nonUniqueArg = arg.flag.default(false).describe('Allow a gid that another group has.');

export const newGroupArgs = groupArgs.extend({
  gid: arg.integer.optional().describe('The group id. A new group gets the next free one by default.'),
  system: arg.flag.default(false).describe('Give a new group a gid from the range for system groups.'),
  non_unique: nonUniqueArg,
  local: localArg,
});

type GroupInfo = Readonly<{ name: string; passwd: string; gid: number; members: readonly string[] }>;

export function groupInfo({ accounts, files }: ReadOnlyHost, name: string): GroupInfo | undefined {
  const group = accounts.group(name);
  return group && { name, passwd: passwordField(files, 'group', name), gid: group.gid, members: [...group.members] };
}

/** One member who does not exist must not keep the others out, or in. */
const tool = (program: string, options: readonly string[], group: string, pretend: Step['pretend']): Step => ({
  ...step.run([program, ...options, '--', group]),
  pretend,
  ifCommandFails: 'continue',
});

export function addGroup({ name, gid, system, non_unique }: Omit<z.output<typeof newGroupArgs>, 'local'>): Step {
  const options = [...option('-g', gid), ...toggle('-o', non_unique && gid !== undefined), ...toggle('-r', system)];
  return tool('groupadd', options, name, (host) =>
    pretendEntry(host, 'group', [name, 'x', gid ?? nextId(host, 'group', system), '']),
  );
}

export const deleteGroup = (group: string): Step =>
  tool('groupdel', [], group, (host) => pretendRemoval(host, 'group', group));

export const setGid = (group: string, gid: number, nonUnique: boolean): Step =>
  tool('groupmod', ['-g', String(gid), ...toggle('-o', nonUnique)], group, (host) =>
    pretendFields(host, 'group', group, { 2: gid }),
  );

const gpasswd = (options: readonly string[], group: string, change: (members: string[]) => readonly string[]): Step =>
  tool('gpasswd', options, group, (host) =>
    pretendMembers(host, (name, members) => (name === group ? change(members) : members)),
  );

export const setMembers = (group: string, users: readonly string[]): Step =>
  gpasswd(['-M', users.join(',')], group, () => users);

export const addMember = (group: string, user: string): Step =>
  gpasswd(['-a', user], group, (members) => [...members, user]);

export const removeMember = (group: string, user: string): Step =>
  gpasswd(['-d', user], group, (members) => members.filter((one) => one !== user));
