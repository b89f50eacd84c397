import { spawnSync } from 'node:child_process';
import { accessSync, chmodSync, constants, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname } from 'node:path';
import type { MasterSettings, MinionSettings } from '@saltern/config';
import { messageOf, repr, UserError } from '@saltern/values';
import { salternPath } from './own-command.ts';

type Settings = MasterSettings | MinionSettings;

/** Root may have made these private, and they hold nothing but what is private itself. */
const OWN_PARENT = /\/(saltern|pki|(cache|log|run)\/salt)$/;

function outputOf(program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
  if (status !== 0) throw new UserError(error ? messageOf(error) : stderr.trim());
  return stdout.trim();
}

/** The user may own the folders around these, so no link is followed. */
function handOver(owner: string, folders: readonly string[], files: readonly string[]): void {
  for (const path of [...folders, ...files]) mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  for (const parent of [...folders, ...files].map(dirname).filter((path) => OWN_PARENT.test(path))) {
    const status = lstatSync(parent);
    if (status.isDirectory() && status.uid === 0 && !(status.mode & 0o001)) chmodSync(parent, status.mode | 0o001);
  }
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const file of files)
    if (!lstatSync(file, { throwIfNoEntry: false })) writeFileSync(file, '', { flag: 'wx', mode: 0o640 });
  outputOf('chown', '-R', '-P', '-h', '--from=0', owner, '--', ...folders, ...files);
}

function dropPrivileges(user: string, { pki_dir, cachedir, sock_dir, data_dir }: Settings, files: string[]): void {
  const [uid, gid] = ['-u', '-g'].map((which) => Number(outputOf('id', which, '--', user))) as [number, number];
  const folders = [pki_dir, cachedir, sock_dir, data_dir];
  handOver(
    `${uid}:${gid}`,
    folders,
    files.filter((file) => !file.startsWith('/dev/')),
  );
  const own = [process.execPath, salternPath(), ...folders];
  process.setgroups?.(outputOf('id', '-G', '--', user).split(' ').map(Number));
  process.setgid?.(gid);
  process.setuid?.(uid);
  const { username, homedir } = userInfo();
  Object.assign(process.env, { HOME: homedir, USER: username, LOGNAME: username });
  // Root's working folder may be closed to the user, and then no child process would start.
  try {
    accessSync('.', constants.X_OK);
  } catch {
    process.chdir('/');
  }
  for (const path of own) accessSync(path, constants.X_OK);
}

/**
 * Obeys the setting `user`: root gives that user its folders and `files`, and becomes the user for good. Anybody else
 * has to be that user already.
 */
export function becomeUser(settings: Settings, files: string[] = []): void {
  const { user } = settings;
  if (user === undefined || user === 'root') return;
  try {
    if (process.geteuid?.() === 0) dropPrivileges(user, settings, files);
    else if (userInfo().username !== user) throw new UserError('only root can become another user');
  } catch (cause) {
    throw new UserError(`Cannot run as ${repr(user)}, as the setting 'user' asks: ${messageOf(cause)}`, { cause });
  }
}
