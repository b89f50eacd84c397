import { readFileSync } from 'node:fs';
import { bytesOf, type Disk, localDisk } from '@saltern/tree';

/** A folder's regular files and folders, with symbolic links followed. */
export interface Folder {
  readonly realPath: string;
  /** The real path of each, by name. */
  readonly files: ReadonlyMap<string, string>;
  readonly folders: ReadonlyMap<string, string>;
}

/** Lists each folder at most once, by whatever path it is reached. An instance serves one compile. */
export class Folders {
  readonly #listed = new Map<string, Folder>();

  constructor(private readonly disk: Disk) {}

  /** The folder at a path; an empty one when there is none. */
  open(path: string): Folder {
    return this.#list(this.disk.resolve(path)?.realPath ?? path);
  }

  read({ files }: Folder, name: string): Buffer {
    const path = files.get(name) as string;
    return this.disk === localDisk ? readFileSync(path) : bytesOf(this.disk.file(path));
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
    const folder = { realPath, files: new Map<string, string>(), folders: new Map<string, string>() };
    this.disk.children(realPath).forEach((kind, name) => {
      const path = `${realPath}/${name}`;
      const entry = kind === 'link' ? this.disk.resolve(path) : { realPath: path, kind };
      if (entry?.kind === 'file') folder.files.set(name, entry.realPath);
      else if (entry?.kind === 'folder') folder.folders.set(name, entry.realPath);
    });
    this.#listed.set(realPath, folder);
    return folder;
  }
}
