import { dirname } from 'node:path';
import { isWithin } from '@saltern/text';
import { errorCode, UserError } from '@saltern/values';
import type { FileAttributes, FileStatus, FileWriter } from './files.ts';

import { refuseToAdopt, walk } from './paths.ts';

export interface CopyOptions {
  /** With their ACLs and extended attributes. */
  readonly keepsOwner?: boolean;
  readonly keepsTimes?: boolean;
  /** The owner of all that is made. */
  readonly owner?: Omit<FileAttributes, 'mode'>;
  /** The mode of the copy itself, though not of what it holds. */
  readonly mode?: number;
}

/** What `rename` says when a folder is at either end, and something at the other. */
const IN_THE_WAY = ['ENOTEMPTY', 'EEXIST', 'EISDIR', 'ENOTDIR'];

function copyEntry(files: FileWriter, from: string, to: string, status: FileStatus, options: CopyOptions): void {
  const { uid, gid } = options.keepsOwner ? status : (options.owner ?? {});
  // A user's setuid program must not become root's.
  const keepsIdBits = status.kind !== 'file' || (uid ?? process.geteuid?.()) === status.uid;
  const attributes = { uid, gid, mode: options.mode ?? status.mode & (keepsIdBits ? 0o7777 : 0o1777) };
  if (status.kind === 'directory') {
    if (files.linkStatus(to)?.kind !== 'directory') files.makeDirectory(to, attributes);
  } else if (status.kind === 'symlink') {
    if (!uid && !options.keepsOwner) refuseToAdopt(files, from);
    files.makeSymlink(to, files.linkTarget(from));
    files.setLinkAttributes(to, attributes);
  } else if (status.kind === 'file') {
    files.replace(to, { copyOf: from, seenAs: status, isExact: options.keepsOwner }, attributes);
    if (options.keepsTimes) files.setTimes(to, status.accessedMs, status.modifiedMs);
  } else throw new UserError(`Cannot copy ${from}, which is a ${status.kind} file`);
}

/** Copies a file, a link or a folder with its modes. Links are copied as links, and a folder joins one that exists. */
export function copyTree(files: FileWriter, from: string, to: string, options: CopyOptions = {}): void {
  const status = files.linkStatus(from);
  if (status === undefined) throw new UserError(`No such file or directory '${from}'`);
  const entries = status.kind === 'directory' ? walk(files, from) : [];
  if (status.kind === 'directory' && isWithin(files.realPath(from), files.realPath(to))) {
    throw new UserError(`Cannot copy ${from} into itself`);
  }
  copyEntry(files, from, to, status, options);
  for (const entry of entries) {
    files.beneath(to, `${to}/${entry.relativePath}`, (pinned) =>
      copyEntry(files, entry.path, pinned, entry.status, { ...options, mode: undefined }),
    );
  }
}

/** Renames over whatever is there, which is removed only once the other is in its place. */
function takePlace(files: FileWriter, from: string, to: string): void {
  try {
    files.rename(from, to);
    return;
  } catch (error) {
    if (!IN_THE_WAY.includes(errorCode(error) ?? '')) throw error;
  }
  const aside = files.temporaryPath(files.realPath(dirname(to)));
  try {
    files.rename(to, aside);
  } catch (error) {
    // An overlay, as in a container, cannot rename a folder of its lower layers.
    if (errorCode(error) !== 'EXDEV') throw error;
    files.remove(to);
  }
  try {
    files.rename(from, to);
  } catch (error) {
    if (files.linkStatus(aside)) files.rename(aside, to);
    throw error;
  }
  files.remove(aside);
}

/** As `copyTree`, but the copy replaces what is there, and appears whole or not at all. */
export function replaceByCopy(files: FileWriter, from: string, to: string, options: CopyOptions): void {
  if (![from, to].some((path) => files.linkStatus(path)?.kind === 'directory')) {
    copyTree(files, from, to, options);
    return;
  }
  const temporary = files.temporaryPath(files.realPath(dirname(to)));
  try {
    copyTree(files, from, temporary, options);
    takePlace(files, temporary, to);
  } finally {
    files.remove(temporary);
  }
}

/** Replaces what is there. Where the two lie on different file systems it copies and removes, if it may. */
export function move(files: FileWriter, from: string, to: string, mayCopy = true): void {
  try {
    takePlace(files, from, to);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV' || !mayCopy) throw error;
    replaceByCopy(files, from, to, { keepsOwner: true, keepsTimes: true });
    files.remove(from);
  }
}
