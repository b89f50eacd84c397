import { argsInOrder, defineState, type GroupAccount, type Plan, refused, type Step, settled } from '@saltern/kit';
import { str } from '@saltern/values';
import type * as z from 'zod';
import { findGroup } from '../user/name-service.ts';
import { accountNames, localArg, namesIfGiven, sortedNames } from '../user/names.ts';
import { type AccountCommand, failure, firstComplaint } from '../user/tools.ts';
import * as tools from './tools.ts';

const presentArgs = argsInOrder('name gid system addusers delusers members', {
  ...tools.newGroupArgs.shape,
  addusers: accountNames.default([]).describe('Users who must be members.'),
  delusers: accountNames.default([]).describe('Users who must not be members.'),
  members: namesIfGiven.describe('All the members, in place of `addusers` and `delusers`.'),
});

type PresentArgs = z.output<typeof presentArgs>;
type Drift = { gid?: number; members?: string[]; addusers?: string[]; delusers?: string[] };

interface GroupFacts {
  readonly group?: GroupAccount;
  /** The group that has the wanted gid now. */
  readonly gidHolder?: GroupAccount;
}

interface GroupStep extends Step {
  readonly args: PresentArgs;
  readonly commands: readonly AccountCommand[];
  /** The comment that lists what changes in a group that exists. */
  readonly listing?: string;
}

function driftOf({ gid, members, addusers, delusers }: PresentArgs, group: Omit<GroupAccount, 'name'>): Drift {
  const drift: Drift = {};
  const toAdd = addusers.filter((user) => !group.members.includes(user));
  const toRemove = delusers.filter((user) => group.members.includes(user));
  if (gid !== undefined && gid !== group.gid) drift.gid = gid;
  if (members && sortedNames(members).join() !== sortedNames(group.members).join()) drift.members = members;
  if (toAdd.length > 0) drift.addusers = [...new Set(toAdd)];
  if (toRemove.length > 0) drift.delusers = [...new Set(toRemove)];
  return drift;
}

function repairCommands({ name, non_unique }: PresentArgs, drift: Drift): AccountCommand[] {
  return [
    ...(drift.gid === undefined ? [] : [tools.setGid(name, drift.gid, non_unique)]),
    ...(drift.members ? [tools.setMembers(name, drift.members)] : []),
    ...(drift.addusers ?? []).map((user) => tools.addMember(name, user)),
    ...(drift.delusers ?? []).map((user) => tools.removeMember(name, user)),
  ];
}

function planCreation(args: PresentArgs, gidHolder: GroupAccount | undefined): Plan<GroupStep> {
  const { name, gid } = args;
  const commands = [tools.addGroup(args), ...repairCommands(args, driftOf(args, { gid: gid ?? 0, members: [] }))];
  const taken = gidHolder && `Group ${name} is not present but gid ${gid} is already taken by group ${gidHolder.name}`;
  return {
    steps: [{ args, commands }],
    would: `Group ${name} set to be added`,
    did: `New group ${name} created`,
    unmet: args.non_unique ? undefined : taken,
  };
}

function planGroup(args: PresentArgs, { group, gidHolder }: GroupFacts): Plan<GroupStep> {
  const { name, members, addusers, delusers } = args;
  if (members !== undefined && addusers.length + delusers.length > 0) {
    return refused('Error: Conflicting options "members" with "addusers" and/or "delusers" can not be used together. ');
  }
  if (addusers.some((user) => delusers.includes(user))) {
    return refused('Error. Same user(s) can not be added and deleted simultaneously');
  }
  if (group === undefined) return planCreation(args, gidHolder);
  const drift = driftOf(args, group);
  const lines = Object.entries(drift).map(([key, value]) => `${key}: ${str(value)}\n`);
  if (lines.length === 0) return settled(`Group ${name} is present and up to date`);
  const listing = `The following group attributes are set to be changed:\n${lines.join('')}`;
  return { steps: [{ args, commands: repairCommands(args, drift), listing }], would: listing, did: listing };
}

export const present = defineState({
  doc: 'Creates a group, and keeps the gid and the members that are given.',
  args: presentArgs,
  inspect: async ({ name, gid }, { host }): Promise<GroupFacts> => ({
    group: await findGroup(host, name),
    gidHolder: gid === undefined ? undefined : host.accounts.group(gid),
  }),
  plan: planGroup,
  async apply({ args, commands, listing }, context) {
    const complaints: string[] = [];
    // One member who does not exist must not keep the others out, or in.
    for (const command of commands) {
      const complaint = await firstComplaint(context, [command]);
      if (complaint !== undefined) complaints.push(complaint);
    }
    const group = tools.groupInfo(context.host, args.name);
    if (complaints.length === 0) return { changes: listing ? { Final: 'All changes applied successfully' } : group };
    if (group === undefined) return failure(`Failed to create new group ${args.name}`, complaints[0] as string);
    const comment = listing ? `${listing}Some` : `Group ${args.name} has been created but, some`;
    return failure(`${comment} changes could not be applied`, complaints.join('\n'), { Failed: driftOf(args, group) });
  },
});

export const absent = defineState({
  doc: "Removes a group. One that is a user's primary group cannot be removed.",
  args: tools.groupArgs.extend({ local: localArg }),
  inspect: ({ name }, { host }) => findGroup(host, name),
  plan({ name }, group) {
    if (group === undefined) return settled('Group not present');
    const steps = [{ name, changes: { [name]: '' }, preview: {} }];
    return { steps, would: `Group ${name} is set for removal`, did: `Removed group ${name}` };
  },
  async apply({ name }, context) {
    const complaint = await firstComplaint(context, [tools.deleteGroup(name)]);
    return complaint === undefined ? {} : failure(`Failed to remove group ${name}`, complaint);
  },
});
