import { type FSWatcher, lstatSync, readdirSync, realpathSync, type Stats, statSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errorCode, UserError } from '@saltern/data';
import type { FileChange, WatchedPath } from '@saltern/schedule';

export interface PathChange {
  readonly change: FileChange;
  readonly path: string;
  /** The folder in which it happened, or the watched path if it happened to that. */
  readonly at: string;
  readonly isFolder: boolean;
}

/** What is remembered of a file, to tell what a notice of it means. */
interface Facts {
  readonly identity: string;
  readonly content: string;
  readonly access: string;
  readonly isFolder: boolean;
  /** It had content when it was first seen, and the notice of that write is still to come. */
  isWriteUntold?: boolean;
}

interface Folder {
  readonly watcher: FSWatcher;
  readonly entries: Map<string, Facts>;
  /** Names that were gone by the time of a first notice. A second one shows that they came and went. */
  readonly fleeting: Set<string>;
}

const MAX_WATCHED_FILES = 100_000;

const isGone = (error: unknown): boolean => ['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '');

function factsOf(path: string, look: (path: string) => Stats = lstatSync): Facts | undefined {
  try {
    const status = look(path);
    const isFolder = status.isDirectory();
    return {
      // A folder that is made again often gets its old inode, and needs a new watch all the same.
      identity: `${status.ino} ${isFolder && status.birthtimeMs}`,
      content: isFolder ? '' : `${status.size} ${status.mtimeMs}`,
      access: `${status.mode} ${status.uid} ${status.gid}`,
      isFolder,
    };
  } catch {
    return undefined;
  }
}

/**
 * Watches one path of an `inotify` beacon. Node says only that something happened to a name, so the change is worked
 * out from how the file differs from what it was.
 */
export class PathWatch {
  private readonly folders = new Map<string, Folder>();
  /** On the folder that holds the path, which also sees the path come, go and be replaced. */
  private parent?: { readonly watcher: FSWatcher; readonly key: string };
  private own?: Facts;
  private files = 0;
  private fault?: unknown;

  constructor(
    private readonly watched: WatchedPath,
    private readonly onChange: (change: PathChange) => void,
  ) {
    this.own = factsOf(watched.path, statSync);
    this.guarded(() => {
      this.watchParent();
      if (this.own?.isFolder) this.add(watched.path, false);
    });
  }

  /** At each interval: catches up with a path whose folder or link has changed, and throws what has gone wrong since. */
  tend(): void {
    this.guarded(() => {
      this.watchParent();
      this.noticeOwn(false);
    });
    for (const folder of this.folders.values()) folder.fleeting.clear();
    const { fault } = this;
    this.fault = undefined;
    if (fault) throw fault;
  }

  close(): void {
    this.parent?.watcher.close();
    this.drop(this.watched.path, false);
  }

  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!isGone(error)) this.fault ??= error;
    }
  }

  private open(folder: string, onNotice: (name: string, isWrite: boolean) => void): FSWatcher | undefined {
    try {
      const notice = (event: string, name: string | null): void =>
        this.guarded(() => onNotice(name ?? '', event === 'change'));
      return watch(folder, { persistent: false }, notice).on('error', (error) => (this.fault ??= error));
    } catch (error) {
      if (isGone(error)) return undefined;
      throw error;
    }
  }

  private watchParent(): void {
    const real = this.own && factsOf(this.watched.path, statSync) ? realpathSync(this.watched.path) : this.watched.path;
    const key = `${real} ${factsOf(dirname(real), statSync)?.identity}`;
    if (key === this.parent?.key) return;
    this.parent?.watcher.close();
    const watcher = this.open(dirname(real), (name, isWrite) => name === basename(real) && this.noticeOwn(isWrite));
    this.parent = watcher && { watcher, key };
  }

  private noticeOwn(isWrite: boolean): void {
    const { path } = this.watched;
    const [old, now] = [this.own, factsOf(path, statSync)];
    this.own = now;
    const isOther = old?.identity !== now?.identity;
    if (isOther) this.drop(path);
    if (old && !now) this.tell(['delete_self', 'delete'], path, path, old);
    else if (now) this.compare(old, now, isWrite, path, path);
    if (isOther && now?.isFolder) this.add(path, true);
  }

  private notice(at: string, folder: Folder, name: string, isWrite: boolean): void {
    const path = join(at, name);
    if (name === '' || this.watched.isExcluded(path)) return;
    const [old, now] = [folder.entries.get(name), factsOf(path)];
    const isOther = old?.identity !== now?.identity;
    if (old?.isFolder && isOther) this.drop(path);
    if (old && !now) {
      folder.entries.delete(name);
      this.files--;
      this.tell(['delete'], path, at, old);
    } else if (now) {
      this.remember(folder, name, now);
      this.compare(old, now, isWrite, path, at);
      if (now.isFolder && isOther && this.watched.autoAdd) this.add(path, true);
    } else if (isWrite || name === basename(at)) {
      // A folder's notices about itself come under its own name.
    } else if (folder.fleeting.delete(name)) {
      this.tell(['create'], path, at, { isFolder: false });
      this.tell(['delete'], path, at, { isFolder: false });
    } else if (folder.fleeting.size < MAX_WATCHED_FILES) folder.fleeting.add(name);
  }

  private compare(old: Facts | undefined, now: Facts, isWrite: boolean, path: string, at: string): void {
    if (!old) {
      now.isWriteUntold = !now.isFolder && !now.content.startsWith('0 ');
      this.tell(['create'], path, at, now);
    } else if (old.identity !== now.identity)
      this.tell(now.isFolder ? ['create'] : ['modify', 'create'], path, at, now);
    else {
      const isWritten = old.content !== now.content || (old.isWriteUntold && isWrite && old.access === now.access);
      if (isWritten) this.tell(['modify'], path, at, now);
      else now.isWriteUntold = old.isWriteUntold && old.access === now.access;
      if (old.access !== now.access) this.tell(['attrib'], path, at, now);
    }
  }

  /** As the first of these changes that the mask asks for. */
  private tell(changes: FileChange[], path: string, at: string, { isFolder }: Pick<Facts, 'isFolder'>): void {
    const change = changes.find((name) => this.watched.mask.includes(name));
    if (change) this.onChange({ change, path, at, isFolder });
  }

  private remember(folder: Folder, name: string, facts: Facts): void {
    if (!folder.entries.has(name)) {
      if (this.files >= MAX_WATCHED_FILES)
        throw new UserError(`${this.watched.path} holds more than the ${MAX_WATCHED_FILES} files that can be watched`);
      this.files++;
    }
    folder.entries.set(name, facts);
  }

  /** What a new folder already holds came before there was a watch on it, and is told now. */
  private add(at: string, isNew: boolean): void {
    const watcher = this.open(at, (name, isWrite) => this.notice(at, folder, name, isWrite));
    if (!watcher) return;
    const folder: Folder = { watcher, entries: new Map(), fleeting: new Set() };
    this.folders.set(at, folder);
    for (const name of readdirSync(at)) {
      const path = join(at, name);
      const facts = this.watched.isExcluded(path) ? undefined : factsOf(path);
      if (!facts) continue;
      this.remember(folder, name, facts);
      if (isNew) this.tell(['create'], path, at, facts);
      if (facts.isFolder && this.watched.recurse) this.guarded(() => this.add(path, isNew));
    }
  }

  /** Notices of a removed folder's files may still be on their way, so those that are gone are told of here. */
  private drop(at: string, isTold = true): void {
    const folder = this.folders.get(at);
    if (!folder) return;
    folder.watcher.close();
    this.folders.delete(at);
    this.files -= folder.entries.size;
    for (const [name, facts] of folder.entries) {
      const path = join(at, name);
      if (facts.isFolder) this.drop(path, isTold);
      if (isTold && !factsOf(path)) this.tell(['delete'], path, at, facts);
    }
  }
}
