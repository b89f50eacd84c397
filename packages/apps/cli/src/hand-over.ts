import { spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isWithin } from '@saltern/text';
import { messageOf, UserError, unlessThrown } from '@saltern/values';

interface Account {
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

/** The master's own user, and the group that it shares with the API's. */
export const MASTER_USER = 'saltern';

/** Root may have made these private, and they hold nothing but what is private itself. */
const OWN_PARENT = /\/(saltern|pki|(cache|log|run)\/salt)$/;

export function outputOf(program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
  if (status !== 0) throw new UserError(error ? messageOf(error) : stderr.trim());
  return stdout.trim();
}

/** Its number, if the system knows it. */
export function idOf(kind: 'passwd' | 'group', name: string): number | undefined {
  return unlessThrown(() => Number(outputOf('getent', kind, name).split(':')[2]));
}

/** `id -G` gives the user's own group first. */
export function accountOf(user: string): Account {
  const groups = outputOf('id', '-G', '--', user).split(' ').map(Number);
  return { uid: Number(outputOf('id', '-u', '--', user)), gid: groups[0] as number, groups };
}

export const ownerOf = (path: string): number | undefined => lstatSync(path, { throwIfNoEntry: false })?.uid;

/** Where a folder is that root has moved to another disk, and left a link to. */
export function behindRootsLink(folder: string): string {
  const status = lstatSync(folder, { throwIfNoEntry: false });
  return status?.isSymbolicLink() && status.uid === 0 ? resolve(dirname(folder), readlinkSync(folder)) : folder;
}

function refuseUsersLinks(folder: string): void {
  const status = lstatSync(folder, { throwIfNoEntry: false });
  if (status?.isSymbolicLink() && status.uid !== 0) throw new UserError(`${folder} is a link that root has not made`);
  if (folder !== dirname(folder)) refuseUsersLinks(dirname(folder));
}

/** All that lies below a path is given away, so a slip in the config must not name /tmp or /var/log. */
function refuseOthersFolders(folders: readonly string[], files: readonly string[]): void {
  const statusOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });
  const shared = folders.find((folder) => (statusOf(folder)?.mode ?? 0) & 0o1000);
  if (shared) throw new UserError(`${shared} is a folder for all users, and cannot be given to one`);
  const folder = files.find((file) => statusOf(file)?.isDirectory());
  if (folder) throw new UserError(`${folder} is a folder, where the config must name a file`);
}

/** Without this, a user can put a hard link to any file of root's into their folder. */
function areHardLinksGuarded(): boolean {
  try {
    return readFileSync('/proc/sys/fs/protected_hardlinks', 'utf8').trim() === '1';
  } catch {
    return false;
  }
}

/**
 * Makes these, and gives the user what `formerOwners` have of them. Their parents stay root's. What lies within one of
 * the folders is left for the user to make, since root would follow the user's links on the way.
 */
export function handOver(
  { uid, gid }: Account,
  given: { readonly folders: readonly string[]; readonly files: readonly string[] },
  formerOwners: readonly number[] = [0],
): void {
  const isOutermost = (path: string): boolean =>
    !given.folders.some((other) => other !== path && isWithin(other, path));
  const folders = given.folders.filter(isOutermost).map(behindRootsLink);
  const files = given.files.filter((file) => isOutermost(file) && !isWithin('/dev', file));
  const paths = [...folders, ...files];
  refuseOthersFolders(folders, files);
  for (const parent of new Set([...given.folders.filter(isOutermost), ...paths].map(dirname))) {
    refuseUsersLinks(parent);
    mkdirSync(parent, { recursive: true, mode: 0o755 });
    const status = lstatSync(parent);
    const isClosed = status.isDirectory() && status.uid === 0 && !(status.mode & 0o001);
    if (isClosed && OWN_PARENT.test(parent)) chmodSync(parent, status.mode | 0o001);
  }
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const file of files) if (ownerOf(file) === undefined) writeFileSync(file, '', { flag: 'wx', mode: 0o640 });
  for (const former of new Set(formerOwners)) {
    const safe = former !== 0 || areHardLinksGuarded() ? paths : paths.filter((path) => ownerOf(path) === 0);
    if (former !== uid && safe.length > 0)
      outputOf('chown', '-R', '-P', '-h', `--from=${former}`, `${uid}:${gid}`, '--', ...safe);
  }
}
