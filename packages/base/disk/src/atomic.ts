import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from '@saltern/values';
import { temporaryPathIn } from './temporary.ts';

export interface WriteOptions {
  readonly mode?: number;
  readonly owner?: { readonly uid: number; readonly gid: number };
  /** Off for a cache, which a power cut may cost us. */
  readonly durable?: boolean;
  /** Leaves a file that is already there as it is. */
  readonly keepExisting?: boolean;
}

export function makePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export function syncFolder(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Replaces a file of our own whole or not at all. It is private unless `mode` says otherwise. */
export function writeAtomically(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const { mode, owner, durable = true, keepExisting = false } = options;
  const temporary = temporaryPathIn(dirname(path));
  const descriptor = openSync(temporary, 'wx', 0o600);
  try {
    writeFileSync(descriptor, content);
    if (owner) fchownSync(descriptor, owner.uid, owner.gid);
    if (mode !== undefined) fchmodSync(descriptor, mode);
    if (durable) fsyncSync(descriptor);
    (keepExisting ? linkSync : renameSync)(temporary, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    removeIfPresent(temporary);
    closeSync(descriptor);
  }
  if (durable) syncFolder(dirname(path));
}

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** For a file. `rmSync` would first load the code that removes whole folders. */
export function removeIfPresent(path: string): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}
