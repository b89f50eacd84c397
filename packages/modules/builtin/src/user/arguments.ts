import { arg, type ReadOnlyHost, type Step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { formatGecos } from './info.ts';
import { accountName, fieldArg, localArg, namesIfGiven } from './names.ts';
import { option, toggle, tool } from './tools.ts';

export const gecosPartArg = fieldArg.refine(
  (text) => !text.includes(','),
  "must not hold ',', which separates the parts of the comment field",
);

export const userNameArg = accountName.describe("The user's name.");

/** What `useradd` is told. */
export const newUserArgs = z.object({
  name: userNameArg,
  uid: arg.integer.optional().describe('The user id. A new user gets the next free one by default.'),
  gid: accountName.optional().describe('The primary group, by name or number.'),
  groups: namesIfGiven.describe('The other groups, which must exist.'),
  home: fieldArg.optional().describe('The home folder.'),
  shell: fieldArg.optional().describe('The login shell.'),
  unique: arg.flag.default(true).describe('Refuse a uid that another user has.'),
  system: arg.flag.default(false).describe('Give a new user a uid from the range for system accounts.'),
  fullname: gecosPartArg.optional().describe('The full name.'),
  roomnumber: gecosPartArg.optional().describe('The room number.'),
  workphone: gecosPartArg.optional().describe('The phone number at work.'),
  homephone: gecosPartArg.optional().describe('The phone number at home.'),
  other: fieldArg.optional().describe('The rest of the comment field.'),
  createhome: arg.flag.default(true).describe('Create the home folder if it is missing.'),
  loginclass: arg.ignored(),
  nologinit: arg.flag.default(false).describe('Leave a new user out of the lastlog and faillog databases.'),
  usergroup: arg.flag.optional().describe('Whether the primary group bears the name of the user.'),
  local: localArg,
});

export function addUser(user: z.output<typeof newUserArgs>): Step {
  const ownGroup = user.usergroup === undefined ? [] : [user.usergroup ? '-U' : '-N'];
  return tool([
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
  ]);
}

export const modifyUser = (name: string, options: readonly string[]): Step => tool(['usermod', ...options, '--', name]);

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

export const deleteUser = (name: string, removeFiles: boolean, force: boolean): Step =>
  tool(['userdel', ...toggle('-r', removeFiles), ...toggle('-f', force), '--', name]);
