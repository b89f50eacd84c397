import { queryOrFail, type ReadOnlyHost, type UserAccount } from '@saltern/kit';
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
  return localEntries(files, 'group').flatMap(([name = '', , , members = '']) =>
    members.split(',').includes(user) ? [name] : [],
  );
}

/** The primary group and all others, those of a directory included. */
async function groupsOf({ commands, accounts, files }: ReadOnlyHost, user: UserAccount): Promise<string[]> {
  const listed =
    accounts.filesOnly || accounts.arePretended?.()
      ? []
      : (await queryOrFail(commands, ['id', '-G', '--', user.name])).trim().split(/\s+/).map(Number);
  // Where users share a uid, `id` also lists the primary group of the first of them.
  const gids = [user.gid, ...listed.filter((gid) => gid !== accounts.user(user.uid)?.gid)];
  const names = gids.flatMap((gid) => accounts.group(gid)?.name ?? []);
  return sortedNames([...names, ...localGroupsOf({ files }, user.name)]);
}

export async function userInfo(host: ReadOnlyHost, name: string): Promise<UserInfo | undefined> {
  const user = await findUser(host, name);
  if (user === undefined) return undefined;
  const { uid, gid, home, shell, gecos } = user;
  const [groups, passwd] = [await groupsOf(host, user), passwordField(host.files, 'passwd', name)];
  return { gid, groups, home, name, passwd, shell, uid, ...parseGecos(gecos) };
}
