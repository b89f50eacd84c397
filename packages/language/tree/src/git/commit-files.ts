import { readFileSync } from 'node:fs';
import type { TreeSettings } from '@saltern/config';
import { UserError } from '@saltern/values';
import { sha256OfFile } from '../digest.ts';
import type { TreeFile, TreeListing } from '../file-tree.ts';
import type { Layer } from '../overlay.ts';
import {
  emptyListing,
  ignoreTest,
  LinkOutsideError,
  type Listing,
  LONGEST_PATH,
  partsOf,
  sortedListing,
} from '../tree-paths.ts';
import type { GitEntry, GitObjects } from './objects.ts';

/** Which folder of a repository is served, and where. */
export interface Placement {
  readonly root: readonly string[];
  readonly mountpoint: readonly string[];
}

/** Something in the commit, after its links have been followed. */
interface Place extends GitEntry {
  readonly name: string;
  /** Absent for the top of the repository. */
  readonly parent?: Place;
}

interface Walk {
  readonly root: Place;
  readonly found: Listing;
  steps: number;
}

const OUTSIDE = 'outside';
type Reached = Place | typeof OUTSIDE | undefined;

const MOST_LINKS_IN_A_PATH = 40;
/** A few folders that each hold the next many times over make a tree of any size. */
const MOST_LISTED = 1_000_000;

/** Git LFS commits such a text, of under 1,024 bytes, in a file's place. */
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(.+\n)*oid sha256:/;

const isFile = ({ kind }: GitEntry): boolean => kind === 'file' || kind === 'executable';
const startsWith = (parts: readonly string[], start: readonly string[]): boolean =>
  start.every((part, index) => parts[index] === part);
const pathOf = (place: Place): string => (place.parent ? `${pathOf(place.parent)}${place.name}/` : '');
const isWithin = (root: Place, place: Place): boolean => pathOf(place).startsWith(pathOf(root));

/** The files of one commit. Links are followed inside the commit and never on the disk, and must stay within the root. */
export class CommitFiles implements Layer {
  readonly #isIgnored: (path: string) => boolean;

  constructor(
    private readonly objects: GitObjects,
    private readonly commit: string,
    private readonly placement: Placement,
    private readonly settings: TreeSettings,
  ) {
    const test = ignoreTest(settings);
    this.#isIgnored = (path) => test('', path);
  }

  async find(_saltenv: string, path: string): Promise<TreeFile | undefined> {
    const parts = partsOf(path);
    if (!parts || !startsWith(parts, this.placement.mountpoint) || this.#isIgnored(parts.join('/'))) return undefined;
    const root = await this.#root();
    const place = root && (await this.#descend(root, parts));
    if (!place || !isFile(place)) return undefined;
    const file = await this.objects.file(place.id);
    if (file.size < 1024 && LFS_POINTER.test(readFileSync(file.localPath, 'latin1'))) {
      const hint = 'Commit the file itself, or serve it from file_roots or over HTTP.';
      throw new UserError(`'${path}' is kept in Git LFS, and the repository has only a pointer to it`, { hint });
    }
    return {
      ...file,
      mode: place.kind === 'executable' ? 0o755 : 0o644,
      sha256: () => sha256OfFile(file.localPath),
      inGit: { repository: this.objects.repository, commit: this.commit, path: pathOf(place).slice(0, -1) },
    };
  }

  async list(_saltenv: string, folder = ''): Promise<TreeListing> {
    const found = emptyListing();
    const [asked, { mountpoint }] = [partsOf(folder), this.placement];
    const parts = asked && (startsWith(mountpoint, asked) ? mountpoint : asked);
    const root = parts && startsWith(parts, mountpoint) ? await this.#root() : undefined;
    const start = root && parts && (await this.#descend(root, parts));
    if (root && asked && parts && start?.kind === 'folder') {
      for (let depth = asked.length; depth < parts.length; depth++) {
        found.directories.add(parts.slice(0, depth + 1).join('/'));
      }
      await this.#walk({ root, found, steps: 0 }, parts.map((part) => `${part}/`).join(''), [start]);
    }
    return sortedListing(found);
  }

  async hasRoot(): Promise<boolean> {
    return (await this.#root()) !== undefined;
  }

  async #root(): Promise<Place | undefined> {
    const top: Place = { kind: 'folder', id: this.commit, name: '' };
    const root = await this.#resolve(top, this.placement.root, { left: MOST_LINKS_IN_A_PATH });
    return root !== OUTSIDE && root?.kind === 'folder' ? root : undefined;
  }

  /** Name by name, as in the file roots, so that a link that leaves the root tells nothing of what lies behind it. */
  async #descend(root: Place, parts: readonly string[]): Promise<Place | undefined> {
    let place: Place | undefined = root;
    for (let index = this.placement.mountpoint.length; place && index < parts.length; index++) {
      const child: Place | undefined = await this.#child(place, parts[index] as string);
      const reached: Reached = child?.kind === 'link' ? await this.#follow(root, child) : child;
      if (reached === OUTSIDE) {
        const hint = "A link in git can lead only to what its own remote serves, within that remote's root.";
        throw new LinkOutsideError(parts.slice(0, index + 1), hint);
      }
      place = reached;
    }
    return place;
  }

  async #child(parent: Place, name: string): Promise<Place | undefined> {
    const entry = parent.kind === 'folder' ? (await this.objects.folder(parent.id)).get(name) : undefined;
    return entry && { ...entry, name, parent };
  }

  async #follow(root: Place, link: Place): Promise<Reached> {
    if (this.settings.fileserver_ignoresymlinks) return undefined;
    const target = await this.#resolve(link.parent as Place, [link.name], { left: MOST_LINKS_IN_A_PATH });
    if (target === undefined || target === OUTSIDE) return target;
    if (target.kind === 'folder' && !this.settings.fileserver_followsymlinks) return undefined;
    return isWithin(root, target) ? target : OUTSIDE;
  }

  /** What a kernel would make of these names in a checkout. */
  async #resolve(start: Place, names: readonly string[], links: { left: number }): Promise<Reached> {
    let place: Reached = start;
    for (const name of names) {
      if (place === OUTSIDE || place?.kind !== 'folder') return place === OUTSIDE ? place : undefined;
      if (name === '' || name === '.') continue;
      const folder: Place = place;
      place = name === '..' ? (folder.parent ?? OUTSIDE) : await this.#child(folder, name);
      if (place === OUTSIDE || place?.kind !== 'link') continue;
      if (--links.left < 0) return undefined;
      const target = await this.objects.linkTarget(place.id);
      place = target.startsWith('/') ? OUTSIDE : await this.#resolve(folder, target.split('/'), links);
    }
    return place;
  }

  /** `trail` holds the folders on the way here, the current one last; a link back to one is not entered. */
  async #walk(walk: Walk, prefix: string, trail: readonly Place[]): Promise<void> {
    const [{ root, found }, parent] = [walk, trail.at(-1) as Place];
    for (const [name, entry] of await this.objects.folder(parent.id)) {
      if (++walk.steps > MOST_LISTED)
        throw new UserError(`The commit ${this.commit} has more than ${MOST_LISTED} files`);
      const path = prefix + name;
      if (path.length > LONGEST_PATH) continue;
      const ignored = this.#isIgnored(path);
      let place: Place = { ...entry, name, parent };
      if (entry.kind === 'link') {
        if (this.settings.fileserver_ignoresymlinks) continue;
        if (!ignored) found.symlinks.set(path, await this.objects.linkTarget(entry.id));
        const target = await this.#follow(root, place);
        if (!target || target === OUTSIDE || trail.some((above) => pathOf(above) === pathOf(target))) continue;
        place = target;
      }
      if (isFile(place) && !ignored) found.files.add(path);
      if (place.kind !== 'folder') continue;
      if (!ignored) found.directories.add(path);
      await this.#walk(walk, `${path}/`, [...trail, place]);
    }
  }
}
