import * as fs from 'node:fs';
import { basename, join, relative } from 'node:path';
import { canPinFolders, removeTree } from '@saltern/disk';
import { UserError } from '@saltern/values';
import type { FileAttributes, FileWriter } from '../files.ts';
import { changesOwner, moveIntoPlace, overwrite, replaceEntry, writeEntry, writeNew } from './file-contents.ts';
import { atName, atTarget, type Entry, O_PATH, unlessMissing, withLookup } from './file-lookup.ts';
import { closing, localReader, openEntry } from './file-reader.ts';
import { temporaryPath } from './temporary.ts';

function setAttributesOf(entry: Entry, attributes: FileAttributes): void {
  const { mode, uid = -1, gid = -1 } = attributes;
  const set = (path: string, now: fs.Stats, chown: typeof fs.chownSync): void => {
    if (changesOwner(now, attributes)) chown(path, uid, gid);
    if (mode !== undefined && !now.isSymbolicLink()) fs.chmodSync(path, mode);
  };
  // Linux has no lchmod, but the name of a descriptor leads to what is open and no further, even if that is a link.
  if (canPinFolders())
    closing(openEntry(entry, O_PATH), (at) => set(`/proc/self/fd/${at}`, fs.fstatSync(at), fs.chownSync));
  else set(entry.pinned, fs.lstatSync(entry.pinned), fs.lchownSync);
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
    link(fs.linkSync, entry, wanted.pinned);
  });
}

export const localFiles: FileWriter = {
  ...localReader,
  write: (path, content, attributes = {}) => atTarget(path, (entry) => writeEntry(entry, content, attributes)),
  replace: (path, content, attributes = {}) => atName(path, (entry) => replaceEntry(entry, content, attributes)),
  overwrite: (path, content) => atTarget(path, (entry) => overwrite(entry, content, {})),
  writeTemporary: (folder, content, attributes = {}, suffix = '') =>
    atName(`${folder}/.`, (entry) =>
      join(folder, basename(writeNew(entry.folder.pinned, content, attributes, suffix))),
    ),
  makeDirectory(path, attributes = {}) {
    atName(path, (entry) => {
      fs.mkdirSync(entry.pinned, attributes.mode === undefined ? 0o777 : 0o700);
      setAttributesOf(entry, attributes);
    });
  },
  makeSymlink: (path, target) => atName(path, (entry) => link(fs.symlinkSync, entry, target)),
  makeHardLink,
  remove: (path) =>
    withLookup((lookup) => {
      const entry = unlessMissing(() => lookup.find(path, false));
      if (entry?.status) removeTree(entry.pinned);
    }),
  removeDirectory: (path) => atName(path, ({ pinned }) => fs.rmdirSync(pinned)),
  rename: (from, to) => atName(from, (old) => atName(to, ({ pinned }) => fs.renameSync(old.pinned, pinned))),
  setAttributes: (path, attributes) => atTarget(path, (entry) => setAttributesOf(entry, attributes)),
  setLinkAttributes: (path, attributes) => atName(path, (entry) => setAttributesOf(entry, attributes)),
  beneath,
  setTimes: (path, accessedMs, modifiedMs) =>
    atTarget(path, ({ pinned }) => fs.lutimesSync(pinned, accessedMs / 1000, modifiedMs / 1000)),
};
