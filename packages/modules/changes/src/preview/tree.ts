import { isAbsolute } from 'node:path';
import { type FileReader, type FileStatus, MOST_LINKS } from '@saltern/host';
import { childOf } from '@saltern/text';

/** What a name leads to. Hard links share one. */
export interface Inode {
  /** Absent where it is as the disk has it. */
  status?: FileStatus;
  /** The real path that has its contents or, for a folder, the rest of its entries. */
  origin?: string;
  bytes?: Buffer;
  /** Of a symbolic link that was pretended. */
  target?: string;
  /** The entries that differ from those of its origin, with `null` for one that was removed. */
  readonly entries: Map<string, Inode | null>;
}

/** Where a path leads. */
export interface Spot {
  /** Without links. */
  readonly path: string;
  /** Absent where nothing is there. */
  readonly inode?: Inode;
  readonly status?: FileStatus;
  readonly parent?: Spot;
  readonly name: string;
  /** Something pretended lies on the way, so the disk would answer wrongly. */
  readonly isPretended: boolean;
}

const FAULTS = {
  ENOENT: 'no such file or directory',
  ENOTDIR: 'not a directory',
  EISDIR: 'illegal operation on a directory',
  EEXIST: 'file already exists',
  ENOTEMPTY: 'directory not empty',
  ELOOP: 'too many symbolic links encountered',
  EINVAL: 'invalid argument',
};

/** What the kernel would answer. */
export class PretendFault extends Error {
  readonly syscall = 'open';

  constructor(
    readonly code: keyof typeof FAULTS,
    readonly path: string,
  ) {
    super(`${code}: ${FAULTS[code]}, '${path}'`);
  }
}

/** The file system as a preview has left it: its changes, laid over the disk. */
export class PretendTree {
  readonly #root: Inode = { origin: '/', entries: new Map() };

  constructor(
    private readonly disk: FileReader,
    private readonly cwd: string,
  ) {}

  get isUntouched(): boolean {
    return this.#root.entries.size === 0 && this.#root.status === undefined;
  }

  find(path: string, followsLast: boolean): Spot {
    const status = this.#root.status ?? this.disk.linkStatus('/');
    const root: Spot = { path: '/', name: '', inode: this.#root, status, isPretended: false };
    const names = (isAbsolute(path) ? path : childOf(this.cwd, path)).split('/');
    let [spot, links, hasPassedPretence] = [root, 0, false];
    for (let name = names.shift(); name !== undefined; name = names.shift()) {
      if (name === '' || name === '.') continue;
      const next = name === '..' ? (spot.parent ?? spot) : this.#look(spot, name);
      hasPassedPretence ||= next.status?.kind === 'symlink' && next.isPretended;
      if (next.status?.kind !== 'symlink' || (names.length === 0 && !followsLast)) {
        spot = next;
        continue;
      }
      if (++links > MOST_LINKS) throw new PretendFault('ELOOP', path);
      // The disk refuses these, or alone knows where they lead.
      if (!next.isPretended && (next.path.startsWith('/proc/') || this.disk.isPlanted(next.path)))
        return { ...next, inode: undefined, parent: undefined };
      const target = this.targetOf(next);
      if (isAbsolute(target)) spot = root;
      names.unshift(...target.split('/'));
    }
    return hasPassedPretence ? { ...spot, isPretended: true } : spot;
  }

  targetOf({ inode }: Spot): string {
    return inode?.target ?? this.disk.linkTarget(inode?.origin as string);
  }

  namesIn({ inode }: Spot): string[] {
    const names = new Set(inode?.origin === undefined ? [] : this.disk.list(inode.origin));
    for (const [name, entry] of inode?.entries ?? []) entry ? names.add(name) : names.delete(name);
    return [...names].sort();
  }

  /** Gives the name of a spot to this inode, or to nothing. */
  put(spot: Spot, inode: Inode | null): void {
    const { parent, name, path } = spot;
    if (parent?.inode === undefined) throw new PretendFault('ENOENT', path);
    if (parent.status?.kind !== 'directory') throw new PretendFault('ENOTDIR', path);
    parent.inode.entries.set(name, inode);
    if (parent.parent) this.put(parent, parent.inode);
  }

  #look(parent: Spot, name: string): Spot {
    const path = childOf(parent.path, name);
    const folder = parent.status?.kind === 'directory' ? parent.inode : undefined;
    const known = folder?.entries.get(name);
    const origin = known === undefined ? folder?.origin && childOf(folder.origin, name) : known?.origin;
    const status = known?.status ?? (origin ? this.disk.linkStatus(origin) : undefined);
    const inode = status && (known ?? { origin, entries: new Map() });
    const isPretended = folder ? origin !== path || known?.status !== undefined : parent.isPretended;
    return { path, name, parent, status, inode, isPretended };
  }
}
