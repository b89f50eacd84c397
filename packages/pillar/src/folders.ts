import { type Dirent, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { unlessAbsent } from '@saltern/tree';

/** A folder's regular files and folders, with symbolic links followed. */
export interface Folder {
  readonly realPath: string;
  readonly files: ReadonlySet<string>;
  /** The real path of each, by name. */
  readonly folders: ReadonlyMap<string, string>;
}

/** Lists each folder at most once, by whatever path it is reached. An instance serves one compile. */
export class Folders {
  readonly #listed = new Map<string, Folder>();

  /** The folder at a path; an empty one when there is none. */
  open(path: string): Folder {
    return this.#list(unlessAbsent(() => realpathSync.native(path)) ?? path);
  }

  /** The folder that a list of names leads to. Only names in a listing are followed, so `..` leads nowhere. */
  descend(start: Folder, names: readonly string[]): Folder | undefined {
    let folder = start;
    for (const name of names) {
      const realPath = folder.folders.get(name);
      if (realPath === undefined) return undefined;
      folder = this.#list(realPath);
    }
    return folder;
  }

  /** A folder and those below it that `enters` lets in, each with the names that lead to it. Circles are cut. */
  *walk(start: Folder, enters: (name: string) => boolean = () => true): Generator<[string[], Folder]> {
    const pending = [{ names: [] as string[], trail: [start] }];
    for (const { names, trail } of pending) {
      const folder = trail.at(-1) as Folder;
      yield [names, folder];
      for (const [name, realPath] of folder.folders) {
        if (!enters(name) || trail.some((above) => above.realPath === realPath)) continue;
        pending.push({ names: [...names, name], trail: [...trail, this.#list(realPath)] });
      }
    }
  }

  #list(realPath: string): Folder {
    const known = this.#listed.get(realPath);
    if (known) return known;
    const folder = { realPath, files: new Set<string>(), folders: new Map<string, string>() };
    for (const entry of unlessAbsent(() => readdirSync(realPath, { withFileTypes: true })) ?? []) {
      const path = `${realPath}/${entry.name}`;
      const isLink = entry.isSymbolicLink();
      const kind: Dirent | Stats | undefined = isLink ? unlessAbsent(() => statSync(path)) : entry;
      if (kind?.isFile()) folder.files.add(entry.name);
      else if (kind?.isDirectory()) folder.folders.set(entry.name, isLink ? realpathSync.native(path) : path);
    }
    this.#listed.set(realPath, folder);
    return folder;
  }
}
