import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { errorCode } from '@saltern/values';
import { sha256OfFile } from './digest.ts';
import type { TreeFile } from './file-tree.ts';
import { isVersionControl } from './tree-paths.ts';

export type Kind = 'file' | 'folder' | 'link' | 'other';

/** Where a path ends, with all of its links followed. */
export interface Resolved {
  readonly realPath: string;
  readonly kind: Kind;
}

/** All that the readers of roots and pillar files ask of a file system: this machine's, or a snapshot of it. */
export interface Disk {
  /** It has every path of the machine, where a snapshot has only the roots. */
  readonly isWhole?: boolean;
  resolve(path: string): Resolved | undefined;
  /** Of a name in a folder that is given by its real path. */
  kindOf(folder: string, name: string): Kind | undefined;
  /** Nothing for a folder that is absent. Neither this nor `kindOf` shows version control's own folders. */
  children(folder: string): ReadonlyMap<string, Kind>;
  linkTarget(path: string): string;
  file(realPath: string): TreeFile;
}

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG']);

/** The result of a call on a path, or `undefined` when the path leads nowhere. */
export function unlessAbsent<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (ABSENT.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

function kindFrom(status: Pick<Dirent, 'isFile' | 'isDirectory' | 'isSymbolicLink'>): Kind {
  if (status.isFile()) return 'file';
  if (status.isDirectory()) return 'folder';
  return status.isSymbolicLink() ? 'link' : 'other';
}

export const localDisk: Disk = {
  resolve: (path) => unlessAbsent(() => ({ realPath: realpathSync.native(path), kind: kindFrom(statSync(path)) })),
  kindOf(folder, name) {
    if (isVersionControl(name)) return undefined;
    const status = unlessAbsent(() => lstatSync(`${folder}/${name}`, { throwIfNoEntry: false }));
    return status && kindFrom(status);
  },
  children(folder) {
    const entries = unlessAbsent(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    return new Map(entries.filter(({ name }) => !isVersionControl(name)).map((entry) => [entry.name, kindFrom(entry)]));
  },
  linkTarget: (path) => readlinkSync(path),
  file(localPath) {
    const { size, mode } = statSync(localPath);
    let digest: string | undefined;
    const sha256 = (): string => {
      digest ??= sha256OfFile(localPath);
      return digest;
    };
    return { localPath, size, mode: mode & 0o7777, sha256 };
  },
};

/** On a master, the settings of a job's render carry that job's snapshot. */
export const diskOf = (settings: object): Disk => (settings as { disk?: Disk }).disk ?? localDisk;

export const bytesOf = (file: TreeFile): Buffer => file.keptBytes?.() ?? readFileSync(file.localPath);
