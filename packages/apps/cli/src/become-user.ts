import { accessSync, constants, mkdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import type { MasterSettings, MinionSettings } from '@saltern/config';
import { messageOf, repr, UserError } from '@saltern/values';
import { accountOf, behindRootsLink, handOver, idOf, MASTER_USER, ownerOf } from './hand-over.ts';
import { salternPath } from './own-command.ts';
import { refuseSharedFolders } from './shared-folders.ts';

type Settings = MasterSettings | MinionSettings;

export const foldersOf = ({ pki_dir, cachedir, sock_dir, data_dir }: Settings): string[] => [
  pki_dir,
  cachedir,
  sock_dir,
  data_dir,
];

function dropPrivileges(user: string, folders: string[], files: string[]): void {
  const account = accountOf(user);
  handOver(account, { folders, files });
  const own = [process.execPath, salternPath()];
  process.setgroups?.(account.groups);
  process.setgid?.(account.gid);
  process.setuid?.(account.uid);
  const { username, homedir } = userInfo();
  Object.assign(process.env, { HOME: homedir, USER: username, LOGNAME: username });
  // Root's working folder may be closed to the user, and then no child process would start.
  try {
    accessSync('.', constants.X_OK);
  } catch {
    process.chdir('/');
  }
  for (const path of own) accessSync(path, constants.X_OK);
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const folder of folders) accessSync(folder, constants.X_OK);
}

/**
 * Obeys the setting `user`: root gives that user its folders and `files`, and becomes the user for good. Anybody else
 * has to be that user already.
 */
export function becomeUser(settings: Settings, files: string[] = []): void {
  const { user } = settings;
  if (user === undefined || user === 'root') return;
  try {
    if (process.geteuid?.() === 0) dropPrivileges(user, foldersOf(settings), files);
    else if (userInfo().username !== user) throw new UserError('only root can become another user');
  } catch (cause) {
    throw new UserError(`Cannot run as ${repr(user)}, as the setting 'user' asks: ${messageOf(cause)}`, { cause });
  }
}

/**
 * For whatever works in the master's folders. The unit names its user in no config, as a Salt beside it would obey
 * that too, so root goes by who owns the store. As root, it would follow that user's links.
 */
export function becomeMastersUser(settings: MasterSettings, files: string[] = []): void {
  becomeUser(settings, files);
  const owner = process.geteuid?.() === 0 && ownerOf(behindRootsLink(settings.data_dir));
  if (!owner || owner !== idOf('passwd', MASTER_USER)) return;
  refuseSharedFolders(settings, owner);
  dropPrivileges(MASTER_USER, foldersOf(settings), files);
}
