import type { FileTree } from './file-tree.ts';
import { emptyListing, sortedListing } from './tree-paths.ts';

/** Several trees as one, in which the first that has a file serves it. `layersOf` gives an environment's trees. */
export function overlay(
  environments: FileTree['environments'],
  layersOf: (saltenv: string) => readonly Layer[] | Promise<readonly Layer[]>,
): FileTree {
  return {
    environments,
    async find(saltenv, path) {
      for (const layer of await layersOf(saltenv)) {
        const file = await layer.find(saltenv, path);
        if (file) return file;
      }
      return undefined;
    },
    async list(saltenv, folder) {
      const found = emptyListing();
      for (const layer of await layersOf(saltenv)) {
        const { files, directories, symlinks } = await layer.list(saltenv, folder);
        for (const [path, target] of symlinks) {
          if (!found.files.has(path) && !found.symlinks.has(path)) found.symlinks.set(path, target);
        }
        for (const path of files) found.files.add(path);
        for (const path of directories) found.directories.add(path);
      }
      return sortedListing(found);
    },
  };
}

export type Layer = Pick<FileTree, 'find' | 'list'>;
