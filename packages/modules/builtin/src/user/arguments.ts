import { dirname } from 'node:path';
import { arg, copyTree, type Host, isDirectory, makeFolders, type ReadOnlyHost, type Step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { formatGecos } from './info.ts';
import { accountName, fieldArg, localArg, namesIfGiven } from './names.ts';
import { nextId, pretendEntry, pretendFields, pretendGroupsOf, pretendRemoval } from './pretence.ts';
import { option, toggle, tool } from './tools.ts';

const SKELETON = '/etc/skel';

/** Where useradd may make a mailbox, and `userdel -r` removes it. */
export const mailboxOf = (name: string): string => `/var/mail/${name}`;

export const gecosPartArg = fieldArg.refine(
  (text) => !text.includes(','),
  "must not hold ',', which separates the parts of the comment field",
);

export const userNameArg = accountName.describe("The user's name.");

/** What `useradd` is told. */
export const newUserArgs = z.object({
  name: userNameArg,
  uid: arg.integer.optional().describe('The user id. A new user gets the next free one by default.'),
  gid: accountName
    .optional()
    .describe(
      'The primary group, by name or number. When it changes, the user stays in the old one only if `groups` ' +
        'lists it.',
    ),
  groups: namesIfGiven.describe('The other groups, which must exist.'),
  home: fieldArg.optional().describe('The home folder.'),
  shell: fieldArg.optional().describe('The login shell.'),
  unique: arg.flag.default(true).describe('Refuse a uid that another user has.'),
  system: arg.flag.default(false).describe('Give a new user a uid from the range for system accounts.'),
  fullname: gecosPartArg
    .optional()
    .describe('The full name. Like the room and phone numbers, it must not hold a comma.'),
  roomnumber: gecosPartArg.optional().describe('The room number.'),
  workphone: gecosPartArg.optional().describe('The phone number at work.'),
  homephone: gecosPartArg.optional().describe('The phone number at home.'),
  other: fieldArg.optional().describe('The rest of the comment field.'),
  createhome: arg.flag
    .default(true)
    .describe(
      'Create the home folder if it is missing. That is not reported as a change, and `/nonexistent` is ' +
        'never created.',
    ),
  loginclass: arg.ignored(),
  nologinit: arg.flag.default(false).describe('Leave a new user out of the lastlog and faillog databases.'),
  usergroup: arg.flag.optional().describe('Whether the primary group bears the name of the user.'),
  local: localArg,
});

type NewUser = z.output<typeof newUserArgs>;

/** What useradd takes where it is told nothing. */
function useraddDefault({ files }: ReadOnlyHost, name: string): string | undefined {
  return new RegExp(`^${name}=(.+)$`, 'm').exec(files.read('/etc/default/useradd')?.toString() ?? '')?.[1];
}

export const newHomeOf = (host: ReadOnlyHost, { name, home }: Pick<NewUser, 'name' | 'home'>): string =>
  home || `${useraddDefault(host, 'HOME') ?? '/home'}/${name}`;

const gidOf = ({ accounts }: ReadOnlyHost, group: string): number | undefined =>
  /^\d+$/.test(group) ? Number(group) : accounts.group(group)?.gid;

function pretendUser(host: Host, user: NewUser): void {
  const { name, system } = user;
  const { files, accounts } = host;
  const uid = user.uid ?? nextId(host, 'passwd', system);
  const hasOwnGroup = user.gid === undefined && user.usergroup !== false;
  const ownGid = accounts.group(uid) ? nextId(host, 'group', system) : uid;
  const gid = hasOwnGroup ? ownGid : gidOf(host, user.gid ?? useraddDefault(host, 'GROUP') ?? '100');
  const [home, shell] = [newHomeOf(host, user), user.shell || useraddDefault(host, 'SHELL')];
  if (hasOwnGroup) pretendEntry(host, 'group', [name, 'x', ownGid, '']);
  pretendEntry(host, 'passwd', [name, 'x', uid, gid ?? '', formatGecos(user), home, shell ?? '']);
  pretendEntry(host, 'shadow', [name, '!', '', '', '', '', '', '', '']);
  pretendGroupsOf(host, name, user.groups ?? []);
  if (!user.createhome || files.linkStatus(home)) return;
  makeFolders(files, dirname(home));
  if (isDirectory(files, SKELETON)) copyTree(files, SKELETON, home, { owner: { uid, gid } });
  else files.makeDirectory(home, { uid, gid });
}

export function addUser(user: NewUser): Step {
  const ownGroup = user.usergroup === undefined ? [] : [user.usergroup ? '-U' : '-N'];
  return tool(
    [
      'useradd',
      ...option('-u', user.uid),
      ...toggle('-o', !user.unique && user.uid !== undefined),
      ...(user.gid === undefined ? ownGroup : ['-g', user.gid]),
      ...option('-G', user.groups?.join(',') || undefined),
      ...option('-d', user.home || undefined),
      ...option('-s', user.shell || undefined),
      ...option('-c', formatGecos(user) || undefined),
      user.createhome ? '-m' : '-M',
      ...toggle('-l', user.nologinit),
      ...toggle('-r', user.system),
      '--',
      user.name,
    ],
    undefined,
    (host) => pretendUser(host, user),
  );
}

function pretendOptions(host: Host, name: string, options: readonly string[]): void {
  const [uid, group, gecos, home, shell, groups] = ['-u', '-g', '-c', '-d', '-s', '-G'].map((flag) =>
    options.includes(flag) ? options[options.indexOf(flag) + 1] : undefined,
  );
  pretendFields(host, 'passwd', name, { 2: uid, 3: group && gidOf(host, group), 4: gecos, 5: home, 6: shell });
  if (groups !== undefined) pretendGroupsOf(host, name, groups.split(','));
}

export const modifyUser = (name: string, options: readonly string[]): Step =>
  tool(['usermod', ...options, '--', name], undefined, (host) => pretendOptions(host, name, options));

/** A system account's home is often `/` or /usr/sbin, which `userdel -r -f` removes whoever owns it. */
function refuseSystemHome({ accounts, files }: ReadOnlyHost, name: string): void {
  const user = accounts.user(name);
  const owner = user && files.status(user.home)?.uid;
  if (user === undefined || owner === undefined || owner === user.uid) return;
  if (/^(\/usr|\/var)?\/[^/]*$/.test(files.realPath(user.home))) {
    throw new UserError(`Refusing to remove ${user.home} along with user ${name}: it is a folder of the system`);
  }
}

/** shadow-utils follow any link on the way to a home that they make, move, hand over or remove. */
export function refusePlantedHome({ files }: ReadOnlyHost, home: string | undefined): void {
  if (home && files.isPlanted(home)) {
    throw new UserError(`Refusing to use the home ${home}: another user's symbolic link lies on the way to it`);
  }
}

export const forceArg = arg.flag.default(false).describe('Remove the user even while logged in.');

export function refuseToPurge(host: ReadOnlyHost, name: string, force: boolean): void {
  refusePlantedHome(host, host.accounts.user(name)?.home);
  if (force) refuseSystemHome(host, name);
}

function pretendDeletion(host: Host, name: string, removeFiles: boolean): void {
  const [user, group] = [host.accounts.user(name), host.accounts.group(name)];
  pretendGroupsOf(host, name, []);
  for (const database of ['passwd', 'shadow'] as const) pretendRemoval(host, database, name);
  if (group?.gid === user?.gid && group?.members.every((one) => one === name)) pretendRemoval(host, 'group', name);
  if (removeFiles && user && host.files.linkStatus(user.home)?.uid === user.uid) host.files.remove(user.home);
}

export const deleteUser = (name: string, removeFiles: boolean, force: boolean): Step =>
  tool(['userdel', ...toggle('-r', removeFiles), ...toggle('-f', force), '--', name], undefined, (host) =>
    pretendDeletion(host, name, removeFiles),
  );
