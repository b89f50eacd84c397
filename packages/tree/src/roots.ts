import { type Dirent, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import type { TreeSettings } from '@saltern/config';
import { UserError } from '@saltern/data';
import { sha256OfFile } from './digest.ts';
import type { FileTree, TreeFile, TreeListing } from './file-tree.ts';
import { ANY_ENVIRONMENT, foldersOf, type Roots, realFolders, unlessAbsent } from './root-folders.ts';
import { emptyListing, ignoreTest, type Listing, partsOf, sortedListing } from './tree-paths.ts';

/** Something in a root, after its links have been followed. */
interface Entry {
  readonly realPath: string;
  readonly status: Stats;
}

const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);

class LocalTree implements FileTree {
  readonly #folders = new Map<string, readonly string[]>();
  readonly #isIgnored: (root: string, path: string) => boolean;
  #linkTargets?: readonly string[];

  constructor(
    private readonly roots: Roots,
    private readonly settings: TreeSettings,
  ) {
    this.#isIgnored = ignoreTest(settings);
  }

  async environments(): Promise<readonly string[]> {
    return this.#namedEnvironments();
  }

  async find(saltenv: string, path: string): Promise<TreeFile | undefined> {
    const parts = partsOf(path);
    if (!parts?.length) return undefined;
    for (const root of this.#foldersOf(saltenv)) {
      const entry = this.#isIgnored(root, parts.join('/')) ? undefined : this.#descend(saltenv, root, parts);
      if (!entry?.status.isFile()) continue;
      const { realPath, status } = entry;
      let digest: string | undefined;
      const sha256 = (): string => {
        digest ??= sha256OfFile(realPath);
        return digest;
      };
      return { localPath: realPath, size: status.size, mode: status.mode & 0o7777, sha256 };
    }
    return undefined;
  }

  async list(saltenv: string, folder = ''): Promise<TreeListing> {
    const found = emptyListing();
    const parts = partsOf(folder);
    for (const root of parts ? this.#foldersOf(saltenv) : []) {
      const start = this.#descend(saltenv, root, parts ?? []);
      const prefix = (parts ?? []).map((part) => `${part}/`).join('');
      if (start?.status.isDirectory()) this.#walk({ saltenv, root, found }, prefix, [start.realPath]);
    }
    return sortedListing(found);
  }

  #namedEnvironments(): string[] {
    return [...this.roots.keys()].filter((name) => name !== ANY_ENVIRONMENT);
  }

  #foldersOf(saltenv: string): readonly string[] {
    const folders = this.#folders.get(saltenv) ?? foldersOf(this.roots, saltenv);
    if (folders.length > 0) this.#folders.set(saltenv, folders);
    return folders;
  }

  /** Name by name, so that a link that leaves the roots tells nothing of what lies behind it. */
  #descend(saltenv: string, root: string, parts: readonly string[]): Entry | undefined {
    let realPath = root;
    let status = parts.length === 0 ? statSync(root) : undefined;
    for (const [index, part] of parts.entries()) {
      const path = `${realPath}/${part}`;
      realPath = path;
      status = unlessAbsent(() => lstatSync(path, { throwIfNoEntry: false }));
      if (!status) return undefined;
      if (!status.isSymbolicLink()) continue;
      const target = this.#follow(path);
      if (!target) return undefined;
      if (!this.#mayLeadTo(saltenv, target.realPath)) {
        throw new UserError(`The symbolic link '${parts.slice(0, index + 1).join('/')}' leads outside the roots`, {
          hint: 'Add the folder that it leads to to the setting symlink_targets.',
        });
      }
      ({ realPath, status } = target);
    }
    return status && { realPath, status };
  }

  #follow(link: string): Entry | undefined {
    if (this.settings.fileserver_ignoresymlinks) return undefined;
    const target = unlessAbsent(() => ({ realPath: realpathSync.native(link), status: statSync(link) }));
    return target?.status.isDirectory() && !this.settings.fileserver_followsymlinks ? undefined : target;
  }

  #mayLeadTo(saltenv: string, realPath: string): boolean {
    this.#linkTargets ??= [
      ...this.#namedEnvironments().flatMap((name) => this.#foldersOf(name)),
      ...realFolders(this.settings.symlink_targets),
    ];
    return [...this.#foldersOf(saltenv), ...this.#linkTargets].some((folder) => isWithin(folder, realPath));
  }

  /** `trail` holds the real folders on the way here, the current one last; a link back to one is not entered. */
  #walk(walk: { saltenv: string; root: string; found: Listing }, prefix: string, trail: readonly string[]): void {
    const { saltenv, root, found } = walk;
    const folder = trail.at(-1) as string;
    for (const child of unlessAbsent(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = prefix + child.name;
      let realPath = `${folder}/${child.name}`;
      let kind: Dirent | Stats = child;
      const ignored = this.#isIgnored(root, path);
      if (child.isSymbolicLink()) {
        if (this.settings.fileserver_ignoresymlinks) continue;
        const isHidden = ignored || found.symlinks.has(path) || found.files.has(path);
        if (!isHidden) found.symlinks.set(path, readlinkSync(realPath));
        const target = this.#follow(realPath);
        if (!target || !this.#mayLeadTo(saltenv, target.realPath) || trail.includes(target.realPath)) continue;
        ({ realPath, status: kind } = target);
      }
      if (kind.isFile() && !ignored) found.files.add(path);
      if (!kind.isDirectory()) continue;
      if (!ignored) found.directories.add(path);
      this.#walk(walk, `${path}/`, [...trail, realPath]);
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
