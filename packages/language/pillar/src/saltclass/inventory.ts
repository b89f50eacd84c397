import { compileGlob, isGlob } from '@saltern/text';
import type { Disk } from '@saltern/tree';
import { compareText, decodeText, UserError } from '@saltern/values';
import { type Folder, Folders } from '../folders.ts';

/** A node's or a class's file. */
export interface InventoryFile {
  /** Relative to the tree, as messages show it. */
  readonly path: string;
  readonly folder: Folder;
  readonly fileName: string;
  /** The name that a leading dot stands for in this file, in parts. */
  readonly base: readonly string[];
}

const SUFFIX = '.yml';
const INIT = 'init.yml';

const withoutInit = (parts: readonly string[]): readonly string[] =>
  parts.length > 1 && parts.at(-1) === 'init' ? parts.slice(0, -1) : parts;

const classFile = (folder: Folder, base: readonly string[], fileName: string): InventoryFile => ({
  path: base.length > 0 ? `classes/${base.join('/')}/${fileName}` : `classes/${fileName}`,
  folder,
  fileName,
  base,
});

/** The parts of the class that a file defines. Only a file directly in `classes/` may have dots in its name. */
function classOf(base: readonly string[], fileName: string): readonly string[] | undefined {
  if (!fileName.endsWith(SUFFIX)) return undefined;
  const parts = fileName.slice(0, -SUFFIX.length).split('.');
  const isOdd = parts.includes('') || (parts.length > 1 && (base.length > 0 || parts.at(-1) === 'init'));
  return isOdd ? undefined : withoutInit([...base, ...parts]);
}

/** Finds the files of one class tree. An instance serves one compile. */
export class Inventory {
  readonly #folders: Folders;
  readonly #root: Folder;
  #classes: Folder | undefined;
  readonly #matches = new Map<string, readonly string[]>();

  constructor(path: string, disk: Disk) {
    this.#folders = new Folders(disk);
    this.#root = this.#folders.open(path);
  }

  /** As a mistyped path is, or a disk that is not mounted. */
  get isEmpty(): boolean {
    return !this.#root.folders.has('nodes') && !this.#root.folders.has('classes');
  }

  nodeFile(id: string): InventoryFile | undefined {
    const nodes = this.#folders.descend(this.#root, ['nodes']);
    const fileName = id + SUFFIX;
    const found = [...(nodes ? this.#folders.walk(nodes) : [])]
      .filter(([, folder]) => folder.files.has(fileName))
      .map(([names, folder]) => ({ path: ['nodes', ...names, fileName].join('/'), folder, fileName, base: [] }))
      .sort((left, right) => compareText(left.path, right.path));
    return onlyOne(`node '${id}'`, found);
  }

  classFile(name: string): InventoryFile | undefined {
    const parts = name.split('.');
    const found: InventoryFile[] = [];
    const look = (folder: Folder | undefined, base: readonly string[], fileName: string): void => {
      if (folder?.files.has(fileName)) found.push(classFile(folder, base, fileName));
    };
    const top = this.#classFolder([]);
    if (parts.length > 1) look(top, [], name + SUFFIX);
    const above = parts.slice(0, -1);
    const parent = top && this.#folders.descend(top, above);
    look(parent, above, parts.at(-1) + SUFFIX);
    look(parent && this.#folders.descend(parent, parts.slice(-1)), parts, INIT);
    return onlyOne(`class '${name}'`, found);
  }

  /** The classes that a name stands for, as written in a file with that `base`. A plain name need not exist. */
  expand(written: string, base: readonly string[]): readonly string[] {
    if (written === '.') return this.#classFolder(base)?.files.has(INIT) ? [base.join('.') || 'init'] : [];
    const parts = written.startsWith('.') ? [...base, ...written.slice(1).split(/[./]/)] : written.split(/[./]/);
    if (!isGlob(written)) return [withoutInit(parts).join('.')];
    const pattern = parts.join('.');
    const matches = this.#matches.get(pattern) ?? this.#match(parts);
    this.#matches.set(pattern, matches);
    return matches;
  }

  read({ folder, fileName, path }: InventoryFile): string {
    return decodeText(this.#folders.read(folder, fileName), path);
  }

  /** The text of a file in or below the folder of another, for `include` and `import`. */
  readBeside(file: InventoryFile, path: string): string | undefined {
    const names = path.split('/').filter((name) => name !== '' && name !== '.');
    const fileName = names.pop() ?? '';
    const folder = this.#folders.descend(file.folder, names);
    return folder?.files.has(fileName) ? this.read({ folder, fileName, path, base: [] }) : undefined;
  }

  #classFolder(names: readonly string[]): Folder | undefined {
    this.#classes ??= this.#folders.descend(this.#root, ['classes']);
    return this.#classes && this.#folders.descend(this.#classes, names);
  }

  #match(pattern: readonly string[]): string[] {
    const takesSubtree = pattern.at(-1) === '*';
    const tests = (takesSubtree ? pattern.slice(0, -1) : withoutInit(pattern)).map(compileGlob);
    const found: { name: string; path: string }[] = [];
    for (const [base, folder] of this.#foldersFor(pattern.slice(0, pattern.findIndex(isGlob)))) {
      for (const fileName of folder.files.keys()) {
        const parts = classOf(base, fileName);
        if (!parts || parts.length < tests.length || !tests.every((fits, at) => fits(parts[at] as string))) continue;
        const isDeeper = parts.length > tests.length;
        if (takesSubtree ? isDeeper || (fileName === INIT && base.length > 0) : !isDeeper) {
          found.push({ name: parts.join('.'), path: classFile(folder, base, fileName).path });
        }
      }
    }
    return found.sort((left, right) => compareText(left.path, right.path)).map(({ name }) => name);
  }

  /** The folders that may hold classes whose names start with these parts. */
  *#foldersFor(fixed: readonly string[]): Generator<[readonly string[], Folder]> {
    const [top, start] = [this.#classFolder([]), this.#classFolder(fixed)];
    if (top && fixed.length > 0) yield [[], top];
    if (!start) return;
    for (const [names, folder] of this.#folders.walk(start, (name) => !name.includes('.'))) {
      yield [[...fixed, ...names], folder];
    }
  }
}

function onlyOne(subject: string, files: readonly InventoryFile[]): InventoryFile | undefined {
  if (files.length > 1) throw new UserError(`${subject} is defined twice: ${files.map(({ path }) => path).join(', ')}`);
  return files[0];
}
