import {
  chmodSync,
  chownSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  ftruncateSync,
  futimesSync,
  lchownSync,
  linkSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  type Stats,
  symlinkSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { canPinFolders, removeTree } from '@saltern/disk';
import { UserError } from '@saltern/values';
import type { FileAttributes, FileWriter, StreamOptions } from '../files.ts';
import { holdExtendedAttributes, keepingExtendedAttributes, restoreExtendedAttributes } from './extended-attributes.ts';
import { changesOwner, moveIntoPlace, overwrite, replaceEntry, writeEntry, writeNew } from './file-contents.ts';
import { atName, atTarget, type Entry, O_PATH, unlessMissing, withLookup } from './file-lookup.ts';
import { closing, localReader, openEntry, withDescriptor } from './file-reader.ts';
import { temporaryPath } from './temporary.ts';

const { O_APPEND, O_WRONLY } = constants;

function setAttributesOf(entry: Entry, attributes: FileAttributes): void {
  const { mode, uid = -1, gid = -1 } = attributes;
  // As with most links that have just been made.
  const { status } = entry;
  if (status?.isSymbolicLink() && status.nlink === 1 && !changesOwner(status, attributes)) return;
  const set = (path: string, now: Stats, chown: typeof chownSync): void => {
    if (changesOwner(now, attributes)) chown(path, uid, gid);
    if (mode !== undefined && !now.isSymbolicLink()) chmodSync(path, mode);
  };
  // Linux has no lchmod, but the name of a descriptor leads to what is open and no further, even if that is a link.
  if (canPinFolders()) closing(openEntry(entry, O_PATH), (at) => set(`/proc/self/fd/${at}`, fstatSync(at), chownSync));
  else set(entry.pinned, lstatSync(entry.pinned), lchownSync);
}

function beneath<T>(root: string, path: string, change: (pinnedPath: string) => T): T {
  const names = relative(root, path).split('/');
  if (names[0] === '..') throw new UserError(`${path} lies outside ${root}`);
  return withLookup((lookup) => {
    const descend = (entry: Entry, name: string): Entry => (name ? lookup.look(lookup.enter(entry), name) : entry);
    return change(names.reduce(descend, lookup.find(root, true)).pinned);
  });
}

function link(make: (target: string, path: string) => void, { folder, pinned }: Entry, target: string): void {
  const temporary = temporaryPath(folder.pinned);
  make(target, temporary);
  moveIntoPlace(temporary, pinned);
}

function makeHardLink(path: string, target: string): void {
  withLookup((lookup) => {
    const [entry, wanted] = [lookup.find(path, false), lookup.find(target, false)];
    // Renaming one name of a file over another does nothing, and would leave the temporary name behind.
    if (entry.status && entry.status.ino === wanted.status?.ino && entry.status.dev === wanted.status.dev) return;
    link(linkSync, entry, wanted.pinned);
  });
}

async function replaceFromStream(path: string, parts: AsyncIterable<Uint8Array | number>, options: StreamOptions) {
  const { root, attributes, modified } = options;
  const temporary = temporaryPath(dirname(path));
  const descriptor = beneath(root, temporary, (pinned) => openSync(pinned, 'wx', 0o600));
  try {
    let size = 0;
    for await (const part of parts) {
      if (typeof part === 'number') ftruncateSync(descriptor, size + part);
      else writeAll(descriptor, part, size);
      size += typeof part === 'number' ? part : part.length;
    }
    const { uid = -1, gid = -1, mode = 0o600 } = attributes;
    if (uid >= 0 || gid >= 0) fchownSync(descriptor, uid, gid);
    fchmodSync(descriptor, mode);
    if (modified) futimesSync(descriptor, new Date(), modified);
    beneath(root, path, (pinned) => localFiles.rename(join(dirname(pinned), basename(temporary)), pinned));
  } catch (error) {
    localFiles.remove(temporary);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

function writeAll(descriptor: number, bytes: Uint8Array, offset: number): void {
  for (let at = 0; at < bytes.length; ) at += writeSync(descriptor, bytes, at, bytes.length - at, offset + at);
}

function writePart(path: string, bytes: Uint8Array, offset: number | 'end'): void {
  if (offset === 'end') withDescriptor(path, O_WRONLY | O_APPEND, (descriptor) => writeFileSync(descriptor, bytes));
  else withDescriptor(path, O_WRONLY, (descriptor) => writeAll(descriptor, bytes, offset));
}

export const localFiles: FileWriter = {
  ...localReader,
  write: (path, content, attributes = {}) => atTarget(path, (entry) => writeEntry(entry, content, attributes)),
  replace: (path, content, attributes = {}) => atName(path, (entry) => replaceEntry(entry, content, attributes)),
  overwrite: (path, content) => atTarget(path, (entry) => overwrite(entry, content, {})),
  replaceFromStream,
  writePart,
  truncate: (path, length) => withDescriptor(path, O_WRONLY, (descriptor) => ftruncateSync(descriptor, length)),
  keepingExtendedAttributes,
  holdExtendedAttributes,
  restoreExtendedAttributes,
  temporaryPath,
  writeTemporary: (folder, content, attributes = {}, suffix = '') =>
    atName(`${folder}/.`, (entry) =>
      join(folder, basename(writeNew(entry.folder.pinned, content, attributes, suffix))),
    ),
  makeDirectory(path, attributes = {}) {
    atName(path, (entry) => {
      mkdirSync(entry.pinned, attributes.mode === undefined ? 0o777 : 0o700);
      setAttributesOf(entry, attributes);
    });
  },
  makeSymlink: (path, target) => atName(path, (entry) => link(symlinkSync, entry, target)),
  makeHardLink,
  remove: (path) =>
    withLookup((lookup) => {
      const entry = unlessMissing(() => lookup.find(path, false));
      if (entry?.status) removeTree(entry.pinned);
    }),
  removeDirectory: (path) => atName(path, ({ pinned }) => rmdirSync(pinned)),
  rename: (from, to) => atName(from, (old) => atName(to, ({ pinned }) => renameSync(old.pinned, pinned))),
  setAttributes: (path, attributes) => atTarget(path, (entry) => setAttributesOf(entry, attributes)),
  setLinkAttributes: (path, attributes) => atName(path, (entry) => setAttributesOf(entry, attributes)),
  beneath,
  setTimes: (path, accessedMs, modifiedMs) =>
    atTarget(path, ({ pinned }) => lutimesSync(pinned, accessedMs / 1000, modifiedMs / 1000)),
};
