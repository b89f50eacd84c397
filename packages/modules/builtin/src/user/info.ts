import {
  defineFact,
  queryOrFail,
  type ReadContext,
  type ReadOnlyHost,
  type UserAccount,
  wordsByLine,
} from '@saltern/kit';
import { localEntries, passwordField } from './account-files.ts';
import { findUser } from './name-service.ts';
import { sortedNames } from './names.ts';

export const GECOS_FIELDS = ['fullname', 'roomnumber', 'workphone', 'homephone', 'other'] as const;

export type Gecos = Record<(typeof GECOS_FIELDS)[number], string>;

export type UserInfo = Gecos & Omit<UserAccount, 'gecos'> & Readonly<{ passwd: string; groups: readonly string[] }>;

function parseGecos(gecos: string): Gecos {
  const [fullname = '', roomnumber = '', workphone = '', homephone = '', ...other] = gecos.split(',');
  return { fullname, roomnumber, workphone, homephone, other: other.join(',') };
}

/** The comment field with the `wanted` parts laid over the `current` ones. */
export function formatGecos(wanted: Partial<Gecos>, current?: Gecos): string {
  const fields = GECOS_FIELDS.map((field) => wanted[field] ?? current?.[field] ?? '');
  return fields.slice(0, fields.findLastIndex((field) => field !== '') + 1).join(',');
}

/** The groups in /etc/group that list the user as a member. */
export function localGroupsOf({ files }: Pick<ReadOnlyHost, 'files'>, user: string): string[] {
  return localEntries(files, 'group', user).flatMap(([name = '', , , members = '']) =>
    members.split(',').includes(user) ? [name] : [],
  );
}

const groupIds = defineFact({
  keyOf: ({ module, name }) => (module === 'user' && /^\w[\w.-]*$/.test(name) ? name : undefined),
  read: async ({ host }, name: string) =>
    (await queryOrFail(host.commands, ['id', '-G', '--', name])).trim().split(/\s+/).map(Number),
  async readMany({ host }, names) {
    const rows = wordsByLine(await queryOrFail(host.commands, ['getent', 'initgroups', ...names]));
    return new Map(rows.map(([name = '', ...gids]) => [name, gids.map(Number)]));
  },
});

/** The primary group and all others, those of a directory included. */
async function groupsOf(context: ReadContext, user: UserAccount): Promise<string[]> {
  const { accounts, files } = context.host;
  const listed = accounts.filesOnly || accounts.arePretended?.() ? [] : await groupIds(context, user.name);
  // Where users share a uid, `id` also lists the primary group of the first of them.
  const gids = [user.gid, ...listed.filter((gid) => gid !== accounts.user(user.uid)?.gid)];
  const names = gids.flatMap((gid) => accounts.group(gid)?.name ?? []);
  return sortedNames([...names, ...localGroupsOf({ files }, user.name)]);
}

export async function userInfo(context: ReadContext, name: string): Promise<UserInfo | undefined> {
  const { host } = context;
  const user = await findUser(host, name);
  if (user === undefined) return undefined;
  const { uid, gid, home, shell, gecos } = user;
  const [groups, passwd] = [await groupsOf(context, user), passwordField(host.files, 'passwd', name)];
  return { gid, groups, home, name, passwd, shell, uid, ...parseGecos(gecos) };
}
