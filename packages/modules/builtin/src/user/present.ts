import { dirname } from 'node:path';
import {
  defineState,
  type Plan,
  type ReadContext,
  type ReadOnlyHost,
  refused,
  type Step,
  settled,
  step,
} from '@saltern/kit';
import { equals, type LooseRecord, str, toValue, UserError } from '@saltern/values';
import { AGE_NAMES, shadowEntry } from '../shadow/entry.ts';
import { hashKeeping } from '../shadow/hashing.ts';
import { addUser, mailboxOf, newHomeOf, refusePlantedHome } from './arguments.ts';
import {
  type Drift,
  driftOf,
  HIDDEN_HASH,
  listedGroups,
  type PresentArgs,
  passwordSteps,
  presentArgs,
  repairSteps,
  type UserFacts,
  wantedHash,
} from './drift.ts';
import { localGroupsOf, type UserInfo, userInfo } from './info.ts';
import { userReversal } from './reversal.ts';
import { failure } from './tools.ts';

/** Debian's home for accounts that are to have none. */
const NO_HOME = '/nonexistent';

function primaryGroup(
  { gid, usergroup, groups, optional_groups, name }: PresentArgs,
  { accounts }: ReadOnlyHost,
): UserFacts['primary'] {
  if (gid !== undefined) return { name: gid, gid: /^\d+$/.test(gid) ? Number(gid) : accounts.group(gid)?.gid };
  // useradd would refuse to make the user's own group a second time.
  const joinsOwnGroup =
    usergroup ?? ([groups, optional_groups].flat().includes(name) && accounts.user(name) === undefined);
  return joinsOwnGroup ? accounts.group(name) : undefined;
}

async function hashOf({ password, hash_password }: PresentArgs, host: ReadOnlyHost, current?: string) {
  if (!password) return undefined;
  if (hash_password) return hashKeeping(host.commands, password, current);
  if (/[:\n\r\0]/.test(password)) throw new UserError("'password' is no password hash: it holds ':' or a line break");
  return password;
}

async function inspect(args: PresentArgs, context: ReadContext): Promise<UserFacts> {
  const { host } = context;
  const user = await userInfo(context, args.name);
  const shadow = user && host.files.mayAccess('/etc/shadow', 'read') ? shadowEntry(host.files, args.name) : undefined;
  const exists = (group: string): boolean => host.accounts.group(group) !== undefined;
  const home = args.createhome ? args.home || user?.home : undefined;
  const isHomeNew = Boolean(args.home) && args.home !== user?.home;
  if (isHomeNew || (user && args.uid !== undefined && args.uid !== user.uid))
    refusePlantedHome(host, args.home || user?.home);
  const primary = primaryGroup(args, host);
  const gid = user?.gid ?? primary?.gid;
  return {
    user,
    shadow,
    hash: await hashOf(args, host, shadow?.passwd),
    primary,
    primaryName: gid === undefined ? undefined : host.accounts.group(gid)?.name,
    memberships: localGroupsOf(host, args.name),
    missingGroups: args.groups?.filter((group) => !exists(group)) ?? [],
    newPaths: user
      ? []
      : [...(args.createhome ? [newHomeOf(host, args)] : []), mailboxOf(args.name)].filter(
          (path) => !host.files.linkStatus(path),
        ),
    optionalGroups: args.optional_groups?.filter(exists) ?? [],
    missingHome: home && home !== NO_HOME && host.files.linkStatus(home) === undefined ? home : undefined,
  };
}

function planCreation(args: PresentArgs, facts: UserFacts): Plan<Step> {
  const { name } = args;
  const hash = wantedHash(args, facts, '!');
  const listed = listedGroups(args, facts);
  // As in Salt, a list of nothing but the primary group does not put the user among that group's members.
  const groups = listed.join() === facts.primaryName ? [] : listed;
  const steps = [
    { ...addUser({ ...args, gid: facts.primary?.name, groups }), touches: facts.newPaths },
    ...passwordSteps(args, hash === '!' ? undefined : hash),
  ];
  return { steps, would: `User ${name} set to be added`, did: `New user ${name} created` };
}

function forbiddenChanges(args: PresentArgs, user: UserInfo, drift: Drift): string[] {
  return (['uid', 'gid'] as const)
    .filter((id) => id in drift && !args[`allow_${id}_change`])
    .map(
      (id) =>
        `- Changing ${id} (${user[id]} -> ${drift[id]}) not permitted, set allow_${id}_change to True to force this ` +
        'change. Note that this will not change file ownership.',
    );
}

function planRepair(args: PresentArgs, facts: UserFacts, user: UserInfo): Plan<Step> {
  const { name } = args;
  const drift = driftOf(args, facts, user);
  const lines = Object.entries(drift).map(([key, value]) => `${key}: ${str(value)}\n`);
  const upToDate = `User ${name} is present and up to date`;
  if (lines.length === 0) return settled(upToDate);
  const forbidden = forbiddenChanges(args, user, drift);
  if (forbidden.length > 0) {
    return refused(
      `Encountered error checking for needed changes. Additional info follows:\n\n${forbidden.join('\n')}`,
    );
  }
  const [steps, home] = [repairSteps(args, facts, drift), facts.missingHome];
  const owner = { uid: args.uid ?? user.uid, gid: facts.primary?.gid ?? user.gid };
  return {
    steps: home ? [...steps, step.folder(dirname(home)), step.folder(home, owner)] : steps,
    would: `The following user attributes are set to be changed:\n${lines.join('')}`,
    // As in Salt, making a missing home folder is no change of the account.
    did: steps.length > 0 ? `Updated user ${name}` : upToDate,
  };
}

function planUser(args: PresentArgs, facts: UserFacts): Plan<Step> {
  const plan = facts.user ? planRepair(args, facts, facts.user) : planCreation(args, facts);
  if (facts.missingGroups.length === 0) return plan;
  return { ...plan, unmet: `The following group(s) are not present: ${facts.missingGroups.join(',')}` };
}

function changesSince(facts: UserFacts, after: LooseRecord): LooseRecord {
  const before: LooseRecord = { ...facts.user, ...facts.shadow };
  const changed = Object.entries(after).filter(([key, now]) => !equals(toValue(now), toValue(before[key])));
  return Object.fromEntries(changed.map(([key, now]) => [key, key === 'passwd' ? HIDDEN_HASH : now]));
}

const present = defineState({
  doc:
    'Creates a user, and keeps the ids, groups, home, shell, comment field and password that are given.\n\n' +
    "It needs shadow-utils, and does not work with BusyBox's `adduser`. A password hash reaches `chpasswd` " +
    "on standard input, never on a command line. When a tool fails, its own message is in the state's " +
    '`warnings`.\n\n' +
    'A home is not made or moved through a symbolic link that another user planted.\n\n' +
    'While a directory of accounts (LDAP, SSSD, winbind or NIS) gives no answer, a name that is not local ' +
    'is not taken for missing. The `user`, `group`, `cron` and `ssh_auth` states fail for that name. An ' +
    'answer from the cache of a running SSSD counts.',
  examples: ['kim:\n  user.present:\n    - shell: /bin/bash\n    - groups: [adm]'],
  args: presentArgs,
  inspect,
  plan: planUser,
  reversal: userReversal,
  async conclude(args, context, facts, { complaints: [complaint] }) {
    const [{ name }, { host }] = [args, context];
    const user = await userInfo(context, name);
    if (facts.user) {
      const changes = changesSince(facts, { ...user, ...shadowEntry(host.files, name) });
      return complaint ? failure(`Failed to update user ${name}: ${complaint}`, complaint, changes) : { changes };
    }
    const comment = user ? `User ${name} created but failed to set its password` : `Failed to create new user ${name}`;
    if (complaint) return failure(comment, complaint, user);
    const password = args.empty_password ? '' : facts.hash && HIDDEN_HASH;
    return { changes: { ...user, password, ...Object.fromEntries(AGE_NAMES.map((age) => [age, args[age]])) } };
  },
});

export const states = { present };
