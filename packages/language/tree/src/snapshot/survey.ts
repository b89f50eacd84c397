import { type BigIntStats, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { compareText, messageOf, UserError, type Value } from '@saltern/values';
import { backendsAmong, type SourceSettings } from '../backends.ts';
import { versionOf } from '../digest.ts';
import { type Kind, localDisk, type Resolved, unlessAbsent } from '../disk.ts';
import { namedEntries } from '../git/options.ts';
import { ANY_ENVIRONMENT, fixedPartOf, type Roots, realFolders } from '../root-folders.ts';
import { isServedIn } from '../tree-paths.ts';
import type { Manifest } from './manifest.ts';

const MOST_ENTRIES = 1_000_000;

/** Which folders a link may lead into. Those of saltclass and file_tree may lead anywhere. */
type Bounds = readonly string[] | undefined;

function optionOf(written: Value | undefined, name: string): string | undefined {
  const value = namedEntries(written ?? null).findLast(([key]) => key === name)?.[1];
  return typeof value === 'string' ? value : undefined;
}

export const statusOf = (path: string): BigIntStats | undefined => unlessAbsent(() => statSync(path, { bigint: true }));
export const versionOrAbsent = (status?: BigIntStats): string | undefined => (status ? versionOf(status) : 'absent');

/** Walks the roots and pillar files, and notes in a manifest all that their readers could ask but what files hold. */
export class Survey {
  readonly manifest: Manifest;
  /** Of each path, from just before it was read. While none has changed, the manifest is still true. */
  readonly versions = new Map<string, string | undefined>();
  readonly #reached = new Map<string, Bounds>();

  constructor(private readonly settings: SourceSettings) {
    const { file_roots: fileRoots, pillar_roots: pillarRoots } = settings;
    const [folders, files, links, resolved, faults] = [new Map(), new Map(), new Map(), new Map(), new Map()];
    this.manifest = { fileRoots, pillarRoots, folders, files, links, resolved, faults };
  }

  /** The real path of each of pillar's files, once. */
  *pillarFiles(): Generator<string> {
    const { ext_pillar, exclude_ext_pillar, master_tops, pillar_roots } = this.settings;
    const sources = (kind: string): (Value | undefined)[] =>
      ext_pillar
        .filter((entry) => entry.has(kind) && !exclude_ext_pillar.includes(kind))
        .map((entry) => entry.get(kind));
    const classTrees = [
      ...sources('saltclass'),
      ...(master_tops.has('saltclass') ? [master_tops.get('saltclass')] : []),
    ];
    for (const written of classTrees)
      yield* this.#inventory(resolve(optionOf(written, 'path') ?? '/srv/saltclass'), ['nodes', 'classes']);
    for (const root of sources('file_tree').flatMap((written) => optionOf(written, 'root_dir') ?? [])) {
      const paths = root.startsWith('/') ? [root] : this.#foldersOf(pillar_roots).map((folder) => join(folder, root));
      for (const path of paths) yield* this.#inventory(path, ['hosts', 'nodegroups']);
    }
    // A compile asks whether a root is missing, and if so, whether it is a broken link.
    for (const root of [...pillar_roots.values()].flat().map(fixedPartOf))
      if (this.resolve(root)?.kind !== 'folder') this.children(dirname(root));
    yield* this.#roots(pillar_roots);
  }

  /** Those of the file roots that are not also pillar's. */
  servedFiles(): Generator<string> {
    const { fileserver_backend, file_roots } = this.settings;
    return this.#roots(backendsAmong(fileserver_backend).includes('roots') ? file_roots : new Map());
  }

  /** A path that cannot be read is noted as such. */
  attempt<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error) && !(error instanceof UserError)) throw error;
      this.manifest.faults.set(resolve(path), messageOf(error));
      return undefined;
    }
  }

  look(path: string): BigIntStats | undefined {
    const status = this.attempt(path, () => statusOf(path));
    if (!this.versions.has(path)) this.versions.set(path, versionOrAbsent(status));
    return status;
  }

  resolve(path: string): Resolved | undefined {
    this.look(path);
    const target = this.attempt(path, () => localDisk.resolve(path));
    if (target) this.manifest.resolved.set(resolve(path), target);
    return target;
  }

  children(folder: string): ReadonlyMap<string, Kind> {
    const { folders } = this.manifest;
    const key = resolve(folder);
    if (!folders.has(key)) {
      this.look(key);
      const found = this.attempt(folder, () => localDisk.children(folder)) ?? [];
      folders.set(key, new Map([...found].sort(([left], [right]) => compareText(left, right))));
    }
    return folders.get(key) as Map<string, Kind>;
  }

  #foldersOf(roots: Roots): string[] {
    return realFolders(
      [...roots.values()].flat().map((root) => root.replaceAll(ANY_ENVIRONMENT, '*')),
      this,
    );
  }

  *#roots(roots: Roots): Generator<string> {
    const folders = this.#foldersOf(roots);
    const bounds = [...folders, ...realFolders(this.settings.symlink_targets, this)];
    for (const realPath of folders) yield* this.#visit({ realPath, kind: 'folder' }, bounds);
  }

  *#inventory(path: string, used: readonly string[]): Generator<string> {
    const top = this.resolve(path)?.realPath;
    for (const [name, kind] of top === undefined ? [] : this.children(top)) {
      const realPath = `${top}/${name}`;
      if (used.includes(name)) yield* this.#visit({ realPath, kind }, undefined);
    }
  }

  *#visit({ realPath, kind }: Resolved, bounds: Bounds): Generator<string> {
    if (kind === 'link') {
      this.attempt(realPath, () => this.manifest.links.set(realPath, localDisk.linkTarget(realPath)));
      const target = this.resolve(realPath);
      if (target && (bounds?.some((folder) => isServedIn(folder, target.realPath)) ?? true))
        yield* this.#visit(target, bounds);
      return;
    }
    // A folder that both kinds of roots reach is walked for each, since its links may lead further in one.
    if (this.#reached.has(realPath) && (kind !== 'folder' || this.#reached.get(realPath) === bounds)) return;
    if (this.#reached.set(realPath, bounds).size > MOST_ENTRIES) {
      const hint = 'Serve large collections of files over HTTP, or from a folder outside the roots.';
      throw new UserError(`The roots hold more than ${MOST_ENTRIES} files and folders, such as ${realPath}`, { hint });
    }
    if (kind === 'file') yield realPath;
    for (const [name, ofChild] of kind === 'folder' ? this.children(realPath) : [])
      yield* this.#visit({ realPath: `${realPath}/${name}`, kind: ofChild }, bounds);
  }
}
