import { closeSync, constants, lstatSync, openSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { canPinFolders } from '@saltern/disk';
import { childOf } from '@saltern/text';
import { errorCode } from '@saltern/values';
import { MOST_LINKS } from '../files.ts';
import { checkSymlink, targetOf } from './file-trust.ts';

/** Linux's flag for a descriptor that only names a file, and so needs no permission and wakes no device. */
export const O_PATH = 0o10000000;

const { O_DIRECTORY, O_NOFOLLOW } = constants;
const PINNED_FOLDER = /^\/proc\/self\/fd\/\d+$/;
const FAULTS = {
  ENOENT: 'no such file or directory',
  ENOTDIR: 'not a directory',
  ELOOP: 'too many symbolic links encountered',
};

export interface Folder {
  /** A name that stays this folder's, whatever is renamed or linked meanwhile. */
  readonly pinned: string;
  readonly real: string;
}

/** A name in a folder that is held open. */
export interface Entry extends Folder {
  readonly folder: Folder;
  /** `undefined` when nothing has the name. */
  readonly status?: Stats;
  /** The name is a link of /proc, which is left to the kernel to follow. */
  readonly isKernelLink?: boolean;
  /** A folder on the way is missing. The entry then has only its `real` name. */
  readonly fault?: 'ENOENT' | 'ENOTDIR';
  /** With a fault: who owns the last thing on the way that exists. */
  readonly lastOwner?: number;
}

const ROOT: Folder = { pinned: '/', real: '/' };

const systemError = (code: keyof typeof FAULTS, path: string): Error =>
  Object.assign(new Error(`${code}: ${FAULTS[code]}, open '${path}'`), { code, syscall: 'open', path });

const ownerOf = ({ status, fault, lastOwner, folder }: Entry): number | undefined =>
  fault ? lastOwner : (status ?? statSync(folder.pinned)).uid;

/** Resolves paths as the kernel does, but holds each folder open, and asks of each symbolic link whose it is. */
export class Lookup {
  readonly #held = new Map<number, string>();
  #links = 0;

  constructor(private readonly followsAnyLink = false) {}

  /** The entry, even one with a fault. */
  resolve(path: string, followsLast: boolean): Entry {
    if (path === '') throw systemError('ENOENT', path);
    const absolute = isAbsolute(path) ? path : childOf(process.cwd(), path);
    const cut = absolute.lastIndexOf('/');
    const folder = absolute.endsWith('/') ? undefined : this.#withoutLinks(absolute.slice(0, cut));
    return folder ? this.#walk(folder, absolute.slice(cut + 1), followsLast) : this.#walk(ROOT, absolute, followsLast);
  }

  find(path: string, followsLast: boolean): Entry {
    const entry = this.resolve(path, followsLast);
    if (entry.fault) throw systemError(entry.fault, path);
    return entry;
  }

  /** As `find(path, false).pinned`, for a caller that has no use for a look at what is there. */
  pinnedName(path: string): string {
    const cut = path.lastIndexOf('/');
    const folder = isAbsolute(path) && !path.endsWith('/') ? this.#withoutLinks(path.slice(0, cut)) : undefined;
    return folder ? folder.pinned + path.slice(cut) : this.find(path, false).pinned;
  }

  /** Fails unless the entry is a folder itself. */
  enter({ pinned, real, isKernelLink }: Entry): Folder {
    if (canPinFolders()) return this.#hold(pinned, real, isKernelLink ? 0 : O_NOFOLLOW);
    if (!lstatSync(pinned).isDirectory()) throw systemError('ENOTDIR', real);
    return { pinned, real };
  }

  /** What has a name in a folder, which may be a link. */
  look(folder: Folder, name: string): Entry {
    const pinned = childOf(folder.pinned, name);
    const real = name === '.' || name === '..' ? join(folder.real, name) : childOf(folder.real, name);
    return { folder, pinned, real, status: lstatSync(pinned, { throwIfNoEntry: false }) };
  }

  /** Gives the error the names that the user knows. */
  explain(error: unknown): unknown {
    if (!(error instanceof Error)) return error;
    error.message = error.message.replace(/\/proc\/\w+\/fd\/(\d+)/g, (name, at) => this.#held.get(Number(at)) ?? name);
    return error;
  }

  close(): void {
    for (const descriptor of this.#held.keys()) closeSync(descriptor);
  }

  #hold(path: string, real: string, flags: number): Folder {
    const descriptor = openSync(path, O_PATH | O_DIRECTORY | flags);
    this.#held.set(descriptor, real);
    return { pinned: `/proc/self/fd/${descriptor}`, real };
  }

  /** The usual path takes one step: where the kernel says that a folder is where we asked, no link led there. */
  #withoutLinks(path: string): Folder | undefined {
    if (path === '' || !canPinFolders()) return undefined;
    try {
      if (PINNED_FOLDER.test(path)) return { pinned: path, real: readlinkSync(path) };
      const folder = this.#hold(path, path, 0);
      return readlinkSync(folder.pinned) === path ? folder : undefined;
    } catch {
      return undefined;
    }
  }

  #walk(start: Folder, path: string, followsLast: boolean): Entry {
    const names = path.split('/').filter((name) => name !== '');
    const mustBeFolder = path.endsWith('/');
    let folder = isAbsolute(path) ? ROOT : start;
    for (let at = 0; ; at++) {
      const isLast = at >= names.length - 1;
      const found = this.look(folder, names[at] ?? '.');
      const follows = !isLast || followsLast || mustBeFolder;
      const entry = follows && found.status?.isSymbolicLink() ? this.#follow(found, found.status) : found;
      if (isLast && !(mustBeFolder && entry.status?.isDirectory() === false)) return entry;
      if (!entry.status?.isDirectory()) return deadEnd(entry, names.slice(at + 1));
      if (isLast) return entry;
      folder = this.enter(entry);
    }
  }

  #follow(link: Entry, status: Stats): Entry {
    if (++this.#links > MOST_LINKS) throw systemError('ELOOP', link.real);
    const folder = statSync(link.folder.pinned);
    const target = isInProc(status)
      ? throughKernel(link)
      : this.#walk(link.folder, targetOf(link.pinned, status, folder), true);
    if (!this.followsAnyLink) checkSymlink(link.real, status, folder, target.real, ownerOf(target));
    return target;
  }
}

function deadEnd(entry: Entry, rest: readonly string[]): Entry {
  const fault = entry.fault ?? (entry.status ? 'ENOTDIR' : 'ENOENT');
  const lastOwner = rest.includes('..') ? undefined : ownerOf(entry);
  return { folder: entry.folder, pinned: '', real: join(entry.real, ...rest), fault, lastOwner };
}

const isInProc = (link: Stats): boolean => canPinFolders() && link.dev === lstatSync('/proc/self').dev;

/** The text of a link such as /proc/1/root or /proc/self/fd/0 does not say where it leads. */
function throughKernel(link: Entry): Entry {
  const text = readlinkSync(link.pinned);
  const real = isAbsolute(text) ? text : join(link.folder.real, text);
  return { ...link, real, status: statSync(link.pinned), isKernelLink: true };
}

export function withLookup<T>(use: (lookup: Lookup) => T, followsAnyLink = false): T {
  const lookup = new Lookup(followsAnyLink);
  try {
    return use(lookup);
  } catch (error) {
    throw lookup.explain(error);
  } finally {
    lookup.close();
  }
}

/** With what the path leads to. */
export const atTarget = <T>(path: string, use: (entry: Entry) => T): T =>
  withLookup((lookup) => use(lookup.find(path, true)));

/** With the path itself, even when it is a symbolic link. */
export const atName = <T>(path: string, use: (entry: Entry) => T): T =>
  withLookup((lookup) => use(lookup.find(path, false)));

export function unlessMissing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (Object.hasOwn(FAULTS, errorCode(error) ?? '')) return undefined;
    throw error;
  }
}
