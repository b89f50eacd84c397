import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FILE_EVENTS, type FileEvent, WATCH_FLAGS, type WatchedPath } from '@saltern/schedule';
import { unlessThrown } from '@saltern/values';
import type { FolderWatch, Inotify } from './inotify.ts';

export interface PathChange {
  readonly change: FileEvent;
  readonly path: string;
  /** The folder in which it happened, or the watched path if it happened to that. */
  readonly at: string;
  readonly isFolder: boolean;
}

interface Folder {
  stop(): void;
  readonly subfolders: Set<string>;
}

const IS_FOLDER = 0x40000000;
const COMES = FILE_EVENTS.create | FILE_EVENTS.moved_to;
const GOES = FILE_EVENTS.delete | FILE_EVENTS.moved_from;

const eventOf = (mask: number): FileEvent =>
  (Object.keys(FILE_EVENTS) as FileEvent[]).find((name) => mask & FILE_EVENTS[name]) as FileEvent;

/**
 * Watches one path of an `inotify` beacon. What happens to the path itself is learnt from the folder that holds it,
 * since a watch of its own would stay with the old file when an editor replaces it.
 */
export class PathWatch {
  private readonly folders = new Map<string, Folder>();
  private parent?: { readonly key: string; stop(): void };
  private own?: { readonly isFolder: boolean };
  /** For `oneshot`. */
  private hasTold = false;

  constructor(
    private readonly watched: WatchedPath,
    private readonly inotify: Inotify,
    private readonly onChange: (change: PathChange) => void,
  ) {
    this.own = this.lookAtOwn();
    if (this.own?.isFolder) this.addTree(watched.path);
    this.tend();
  }

  /** At each interval: follows a link that leads elsewhere, and a folder above that has come, gone or been mounted. */
  tend(): void {
    this.hasTold = false;
    const { path, mask } = this.watched;
    const holder = unlessThrown(() => realpathSync(dirname(path))) ?? dirname(path);
    const followed = mask & WATCH_FLAGS.dont_follow ? undefined : unlessThrown(() => realpathSync(path));
    const real = followed ?? join(holder, basename(path));
    const above = unlessThrown(() => statSync(dirname(real)));
    // A folder that is made again often gets its old inode.
    const key = [real, above?.ino, above?.birthtimeMs, this.status()?.dev ?? above?.dev].join();
    if (key === this.parent?.key) return;
    const hasMoved = this.parent !== undefined;
    this.parent?.stop();
    const stop = this.inotify.watch({
      path: dirname(real),
      name: basename(real),
      mask: this.kernelMask(),
      onReady: () => this.catchUp(false),
      onEvent: (happened) => this.noticeOwn(happened),
    });
    this.parent = { key, stop };
    if (hasMoved) this.catchUp(true);
  }

  private status(): Stats | undefined {
    const { path, mask } = this.watched;
    return unlessThrown(() => (mask & WATCH_FLAGS.dont_follow ? lstatSync : statSync)(path));
  }

  private lookAtOwn(): PathWatch['own'] {
    const status = this.status();
    return status && { isFolder: status.isDirectory() };
  }

  private kernelMask(): number {
    return (this.watched.mask & ~(WATCH_FLAGS.oneshot | WATCH_FLAGS.dont_follow)) | COMES | GOES | WATCH_FLAGS.onlydir;
  }

  /** Tells of what has become of the path while nothing watched it. */
  private catchUp(isOther: boolean): void {
    const [old, now] = [this.own, this.lookAtOwn()];
    const kind = (now ?? old)?.isFolder ? IS_FOLDER : 0;
    if (old && !now) this.noticeOwn(FILE_EVENTS.delete | kind);
    else if (now && !old) this.noticeOwn(FILE_EVENTS.create | kind);
    else if (now && isOther) this.noticeOwn(FILE_EVENTS.moved_to | kind);
  }

  private noticeOwn(mask: number): void {
    const { path } = this.watched;
    const [event, old] = [eventOf(mask), this.own];
    const isFolder =
      mask & COMES ? (this.lookAtOwn()?.isFolder ?? Boolean(mask & IS_FOLDER)) : Boolean(mask & IS_FOLDER);
    if (mask & (COMES | GOES)) {
      this.drop(path);
      this.own = mask & COMES ? { isFolder } : undefined;
    }
    if (mask & COMES && isFolder) {
      if (event === 'create') this.addNew(path);
      else this.addTree(path);
    }
    if (this.watched.mask & WATCH_FLAGS.onlydir && !isFolder) return;
    const tell = (...changes: FileEvent[]): void => this.tell(changes, path, path, isFolder);
    if (event === 'delete') tell('delete_self', 'delete');
    else if (event === 'moved_from') tell('move_self', 'moved_from', 'delete');
    else if (event !== 'moved_to') tell(event);
    else if (isFolder) tell('moved_to', 'create');
    else if (old) tell('modify', 'close_write', 'moved_to', 'delete_self', 'create');
    else tell('moved_to', 'create', 'close_write', 'modify');
  }

  private notice(at: string, mask: number, name: string): void {
    const { autoAdd, recurse, isExcluded } = this.watched;
    const [path, event, isFolder] = [join(at, name), eventOf(mask), Boolean(mask & IS_FOLDER)];
    if (isExcluded(path)) return;
    if (mask & GOES && this.folders.has(path))
      this.tell([event === 'delete' ? 'delete_self' : 'move_self'], path, path, true);
    this.tell([event], path, at, isFolder);
    if (!isFolder || !(mask & (COMES | GOES))) return;
    this.drop(path);
    if (event === 'create' && autoAdd) this.addNew(path);
    else if (event === 'moved_to' && (autoAdd || recurse)) this.addTree(path);
  }

  /** As the first of these changes that the mask asks for. */
  private tell(changes: FileEvent[], path: string, at: string, isFolder: boolean): void {
    const { mask } = this.watched;
    const change = changes.find((name) => mask & FILE_EVENTS[name]);
    if (!change || (this.hasTold && mask & WATCH_FLAGS.oneshot)) return;
    this.hasTold = true;
    this.onChange({ change, path, at, isFolder });
  }

  private entriesOf(at: string): Dirent[] {
    const isShown = ({ name }: Dirent): boolean => !this.watched.isExcluded(join(at, name));
    // It may go at any moment. A folder that cannot be read cannot be watched either, which is logged.
    return unlessThrown(() => readdirSync(at, { withFileTypes: true }).filter(isShown)) ?? [];
  }

  /** A folder is read before it is watched, or the reading would be an event. */
  private addTree(at: string): void {
    const entries = this.watched.recurse ? this.entriesOf(at) : [];
    const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    for (const name of names) this.addTree(join(at, name));
    const { subfolders } = this.add(at, { onEvent: (mask, name) => this.notice(at, mask, name) });
    for (const name of names) subfolders.add(join(at, name));
  }

  /** What a new folder holds by the time that it is watched is told as made and, if it is a file, as written. */
  private addNew(at: string): void {
    const found = new Set<string>();
    this.add(at, {
      onReady: () => {
        for (const entry of this.entriesOf(at)) {
          const path = join(at, entry.name);
          found.add(entry.name);
          this.tell(['create'], path, at, entry.isDirectory());
          if (entry.isFile()) this.tell(['close_write'], path, at, false);
          if (entry.isDirectory() && (this.watched.autoAdd || this.watched.recurse)) this.addNew(path);
        }
      },
      onEvent: (mask, name) => {
        if (!(found.delete(name) && mask & FILE_EVENTS.create)) this.notice(at, mask, name);
      },
    });
  }

  private add(at: string, listeners: Pick<FolderWatch, 'onReady' | 'onEvent'>): Folder {
    // Whoever owns a folder could put a link in the place of one in it, and have any other watched.
    const mask = this.kernelMask() | (at === this.watched.path ? 0 : WATCH_FLAGS.dont_follow);
    const folder = { stop: this.inotify.watch({ path: at, mask, ...listeners }), subfolders: new Set<string>() };
    this.folders.set(at, folder);
    this.folders.get(dirname(at))?.subfolders.add(at);
    return folder;
  }

  private drop(at: string): void {
    const folder = this.folders.get(at);
    this.folders.delete(at);
    this.folders.get(dirname(at))?.subfolders.delete(at);
    folder?.stop();
    for (const below of folder?.subfolders ?? []) this.drop(below);
  }
}
