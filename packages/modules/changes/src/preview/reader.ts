import { createHash } from 'node:crypto';
import type { FileReader, FileStatus } from '@saltern/host';
import { errorCode, UserError } from '@saltern/values';
import { PretendFault, type PretendTree, type Spot } from './tree.ts';

/** What a preview cannot know, since only doing an earlier step would tell. */
export class Unforeseeable extends UserError {}

export interface Onlooker {
  /** A state has looked for this, and it is not there. */
  missed(name: string): void;
  /** A state has asked what only doing an earlier step would tell. */
  wasBlind(): void;
}

/** The files as the states of a preview see them. Whatever nothing pretended bears on is left to the disk. */
export function pretendReader(tree: PretendTree, disk: FileReader, onlooker: Onlooker): FileReader {
  function pretended(path: string, followsLast = true): Spot | undefined {
    if (tree.isUntouched || path === '') return undefined;
    const spot = tree.find(path, followsLast);
    return spot.isPretended ? spot : undefined;
  }

  function noted<T>(path: string, found: T | undefined): T | undefined {
    if (found === undefined) onlooker.missed(path);
    return found;
  }

  function blind(path: string): never {
    onlooker.wasBlind();
    throw new Unforeseeable(`Only a real run would tell what ${path} holds`);
  }

  /** The bytes of a file, or the real path that has them. */
  function contentsOf(path: string): Buffer | string {
    const spot = pretended(path);
    if (spot === undefined) return path;
    if (spot.inode === undefined) throw new PretendFault('ENOENT', path);
    if (spot.status?.kind === 'directory') throw new PretendFault('EISDIR', path);
    return spot.inode.bytes ?? spot.inode.origin ?? blind(path);
  }

  function reading<T>(path: string, onDisk: (real: string) => T, inMemory: (bytes: Buffer) => T): T {
    try {
      const contents = contentsOf(path);
      return typeof contents === 'string' ? onDisk(contents) : inMemory(contents);
    } catch (error) {
      if (errorCode(error) === 'ENOENT') onlooker.missed(path);
      throw error;
    }
  }

  function statusOf(path: string, followsLast: boolean): FileStatus | undefined {
    try {
      const spot = pretended(path, followsLast);
      return noted(path, spot ? spot.status : followsLast ? disk.status(path) : disk.linkStatus(path));
    } catch (error) {
      if (errorCode(error) === 'ELOOP') return undefined;
      throw error;
    }
  }

  return {
    status: (path) => statusOf(path, true),
    linkStatus: (path) => statusOf(path, false),
    read: (path) => (statusOf(path, true) || !pretended(path) ? reading(path, disk.read, (bytes) => bytes) : undefined),
    readPart: (path, length, offset = 0) =>
      reading(
        path,
        (real) => disk.readPart(real, length, offset),
        (bytes) => bytes.subarray(offset, offset + length),
      ),
    readKernelFile: disk.readKernelFile,
    async *stream(path) {
      const contents = contentsOf(path);
      yield* typeof contents === 'string' ? disk.stream(contents) : [contents];
    },
    open: (path) =>
      reading(path, disk.open, (bytes) => ({
        size: bytes.length,
        readAt: (offset, length) => bytes.subarray(offset, offset + length),
        close() {},
      })),
    decompress: disk.decompress,
    space(path) {
      let spot = pretended(path);
      while (spot?.parent && spot.inode?.origin === undefined) spot = spot.parent;
      return disk.space(spot?.inode?.origin ?? path);
    },
    list(path) {
      const spot = tree.isUntouched ? undefined : tree.find(path, true);
      if (spot === undefined || !(spot.isPretended || spot.inode?.entries.size)) return disk.list(path);
      if (spot.status?.kind !== 'directory') throw new PretendFault(spot.status ? 'ENOTDIR' : 'ENOENT', path);
      return tree.namesIn(spot);
    },
    linkTarget(path) {
      const spot = pretended(path, false);
      if (spot && spot.status?.kind !== 'symlink') throw new PretendFault(spot.status ? 'EINVAL' : 'ENOENT', path);
      return spot ? tree.targetOf(spot) : disk.linkTarget(path);
    },
    realPath: (path, links) => pretended(path)?.path ?? disk.realPath(path, links),
    isPlanted: (path) => pretended(path) === undefined && disk.isPlanted(path),
    pin: async (path, use) => disk.pin(pretended(path) ? (pretended(path)?.inode?.origin ?? blind(path)) : path, use),
    mayAccess(path, access) {
      const spot = pretended(path);
      if (spot === undefined) return disk.mayAccess(path, access);
      return spot.status !== undefined && (access !== 'execute' || (spot.status.mode & 0o111) !== 0);
    },
    digest: (path, algorithm) =>
      reading(
        path,
        (real) => disk.digest(real, algorithm),
        (bytes) => createHash(algorithm).update(bytes).digest('hex'),
      ),
  };
}
