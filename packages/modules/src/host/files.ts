import * as fs from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { errorCode, UserError } from '@saltern/data';
import type { FileAttributes, FileContent, FileWriter } from '@saltern/engine';
import { copyExtendedAttributes, copyLabel } from './extended-attributes.ts';
import { eachChunk, localReader, withDescriptor } from './file-reader.ts';
import { temporaryPath } from './temporary.ts';

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants;
const OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
const KERNEL_FILE = /^\/(proc|sys)\/(?!self\/fd\/)/;

function pour(content: FileContent, descriptor: number): void {
  if (typeof content === 'string' || content instanceof Uint8Array) fs.writeFileSync(descriptor, content);
  else eachChunk(content.copyOf, (bytes) => fs.writeFileSync(descriptor, bytes));
}

/** The owner comes first, since changing it clears the setuid bit. */
function give(descriptor: number, { mode, uid, gid }: FileAttributes): void {
  const now = fs.fstatSync(descriptor);
  const changesOwner = (uid ?? now.uid) !== now.uid || (gid ?? now.gid) !== now.gid;
  if (changesOwner) fs.fchownSync(descriptor, uid ?? -1, gid ?? -1);
  if (mode !== undefined) fs.fchmodSync(descriptor, mode);
}

function writeTemporary(
  folder: string,
  content: FileContent,
  attributes: FileAttributes = {},
  suffix = '',
  successorOf?: string,
): string {
  const temporary = temporaryPath(folder, suffix);
  const descriptor = fs.openSync(temporary, 'wx', 0o600);
  try {
    pour(content, descriptor);
    give(descriptor, attributes);
    if (successorOf !== undefined) copyExtendedAttributes(successorOf, descriptor);
    fs.fsyncSync(descriptor);
    return temporary;
  } catch (error) {
    fs.unlinkSync(temporary);
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

function moveIntoPlace(temporary: string, path: string): void {
  try {
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.unlinkSync(temporary);
    throw error;
  }
}

function writeInPlace(path: string, content: FileContent, attributes: FileAttributes): void {
  withDescriptor(path, 'w', (descriptor) => {
    give(descriptor, attributes);
    pour(content, descriptor);
  });
}

function replace(path: string, content: FileContent, attributes: FileAttributes = {}): void {
  const found = localReader.linkStatus(path);
  const old = found?.kind === 'file' ? found : undefined;
  const wanted = {
    mode: attributes.mode ?? old?.mode ?? 0o666 & ~process.umask(),
    uid: attributes.uid ?? old?.uid,
    gid: attributes.gid ?? old?.gid,
  };
  const temporary = writeTemporary(dirname(path), content, wanted, '', old && path);
  if (old) copyLabel(path, temporary);
  try {
    moveIntoPlace(temporary, path);
  } catch (error) {
    // A file that is a mount point, as /etc/hosts is in a container, cannot be renamed over.
    if (errorCode(error) !== 'EBUSY') throw error;
    writeInPlace(path, content, attributes);
  }
}

function write(path: string, content: FileContent, attributes: FileAttributes = {}): void {
  const real = localReader.realPath(path);
  const kind = localReader.status(real)?.kind ?? 'file';
  if (kind === 'file' && !KERNEL_FILE.test(real)) replace(real, content, attributes);
  else writeInPlace(real, content, attributes);
}

function setAttributes(path: string, { mode, uid, gid }: FileAttributes): void {
  if (uid !== undefined || gid !== undefined) fs.chownSync(path, uid ?? -1, gid ?? -1);
  if (mode !== undefined) fs.chmodSync(path, mode);
}

function setLinkAttributes(path: string, { mode, uid, gid }: FileAttributes): void {
  if (uid !== undefined || gid !== undefined) fs.lchownSync(path, uid ?? -1, gid ?? -1);
  if (mode === undefined) return;
  const kind = localReader.linkStatus(path)?.kind;
  if (kind === 'symlink') return;
  // Linux has no lchmod. Opening a socket fails and opening a device may act, so those are changed by name.
  const opens = (kind === 'file' || kind === 'directory') && localReader.mayAccess(path, 'read');
  if (opens) withDescriptor(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, (descriptor) => fs.fchmodSync(descriptor, mode));
  else fs.chmodSync(path, mode);
}

/** Node has no openat, but a name under /proc/self/fd starts from an open folder just the same. */
function beneath<T>(root: string, path: string, change: (pinnedPath: string) => T): T {
  const inside = relative(root, path);
  if (inside === '') return change(localReader.realPath(root));
  const folders = inside.split('/').slice(0, -1);
  if (inside === '..' || folders[0] === '..') throw new UserError(`${path} lies outside ${root}`);
  const canPin = fs.existsSync('/proc/self/fd');
  const descend = (folder: string, depth: number): T =>
    withDescriptor(folder, OPEN_FOLDER, (descriptor) => {
      const pinned = canPin ? `/proc/self/fd/${descriptor}` : folder;
      const next = folders[depth];
      return next === undefined ? change(`${pinned}/${basename(path)}`) : descend(`${pinned}/${next}`, depth + 1);
    });
  try {
    return descend(localReader.realPath(root), 0);
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replace(/\/proc\/self\/fd\/\d+/g, dirname(path));
    throw error;
  }
}

function link(make: (target: string, path: string) => void, path: string, target: string): void {
  const temporary = temporaryPath(dirname(path));
  make(target, temporary);
  moveIntoPlace(temporary, path);
}

export const localFiles: FileWriter = {
  ...localReader,
  write,
  replace,
  writeTemporary,
  makeDirectory(path, attributes = {}) {
    fs.mkdirSync(path, attributes.mode === undefined ? 0o777 : 0o700);
    setLinkAttributes(path, attributes);
  },
  makeSymlink: (path, target) => link(fs.symlinkSync, path, target),
  makeHardLink(path, target) {
    const [old, wanted] = [localReader.linkStatus(path), localReader.linkStatus(target)];
    // Renaming one name of a file over another does nothing, and would leave the temporary name behind.
    if (old && old.inode === wanted?.inode && old.device === wanted.device) return;
    link(fs.linkSync, path, target);
  },
  remove(path) {
    const kind = localReader.linkStatus(path)?.kind;
    if (kind === 'directory') fs.rmSync(path, { recursive: true });
    else if (kind !== undefined) fs.unlinkSync(path);
  },
  removeDirectory: (path) => fs.rmdirSync(path),
  rename: (from, to) => fs.renameSync(from, to),
  setAttributes,
  setLinkAttributes,
  beneath,
  setTimes: (path, accessedMs, modifiedMs) => fs.utimesSync(path, accessedMs / 1000, modifiedMs / 1000),
};
