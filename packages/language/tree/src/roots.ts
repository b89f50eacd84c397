import type { TreeSettings } from '@saltern/config';
import { isWithin } from '@saltern/text';
import { type Disk, diskOf, type Resolved } from './disk.ts';
import type { FileTree, TreeFile, TreeListing } from './file-tree.ts';
import { ANY_ENVIRONMENT, foldersOf, type Roots, realFolders } from './root-folders.ts';
import {
  emptyListing,
  ignoreTest,
  isServedIn,
  LinkOutsideError,
  type Listing,
  partsOf,
  sortedListing,
} from './tree-paths.ts';

const OUTSIDE = 'outside';

class LocalTree implements FileTree {
  readonly #folders = new Map<string, readonly string[]>();
  readonly #isIgnored: (root: string, path: string) => boolean;
  readonly #disk: Disk;
  #linkTargets?: readonly string[];

  constructor(
    private readonly roots: Roots,
    private readonly settings: TreeSettings,
  ) {
    this.#isIgnored = ignoreTest(settings);
    this.#disk = diskOf(settings);
  }

  async environments(): Promise<readonly string[]> {
    return this.#namedEnvironments();
  }

  async find(saltenv: string, path: string): Promise<TreeFile | undefined> {
    const parts = partsOf(path);
    if (!parts?.length) return undefined;
    for (const root of this.#foldersOf(saltenv)) {
      const entry = this.#isIgnored(root, parts.join('/')) ? undefined : this.#descend(saltenv, root, parts);
      if (entry?.kind === 'file') return this.#disk.file(entry.realPath);
    }
    return undefined;
  }

  async list(saltenv: string, folder = ''): Promise<TreeListing> {
    const found = emptyListing();
    const parts = partsOf(folder);
    for (const root of parts ? this.#foldersOf(saltenv) : []) {
      const start = this.#descend(saltenv, root, parts ?? []);
      const prefix = (parts ?? []).map((part) => `${part}/`).join('');
      if (start?.kind === 'folder') this.#walk({ saltenv, root, found }, prefix, [start.realPath]);
    }
    return sortedListing(found);
  }

  #namedEnvironments(): string[] {
    return [...this.roots.keys()].filter((name) => name !== ANY_ENVIRONMENT);
  }

  #foldersOf(saltenv: string): readonly string[] {
    const folders = this.#folders.get(saltenv) ?? foldersOf(this.roots, saltenv, this.#disk);
    if (folders.length > 0) this.#folders.set(saltenv, folders);
    return folders;
  }

  /** Name by name, so that a link that leaves the roots tells nothing of what lies behind it. */
  #descend(saltenv: string, root: string, parts: readonly string[]): Resolved | undefined {
    let entry: Resolved = { realPath: root, kind: 'folder' };
    for (const [index, part] of parts.entries()) {
      const kind = this.#disk.kindOf(entry.realPath, part);
      const realPath = `${entry.realPath}/${part}`;
      const next = kind === 'link' ? this.#follow(saltenv, realPath) : kind && { realPath, kind };
      if (next === OUTSIDE) {
        const hint = 'Add the folder that it leads to to the setting symlink_targets.';
        throw new LinkOutsideError(parts.slice(0, index + 1), hint);
      }
      if (!next) return undefined;
      entry = next;
    }
    return entry;
  }

  #follow(saltenv: string, link: string): Resolved | typeof OUTSIDE | undefined {
    const target = this.settings.fileserver_ignoresymlinks ? undefined : this.#disk.resolve(link);
    if (!target || (target.kind === 'folder' && !this.settings.fileserver_followsymlinks)) return undefined;
    this.#linkTargets ??= [
      ...this.#namedEnvironments().flatMap((name) => this.#foldersOf(name)),
      ...realFolders(this.settings.symlink_targets, this.#disk),
    ];
    const around = [...this.#foldersOf(saltenv), ...this.#linkTargets];
    if (around.some((folder) => isServedIn(folder, target.realPath))) return target;
    return around.some((folder) => isWithin(folder, target.realPath)) ? undefined : OUTSIDE;
  }

  /** `trail` holds the real folders on the way here, the current one last; a link back to one is not entered. */
  #walk(walk: { saltenv: string; root: string; found: Listing }, prefix: string, trail: readonly string[]): void {
    const { saltenv, root, found } = walk;
    const folder = trail.at(-1) as string;
    for (const [name, kind] of this.#disk.children(folder)) {
      const path = prefix + name;
      let entry: Resolved = { realPath: `${folder}/${name}`, kind };
      const ignored = this.#isIgnored(root, path);
      if (kind === 'link') {
        if (this.settings.fileserver_ignoresymlinks) continue;
        const isHidden = ignored || found.symlinks.has(path) || found.files.has(path);
        if (!isHidden) found.symlinks.set(path, this.#disk.linkTarget(entry.realPath));
        const target = this.#follow(saltenv, entry.realPath);
        if (!target || target === OUTSIDE || trail.includes(target.realPath)) continue;
        entry = target;
      }
      if (entry.kind === 'file' && !ignored) found.files.add(path);
      if (entry.kind !== 'folder') continue;
      if (!ignored) found.directories.add(path);
      this.#walk(walk, `${path}/`, [...trail, entry.realPath]);
    }
  }
}

/**
 * The files under `file_roots` or `pillar_roots`. Paths and environment names may come from anyone: only regular
 * files inside the roots are found, and naming a symbolic link that leaves them is a `UserError`.
 */
export function openRoots(roots: Roots, settings: TreeSettings): FileTree {
  return new LocalTree(roots, settings);
}

/** `file_ignore_*` keeps files from minions, and is often how a pillar folder inside the file roots is hidden. */
export function openPillarRoots(settings: TreeSettings): FileTree {
  return openRoots(settings.pillar_roots, { ...settings, file_ignore_glob: [], file_ignore_regex: [] });
}
