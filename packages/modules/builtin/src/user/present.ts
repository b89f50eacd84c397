import { dirname } from 'node:path';
import {
  type Applied,
  type Context,
  defineState,
  makeFolders,
  type Plan,
  type ReadOnlyHost,
  refused,
  settled,
} from '@saltern/kit';
import { equals, type LooseRecord, str, toValue, UserError } from '@saltern/values';
import { AGE_NAMES, shadowEntry } from '../shadow/entry.ts';
import { hashKeeping } from '../shadow/hashing.ts';
import { addUser, refusePlantedHome } from './arguments.ts';
import {
  type Drift,
  driftOf,
  HIDDEN_HASH,
  listedGroups,
  type PresentArgs,
  passwordCommands,
  presentArgs,
  repairCommands,
  type UserFacts,
  wantedHash,
} from './drift.ts';
import { localGroupsOf, type UserInfo, userInfo } from './info.ts';
import { type AccountCommand, failure, firstComplaint } from './tools.ts';

/** Debian's home for accounts that are to have none. */
const NO_HOME = '/nonexistent';

interface UserStep {
  readonly name: string;
  readonly commands: readonly AccountCommand[];
  /** What a new user's changes list besides `user.info`. */
  readonly created?: LooseRecord;
  readonly missingHome?: string;
  readonly changes?: undefined;
}

function primaryGroup({ gid, usergroup, groups, name }: PresentArgs, { accounts }: ReadOnlyHost): UserFacts['primary'] {
  if (gid !== undefined) return { name: gid, gid: /^\d+$/.test(gid) ? Number(gid) : accounts.group(gid)?.gid };
  // useradd would refuse to make the user's own group a second time.
  const joinsOwnGroup = usergroup ?? (groups?.includes(name) && accounts.user(name) === undefined);
  return joinsOwnGroup ? accounts.group(name) : undefined;
}

async function hashOf(
  { password, hash_password }: PresentArgs,
  host: ReadOnlyHost,
  current?: string,
): Promise<string | undefined> {
  if (!password) return undefined;
  if (hash_password) return hashKeeping(host.commands, password, current);
  if (/[:\n\r\0]/.test(password)) throw new UserError("'password' is no password hash: it holds ':' or a line break");
  return password;
}

async function inspect(args: PresentArgs, host: ReadOnlyHost): Promise<UserFacts> {
  const user = await userInfo(host, args.name);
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
    optionalGroups: args.optional_groups?.filter(exists) ?? [],
    missingHome: home && home !== NO_HOME && host.files.linkStatus(home) === undefined ? home : undefined,
  };
}

function planCreation(args: PresentArgs, facts: UserFacts): Plan<UserStep> {
  const { name } = args;
  const hash = wantedHash(args, facts, '!');
  const listed = listedGroups(args, facts);
  // As in Salt, a list of nothing but the primary group does not put the user among that group's members.
  const groups = listed.join() === facts.primaryName ? [] : listed;
  const commands = [
    addUser({ ...args, gid: facts.primary?.name, groups }),
    ...passwordCommands(args, hash === '!' ? undefined : hash),
  ];
  const password = args.empty_password ? '' : facts.hash && HIDDEN_HASH;
  const created = { password, ...Object.fromEntries(AGE_NAMES.map((age) => [age, args[age]])) };
  return {
    steps: [{ name, commands, created }],
    would: `User ${name} set to be added`,
    did: `New user ${name} created`,
  };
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

function planRepair(args: PresentArgs, facts: UserFacts, user: UserInfo): Plan<UserStep> {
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
  const commands = repairCommands(args, facts, drift);
  return {
    steps: [{ name, commands, missingHome: facts.missingHome }],
    would: `The following user attributes are set to be changed:\n${lines.join('')}`,
    // As in Salt, making a missing home folder is no change of the account.
    did: commands.length > 0 ? `Updated user ${name}` : upToDate,
  };
}

export function planUser(args: PresentArgs, facts: UserFacts): Plan<UserStep> {
  const plan = facts.user ? planRepair(args, facts, facts.user) : planCreation(args, facts);
  if (facts.missingGroups.length === 0) return plan;
  return { ...plan, unmet: `The following group(s) are not present: ${facts.missingGroups.join(',')}` };
}

async function create({ name, commands, created }: UserStep, context: Context): Promise<Applied> {
  const complaint = await firstComplaint(context, commands);
  const user = await userInfo(context.host, name);
  if (complaint === undefined) return { changes: { ...user, ...created } };
  const comment = user ? `User ${name} created but failed to set its password` : `Failed to create new user ${name}`;
  return failure(comment, complaint, user);
}

async function repair({ name, commands, missingHome }: UserStep, context: Context): Promise<Applied> {
  const { host } = context;
  const look = async (): Promise<LooseRecord> => ({
    ...(await userInfo(host, name)),
    ...shadowEntry(host.files, name),
  });
  const before = await look();
  const complaint = await firstComplaint(context, commands);
  const changed = Object.entries(await look()).filter(([key, now]) => !equals(toValue(now), toValue(before[key])));
  const changes = Object.fromEntries(changed.map(([key, now]) => [key, key === 'passwd' ? HIDDEN_HASH : now]));
  if (complaint !== undefined) return failure(`Failed to update user ${name}: ${complaint}`, complaint, changes);
  const user = host.accounts.user(name);
  if (missingHome !== undefined && user !== undefined) {
    makeFolders(host.files, dirname(missingHome));
    makeFolders(host.files, missingHome, { uid: user.uid, gid: user.gid });
  }
  return { changes };
}

export const present = defineState({
  doc: 'Creates a user, and keeps the ids, groups, home, shell, comment field and password that are given.',
  args: presentArgs,
  inspect: (args, { host }) => inspect(args, host),
  plan: planUser,
  apply: (step, context) => (step.created ? create(step, context) : repair(step, context)),
});
