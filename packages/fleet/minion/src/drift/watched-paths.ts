import { type FSWatcher, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { stampOf } from '@saltern/changes';
import { localHost } from '@saltern/host';
import { errorCode } from '@saltern/values';

/** An editor saves in several steps. */
const SETTLE_MS = 150;
/** A folder that is not there is watched once the one above it tells that it has come. */
const ABSENCES = ['ENOENT', 'ENOTDIR', 'ELOOP'];

interface WatchListener {
  onChange(): void;
  onUnwatched(folder: string, code: string): void;
}

/**
 * Tells when one of many paths is no longer as its stamp says. It watches the folders above them, since a file's own
 * watch would stay with the old one when an editor replaces it. `fs.watch` is enough for that, and needs no Python.
 */
export class WatchedPaths {
  #paths = new Map<string, { readonly isDeep: boolean; stamp: string }>();
  readonly #folders = new Map<string, FSWatcher | undefined>();
  readonly #touched = new Set<string>();
  #haveFoldersMoved = false;
  #timer?: NodeJS.Timeout;

  constructor(private readonly listener: WatchListener) {}

  /** What has changed since the stamps were taken is told too. */
  follow(paths: readonly (readonly [path: string, isDeep: boolean, stamp: string])[]): void {
    this.#paths = new Map(paths.map(([path, isDeep, stamp]) => [path, { isDeep, stamp }]));
    this.#watchAll();
    this.#compare(this.#paths.keys());
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.follow([]);
  }

  #watchAll(): void {
    // The new watches begin before the old ones end.
    const old = [...this.#folders.values()];
    this.#folders.clear();
    const add = (folder: string): void => {
      if (this.#folders.has(folder)) return;
      this.#folders.set(folder, undefined);
      add(dirname(folder));
      this.#folders.set(folder, this.#watch(folder));
    };
    for (const [path, { isDeep, stamp }] of this.#paths)
      add(isDeep && stamp.startsWith('directory') ? path : dirname(path));
    for (const watcher of old) watcher?.close();
  }

  #watch(folder: string): FSWatcher | undefined {
    const complain = (error: unknown): undefined => {
      const code = errorCode(error) ?? String(error);
      if (!ABSENCES.includes(code)) this.listener.onUnwatched(folder, code);
    };
    try {
      return watch(folder, { persistent: false }, (_event, name) => this.#notice(folder, name ?? '')).on(
        'error',
        complain,
      );
    } catch (error) {
      return complain(error);
    }
  }

  #notice(folder: string, name: string): void {
    const path = join(folder, name);
    const touched = [path, folder].filter((one) => this.#paths.get(one)?.isDeep ?? false);
    if (this.#paths.has(path)) touched.push(path);
    if (this.#folders.has(path)) this.#haveFoldersMoved = true;
    else if (touched.length === 0) return;
    for (const one of touched) this.#touched.add(one);
    this.#timer ??= setTimeout(() => this.#settle(), SETTLE_MS).unref();
  }

  #settle(): void {
    const paths = [...(this.#haveFoldersMoved ? this.#paths.keys() : this.#touched)];
    if (this.#haveFoldersMoved) this.#watchAll();
    [this.#timer, this.#haveFoldersMoved] = [undefined, false];
    this.#touched.clear();
    this.#compare(paths);
  }

  #compare(paths: Iterable<string>): void {
    let differs = false;
    for (const path of paths) {
      const known = this.#paths.get(path);
      if (known === undefined) continue;
      const stamp = stampOf(localHost.files, path, known.isDeep);
      differs ||= stamp !== known.stamp;
      known.stamp = stamp;
    }
    if (differs) this.listener.onChange();
  }
}
