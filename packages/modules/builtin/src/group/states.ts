import { defineResource, type GroupAccount, type Step } from '@saltern/kit';
import { str, UserError } from '@saltern/values';
import { findGroup } from '../user/name-service.ts';
import { accountNames, localArg, namesIfGiven, sortedNames } from '../user/names.ts';
import { failure } from '../user/tools.ts';
import * as tools from './tools.ts';

type Wanted = { gid?: number; members?: string[]; addusers: string[]; delusers: string[] };
type Drift = Partial<Wanted>;

function driftOf({ gid, members, addusers, delusers }: Wanted, group: Omit<GroupAccount, 'name'>): Drift {
  if (members !== undefined && addusers.length + delusers.length > 0) {
    throw new UserError(
      'Error: Conflicting options "members" with "addusers" and/or "delusers" can not be used together. ',
    );
  }
  if (addusers.some((user) => delusers.includes(user))) {
    throw new UserError('Error. Same user(s) can not be added and deleted simultaneously');
  }
  const drift: Drift = {};
  const toAdd = addusers.filter((user) => !group.members.includes(user));
  const toRemove = delusers.filter((user) => group.members.includes(user));
  if (gid !== undefined && gid !== group.gid) drift.gid = gid;
  if (members && sortedNames(members).join() !== sortedNames(group.members).join()) drift.members = members;
  if (toAdd.length > 0) drift.addusers = [...new Set(toAdd)];
  if (toRemove.length > 0) drift.delusers = [...new Set(toRemove)];
  return drift;
}

const repair = ({ name, non_unique }: { name: string; non_unique: boolean }, drift: Drift): Step[] => [
  ...(drift.gid === undefined ? [] : [tools.setGid(name, drift.gid, non_unique)]),
  ...(drift.members ? [tools.setMembers(name, drift.members)] : []),
  ...(drift.addusers ?? []).map((user) => tools.addMember(name, user)),
  ...(drift.delusers ?? []).map((user) => tools.removeMember(name, user)),
];

function listing(wanted: Wanted, group: GroupAccount): string {
  const lines = Object.entries(driftOf(wanted, group)).map(([key, value]) => `${key}: ${str(value)}\n`);
  return `The following group attributes are set to be changed:\n${lines.join('')}`;
}

const { name, gid, ...options } = tools.newGroupArgs.shape;

export const states = defineResource({
  noun: 'Group',
  docs: {
    present: 'Creates a group, and keeps the gid and the members that are given.',
    absent: "Removes a group. One that is a user's primary group cannot be removed.",
  },
  examples: ['deploy:\n  group.present:\n    - addusers: [kim]', 'games:\n  group.absent: []'],
  identity: { name },
  attributes: {
    gid,
    addusers: accountNames.default([]).describe('Users who must be members.'),
    delusers: accountNames.default([]).describe('Users who must not be members.'),
    members: namesIfGiven.describe('All the members, in place of `addusers` and `delusers`.'),
  },
  options,
  removalOptions: { local: localArg },
  order: { present: 'name gid system addusers delusers members' },
  from: async ({ name, gid }, { host }) => ({
    group: await findGroup(host, name),
    gidHolder: gid === undefined ? undefined : host.accounts.group(gid)?.name,
  }),
  read: (_, { group }) => group,
  matches: (wanted, group) => Object.keys(driftOf(wanted, group)).length === 0,
  create: (wanted) => [
    tools.addGroup(wanted),
    ...repair(wanted, driftOf(wanted, { gid: wanted.gid ?? 0, members: [] })),
  ],
  update: (wanted, { found }) => repair(wanted, driftOf(wanted, found)),
  remove: ({ name }) => [tools.deleteGroup(name)],
  wording: {
    kept: ({ name }) => `Group ${name} is present and up to date`,
    created: ({ name, gid, non_unique }, { gidHolder }) => ({
      would: `Group ${name} set to be added`,
      did: `New group ${name} created`,
      unmet:
        gidHolder && !non_unique
          ? `Group ${name} is not present but gid ${gid} is already taken by group ${gidHolder}`
          : undefined,
    }),
    updated: (wanted, { found }) => ({ would: listing(wanted, found), did: listing(wanted, found) }),
    removed: ({ name }) => ({ would: `Group ${name} is set for removal`, did: `Removed group ${name}` }),
    missing: () => 'Group not present',
  },
  conclude: {
    present(wanted, { host }, before, { complaints }) {
      const group = tools.groupInfo(host, wanted.name);
      if (complaints.length === 0) return { changes: before ? { Final: 'All changes applied successfully' } : group };
      if (group === undefined) return failure(`Failed to create new group ${wanted.name}`, complaints[0] as string);
      const comment = before ? `${listing(wanted, before)}Some` : `Group ${wanted.name} has been created but, some`;
      return failure(`${comment} changes could not be applied`, complaints.join('\n'), {
        Failed: driftOf(wanted, group),
      });
    },
    absent: ({ name }, _context, _before, { complaints: [complaint] }) =>
      complaint ? failure(`Failed to remove group ${name}`, complaint) : { changes: { [name]: '' } },
  },
});
