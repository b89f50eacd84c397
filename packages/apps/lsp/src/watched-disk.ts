import { existsSync, type FSWatcher, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { EditedFiles } from '@saltern/check';
import { isWithin } from '@saltern/text';
import { type Disk, type Kind, localDisk } from '@saltern/tree';
import { errorCode, UserError } from '@saltern/values';

/** More than any tree has, so that a root such as a home folder is refused and not watched whole. */
const MOST_FOLDERS = 20_000;

interface Folder {
  readonly names: Map<string, Kind>;
  readonly watcher?: FSWatcher;
}

export interface DiskEvents {
  onChange(): void;
  onUnwatched(error: unknown): void;
}

function unlessForbidden<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (errorCode(error) === 'EACCES') return undefined;
    throw error;
  }
}

/** The machine's files with the editor's texts laid over them. Each folder is read once, and watched from then on. */
export class WatchedDisk implements EditedFiles {
  private readonly folders = new Map<string, Folder>();
  private readonly texts = new Map<string, string>();
  /** Open, and not saved yet. */
  private readonly unsaved = new Set<string>();
  private readonly touched = new Set<string>();
  private readonly stale = new Set<string>();

  readonly disk: Disk = {
    ...localDisk,
    kindOf: (folder, name) => this.children(folder).get(name),
    children: (folder) => this.children(folder),
    file: (path) =>
      this.unsaved.has(path) ? { localPath: path, size: 0, mode: 0o644, sha256: () => '' } : localDisk.file(path),
  };

  constructor(private readonly events: DiskEvents) {}

  readonly textOf = (file: string): string | undefined => this.texts.get(file);

  /** Without a text, the file is closed. */
  edit(file: string, text: string | undefined): void {
    const wasUnsaved = this.unsaved.has(file);
    if (text === undefined) this.unsaved.delete(file);
    else if (!this.texts.has(file) && !existsSync(file)) this.unsaved.add(file);
    if (text === undefined) this.texts.delete(file);
    else this.texts.set(file, text);
    this.stale.add(file);
    if (wasUnsaved === this.unsaved.has(file)) return;
    for (let path = file; path !== '/' && !existsSync(path); path = dirname(path))
      this.stale.add(path).add(`${dirname(path)}/`);
  }

  /** Something may have happened to this path. */
  touch(path: string): void {
    this.touched.add(path);
    this.events.onChange();
  }

  /** The files that have changed since the last call, and with a slash at the end the folders whose names have. */
  takeChanges(): string[] {
    for (const path of this.touched) this.refresh(path);
    const changes = [...this.stale];
    this.touched.clear();
    this.stale.clear();
    return changes;
  }

  private refresh(path: string): void {
    const [parent, name] = [dirname(path), basename(path)];
    const names = this.folders.get(parent)?.names;
    const kind = unlessForbidden(() => localDisk.kindOf(parent, name));
    if (kind) this.unsaved.delete(path);
    if (names?.get(name) === kind && (kind === undefined || this.texts.has(path))) return;
    this.stale.add(path);
    if (names?.get(name) !== kind || kind !== 'file') this.stale.add(`${parent}/`);
    if (kind) names?.set(name, kind);
    else names?.delete(name);
    // A folder of the same name may be another one, which the old watchers do not see.
    for (const [folder, { names, watcher }] of this.folders.has(path) ? this.folders : []) {
      if (!isWithin(path, folder)) continue;
      watcher?.close();
      this.folders.delete(folder);
      for (const inner of ['', ...names.keys()]) this.stale.add(`${folder}/${inner}`);
    }
  }

  private children(path: string): ReadonlyMap<string, Kind> {
    const { names } = this.folders.get(path) ?? this.open(path);
    const added = [...this.unsaved].filter((file) => file.startsWith(`${path}/`));
    if (added.length === 0) return names;
    const parts = added.map((file) => file.slice(path.length + 1).split('/'));
    return new Map([...parts.map(([name = '', below]) => [name, below ? 'folder' : 'file'] as const), ...names]);
  }

  private open(path: string): Folder {
    if (this.folders.size >= MOST_FOLDERS)
      throw new UserError(`The roots hold more than ${MOST_FOLDERS} folders`, { hint: 'Name them with --file-root.' });
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(path, { persistent: false }, (_event, name) => this.touch(join(path, name ?? '')));
      watcher.on('error', () => this.touch(path));
    } catch (error) {
      if (!['ENOENT', 'EACCES'].includes(errorCode(error) ?? '')) this.events.onUnwatched(error);
    }
    const folder = { watcher, names: new Map(unlessForbidden(() => localDisk.children(path))) };
    this.folders.set(path, folder);
    return folder;
  }
}
