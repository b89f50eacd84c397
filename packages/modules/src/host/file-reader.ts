import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { errorCode } from '@saltern/data';
import type { FileKind, FileReader, FileStatus } from '@saltern/engine';

const KINDS = new Map<number, FileKind>([
  [fs.constants.S_IFDIR, 'directory'],
  [fs.constants.S_IFLNK, 'symlink'],
  [fs.constants.S_IFIFO, 'fifo'],
  [fs.constants.S_IFSOCK, 'socket'],
  [fs.constants.S_IFBLK, 'block'],
  [fs.constants.S_IFCHR, 'character'],
]);
const ACCESS = { read: fs.constants.R_OK, write: fs.constants.W_OK, execute: fs.constants.X_OK };
const NOTHING_THERE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP']);
const CHUNK_BYTES = 256 * 1024;
const MOST_LINKS = 40;

let chunk: Buffer | undefined;

function unlessMissing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (NOTHING_THERE.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

function statusOf(stat: typeof fs.statSync, path: string): FileStatus | undefined {
  const found = unlessMissing(() => stat(path, { throwIfNoEntry: false }));
  if (found === undefined) return undefined;
  return {
    kind: KINDS.get(found.mode & fs.constants.S_IFMT) ?? 'file',
    mode: found.mode & 0o7777,
    uid: found.uid,
    gid: found.gid,
    size: found.size,
    inode: found.ino,
    device: found.dev,
    links: found.nlink,
    accessedMs: found.atimeMs,
    modifiedMs: found.mtimeMs,
    changedMs: found.ctimeMs,
  };
}

export function withDescriptor<T>(path: string, flags: string | number, use: (descriptor: number) => T): T {
  const descriptor = fs.openSync(path, flags);
  try {
    return use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Each chunk is overwritten by the next. */
export function eachChunk(path: string, use: (bytes: Buffer) => void): void {
  chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
  const buffer = chunk;
  withDescriptor(path, 'r', (descriptor) => {
    for (let size = fs.readSync(descriptor, buffer); size > 0; size = fs.readSync(descriptor, buffer)) {
      use(buffer.subarray(0, size));
    }
  });
}

function realPath(path: string, linksFollowed = 0): string {
  if (linksFollowed > MOST_LINKS) return fs.realpathSync.native(path);
  const whole = unlessMissing(() => fs.realpathSync.native(path));
  if (whole !== undefined || dirname(path) === path) return whole ?? path;
  const folder = realPath(dirname(path), linksFollowed);
  const own = join(folder, basename(path));
  if (statusOf(fs.lstatSync, own)?.kind !== 'symlink') return own;
  const target = fs.readlinkSync(own);
  return realPath(isAbsolute(target) ? target : `${folder}/${target}`, linksFollowed + 1);
}

export const localReader: FileReader = {
  status: (path) => statusOf(fs.statSync, path),
  linkStatus: (path) => statusOf(fs.lstatSync, path),
  read: (path) => unlessMissing(() => fs.readFileSync(path)),
  readPart: (path, length, offset = 0) =>
    withDescriptor(path, 'r', (descriptor) => {
      const buffer = Buffer.allocUnsafe(length);
      return buffer.subarray(0, fs.readSync(descriptor, buffer, 0, length, offset));
    }),
  list: (path) => fs.readdirSync(path).sort(),
  linkTarget: (path) => fs.readlinkSync(path),
  realPath: (path) => realPath(path),
  mayAccess(path, access) {
    try {
      fs.accessSync(path, ACCESS[access]);
      return true;
    } catch {
      return false;
    }
  },
  digest(path, algorithm) {
    const hash = createHash(algorithm);
    eachChunk(path, (bytes) => hash.update(bytes));
    return hash.digest('hex');
  },
};
