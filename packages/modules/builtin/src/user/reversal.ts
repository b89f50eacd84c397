import { type InspectContext, perform, type Reversal, type Step, type UserAccount } from '@saltern/kit';
import { addGroup, deleteGroup } from '../group/tools.ts';
import { AGE_NAMES, AGES, type ShadowEntry, setAges, setHash, shadowEntry } from '../shadow/entry.ts';
import { deleteUser, modifyUser } from './arguments.ts';
import { localGroupsOf } from './info.ts';
import { findUser } from './name-service.ts';
import { tool } from './tools.ts';

interface Standing {
  readonly user?: UserAccount;
  readonly shadow?: ShadowEntry;
  readonly groups: readonly string[];
  /** The gid of the group that bears the user's name, which the tools make and remove along with the user. */
  readonly ownGroup?: number;
}

async function read({ name }: { name: string }, { host }: InspectContext): Promise<Standing> {
  const user = await findUser(host, name);
  const shadow = user && shadowEntry(host.files, name);
  return { user, shadow, groups: localGroupsOf(host, name), ownGroup: host.accounts.group(name)?.gid };
}

function accountSteps(name: string, { user, shadow, groups }: Standing, now: Standing): Step[] {
  if (user === undefined) return now.user ? [deleteUser(name, false, false)] : [];
  const wanted = {
    '-u': user.uid,
    '-g': user.gid,
    '-c': user.gecos,
    '-d': user.home,
    '-s': user.shell,
    '-G': groups.join(),
  };
  const { uid, gid, gecos, home, shell } = now.user ?? {};
  const held = [uid, gid, gecos, home, shell, now.groups.join()];
  // usermod refuses to touch the uid or home of a user who is logged in, even to leave them as they are.
  const options = Object.entries(wanted).flatMap(([option, value], at) =>
    value === held[at] ? [] : [option, String(value)],
  );
  const sharesUid = options.includes('-u') ? ['-o'] : [];
  const account = now.user
    ? options.length > 0 && modifyUser(name, [...options, ...sharesUid])
    : tool(['useradd', '-M', '-N', ...options, ...sharesUid, '--', name]);
  if (shadow === undefined) return account ? [account] : [];
  const ages = Object.fromEntries(AGE_NAMES.map((age) => [age, shadow[AGES[age].field]]));
  const password = shadow.passwd === now.shadow?.passwd ? [] : [setHash(name, shadow.passwd)];
  return [...(account ? [account] : []), ...password, ...setAges(name, ages)];
}

/** The journal itself sees to the home folder. */
export const userReversal: Reversal<{ name: string }, unknown, Standing> = {
  read,
  async restore(args, { before }, context) {
    const { name } = args;
    const ownGroupSteps = (): Step[] => {
      const isThere = context.host.accounts.group(name) !== undefined;
      if (before.ownGroup === undefined) return isThere && !context.host.accounts.user(name) ? [deleteGroup(name)] : [];
      return isThere ? [] : [addGroup({ name, gid: before.ownGroup, system: false, non_unique: true })];
    };
    if (before.user) await perform(context, ownGroupSteps());
    await perform(context, accountSteps(name, before, await read(args, context)));
    if (!before.user) await perform(context, ownGroupSteps());
  },
};
