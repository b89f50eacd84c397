import { createHash } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  createReadStream,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  statfsSync,
  statSync,
} from 'node:fs';
import { canPinFolders } from '@saltern/disk';
import { UserError } from '@saltern/values';
import type { FileCopy, FileKind, FileReader, FileStatus } from '../files.ts';
import { atName, atTarget, type Entry, Lookup, unlessMissing, withLookup } from './file-lookup.ts';
import { checkHardLink, PlantedLinkError, replacedMeanwhile } from './file-trust.ts';

const { O_NOCTTY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
const KINDS = new Map<number, FileKind>([
  [constants.S_IFDIR, 'directory'],
  [constants.S_IFLNK, 'symlink'],
  [constants.S_IFIFO, 'fifo'],
  [constants.S_IFSOCK, 'socket'],
  [constants.S_IFBLK, 'block'],
  [constants.S_IFCHR, 'character'],
]);
const ACCESS = { read: constants.R_OK, write: constants.W_OK, execute: constants.X_OK };
const CHUNK_BYTES = 256 * 1024;
const NULL_DEVICE = 0x103;

let chunk: Buffer | undefined;

function statusOf(stat: typeof statSync, path: string): FileStatus | undefined {
  const found = unlessMissing(() => stat(path, { throwIfNoEntry: false }));
  if (found === undefined) return undefined;
  return {
    kind: KINDS.get(found.mode & constants.S_IFMT) ?? 'file',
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

/** Opens the very file that was looked up, and waits for no pipe or device. The caller closes it. */
export function openEntry({ pinned, real, status, folder, isKernelLink }: Entry, flags: number): number {
  if (isKernelLink) return openSync(pinned, flags);
  const descriptor = openSync(pinned, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  try {
    const opened = fstatSync(descriptor);
    // Another program may well have renamed a new file over the old one, so only the kind has to be the same.
    if ((opened.mode ^ (status ?? opened).mode) & constants.S_IFMT) throw replacedMeanwhile(real);
    for (const seen of [opened, status ?? opened]) checkHardLink(real, seen, () => statSync(folder.pinned));
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

export function closing<T>(descriptor: number, use: (descriptor: number) => T): T {
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** As `openSync`, but through no planted link. */
export const openFile = (path: string, flags: number): number =>
  (flags & O_NOFOLLOW ? atName : atTarget)(path, (entry) => openEntry(entry, flags));

export const withDescriptor = <T>(path: string, flags: number, use: (descriptor: number) => T): T =>
  closing(openFile(path, flags), use);

/** Most files have one name, to which no link leads, and the kernel tells so in half the calls of a lookup. */
function openIfPlain(path: string): number | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    const opened = fstatSync(descriptor);
    // The name last: a hard link that was removed to bring the count down shows as deleted.
    if (opened.isFile() && opened.nlink === 1 && readlinkSync(`/proc/self/fd/${descriptor}`) === path)
      return descriptor;
  } catch {
    // The lookup says what is wrong.
  }
  if (descriptor !== undefined) closeSync(descriptor);
  return undefined;
}

/** For a file that is read to its end, and so must have one. The caller closes it. */
export function openToRead(path: string): number {
  return atTarget(path, (entry) => {
    const { status, isKernelLink } = entry;
    const isEndless = status?.isFIFO() || (status?.isCharacterDevice() && status.rdev !== NULL_DEVICE);
    // What we were handed, as /dev/stdin, is meant to be waited for.
    if (isEndless && !isKernelLink) throw new UserError(`${path} is not a regular file`);
    return openEntry(entry, O_RDONLY);
  });
}

/** Each chunk is overwritten by the next. */
export function eachChunk({ copyOf, seenAs }: FileCopy, use: (bytes: Buffer) => void): void {
  chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
  const buffer = chunk;
  closing(openToRead(copyOf), (descriptor) => {
    const opened = seenAs && fstatSync(descriptor);
    if (opened?.ino !== seenAs?.inode || opened?.dev !== seenAs?.device) throw replacedMeanwhile(copyOf);
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      use(buffer.subarray(0, size));
    }
  });
}

function readAt(descriptor: number, offset: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(descriptor, buffer, 0, length, offset));
}

function realPath(path: string, links?: 'any'): string {
  return withLookup((lookup) => lookup.resolve(path, true).real, links === 'any');
}

function isPlanted(path: string): boolean {
  try {
    unlessMissing(() => realPath(path));
    return false;
  } catch (error) {
    if (error instanceof PlantedLinkError) return true;
    throw error;
  }
}

async function pin<T>(path: string, use: (pinnedPath: string) => Promise<T>): Promise<T> {
  const lookup = new Lookup();
  try {
    const entry = lookup.find(path, true);
    const { status, real, folder } = entry;
    if (status) checkHardLink(real, status, () => statSync(folder.pinned));
    const pinned = status?.isDirectory() ? `${lookup.enter(entry).pinned}/.` : entry.pinned;
    return await use(canPinFolders() ? pinned.replace(/^\/proc\/self/, `/proc/${readlinkSync('/proc/self')}`) : pinned);
  } catch (error) {
    throw lookup.explain(error);
  } finally {
    lookup.close();
  }
}

export const localReader: FileReader = {
  status: (path) => statusOf(statSync, path),
  linkStatus: (path) => statusOf(lstatSync, path),
  read: (path) => unlessMissing(() => closing(openToRead(path), (descriptor) => readFileSync(descriptor))),
  readPart: (path, length, offset = 0) =>
    closing(openIfPlain(path) ?? openFile(path, O_RDONLY), (descriptor) => readAt(descriptor, offset, length)),
  readKernelFile: (path) => readFileSync(path),
  async *stream(path) {
    yield* createReadStream(path, { fd: openToRead(path) });
  },
  open(path) {
    const descriptor = openToRead(path);
    return {
      size: fstatSync(descriptor).size,
      readAt: (offset, length) => readAt(descriptor, offset, length),
      close: () => closeSync(descriptor),
    };
  },
  async *decompress(program, chunks) {
    yield* (await import('./decompress.ts')).decompressWith(program, chunks);
  },
  space: (path) => statfsSync(path),
  list: (path) => withLookup((lookup) => readdirSync(lookup.enter(lookup.find(path, true)).pinned).sort()),
  linkTarget: (path) => withLookup((lookup) => readlinkSync(lookup.pinnedName(path))),
  realPath,
  isPlanted,
  pin,
  mayAccess(path, access) {
    try {
      accessSync(path, ACCESS[access]);
      return true;
    } catch {
      return false;
    }
  },
  digest(path, algorithm) {
    const hash = createHash(algorithm);
    eachChunk({ copyOf: path }, (bytes) => hash.update(bytes));
    return hash.digest('hex');
  },
};
