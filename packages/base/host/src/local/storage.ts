import { appendFileSync, closeSync, existsSync, fdatasyncSync, openSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  lockHolder,
  makePrivateFolder,
  readIfPresent,
  removeTree,
  syncFolder,
  tryLock,
  withLock,
  writeAtomically,
} from '@saltern/disk';
import type { GrowingFile, Storage } from '../storage.ts';
import { localFiles } from './files.ts';

function withFolder(path: string): string {
  makePrivateFolder(dirname(path));
  return path;
}

function openToAppend(path: string): GrowingFile {
  const descriptor = openSync(withFolder(path), 'a', 0o600);
  let isNameSynced = false;
  return {
    append: (bytes) => writeFileSync(descriptor, bytes),
    sync() {
      fdatasyncSync(descriptor);
      if (!isNameSynced) syncFolder(dirname(path));
      isNameSynced = true;
    },
    close: () => closeSync(descriptor),
  };
}

export const ownStorage: Storage = {
  has: (path) => existsSync(path),
  read: readIfPresent,
  list: (folder) => readdirSync(folder),
  makeFolder: makePrivateFolder,
  write: (path, content, options) => writeAtomically(withFolder(path), content, options),
  save: (path, chunks) =>
    localFiles.replaceFromStream(withFolder(path), chunks, { root: dirname(path), attributes: { mode: 0o600 } }),
  copyIn: (path, from) => localFiles.replace(withFolder(path), { copyOf: from }, { mode: 0o600 }),
  append: (path, content) => appendFileSync(withFolder(path), content, { mode: 0o600 }),
  openToAppend,
  remove: removeTree,
  tryLock,
  withLock,
  lockHolder,
};
