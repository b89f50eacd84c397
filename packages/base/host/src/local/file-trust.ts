import { lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { UserError } from '@saltern/values';
import * as paths from '../paths.ts';

/** Longer than a tick of the clock that stamps files. */
const STAMP_TICK_MS = 20;

export class PlantedLinkError extends UserError {}

const isTrusted = (uid: number): boolean => paths.isTrusted(uid, process.geteuid?.());

const isOpenToOthers = (status: Stats): boolean => paths.isOpenToOthers(status, process.geteuid?.());

/** The target of the very link that was looked at. Its folder's owner could swap it between the look and the read. */
export function targetOf(pinned: string, link: Stats, folder: Stats): string {
  if (!isOpenToOthers(folder)) return readlinkSync(pinned);
  // A swap there and back shows in the link's time, unless it falls in the same tick.
  if (Math.abs(Date.now() - link.ctimeMs) < STAMP_TICK_MS) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, STAMP_TICK_MS);
  }
  const target = readlinkSync(pinned);
  const now = lstatSync(pinned);
  if (now.ino !== link.ino || now.ctimeMs !== link.ctimeMs) throw replacedMeanwhile(pinned);
  return target;
}

export const replacedMeanwhile = (path: string): Error => new UserError(`${path} was replaced while it was in use`);

/**
 * `owner` is that of the target or, where there is none, of the folder in which it would be made. In a folder that is
 * closed to its owner, a link is one that root made and gave away, as `file.symlink` does with `user`.
 */
export function checkSymlink(path: string, link: Stats, folder: Stats, target: string, owner?: number): void {
  if (isTrusted(link.uid) || link.uid === owner || !isOpenToOthers(folder)) return;
  throw new PlantedLinkError(
    `Refusing to follow the symbolic link ${path}: it belongs to the user with id ${link.uid}, and ${target} does not`,
    { hint: 'If the link is wanted, give it to root or name its target.' },
  );
}

/** Whether the kernel lets users link only to files that they own, or may both read and write. */
function restrictsHardLinks(): boolean {
  try {
    return readFileSync('/proc/sys/fs/protected_hardlinks', 'latin1').trim() === '1';
  } catch {
    return false;
  }
}

/** Nothing tells who made a hard link, so this goes by who could have. */
export function checkHardLink(path: string, file: Stats, folderOf: () => Stats): void {
  if (file.nlink < 2 || file.isDirectory()) return;
  const folder = folderOf();
  if (!isOpenToOthers(folder) || (file.uid === folder.uid && (folder.mode & 0o022) === 0)) return;
  // Archives and git leave public files of root's with several names in users' folders, but hardly private ones.
  const isOutOfPlace = !isTrusted(folder.uid) && file.uid !== folder.uid && (file.mode & 0o006) !== 0o004;
  if (!isOutOfPlace && restrictsHardLinks()) return;
  throw new PlantedLinkError(`Refusing to use ${path}: it is a hard link that another user may have made`, {
    hint: 'If the file is wanted there, put a copy in its place.',
  });
}
