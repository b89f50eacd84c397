import { appendFileSync, existsSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  lockHolder,
  makePrivateFolder,
  readIfPresent,
  removeTree,
  tryLock,
  withLock,
  writeAtomically,
} from '@saltern/disk';
import type { Storage } from '../storage.ts';
import { localFiles } from './files.ts';

function withFolder(path: string): string {
  makePrivateFolder(dirname(path));
  return path;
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
  remove: removeTree,
  tryLock,
  withLock,
  lockHolder,
};
