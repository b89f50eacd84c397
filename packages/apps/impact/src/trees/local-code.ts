import { join } from 'node:path';
import type { MasterSettings } from '@saltern/config';
import { KINDS, type KindName, localFolders, readLocalCode } from '@saltern/registry';
import { type FileTree, localDisk } from '@saltern/tree';

const KIND_NAMES = Object.keys(KINDS) as KindName[];

/** The Python of `extension_modules` and its kin, by the paths that it would have in a tree. */
function localFiles(settings: MasterSettings, rank: 'under' | 'over'): Map<string, string> {
  return new Map(
    KIND_NAMES.flatMap((kind) =>
      localFolders(settings, kind)[rank].flatMap((folder) =>
        Object.keys(readLocalCode([folder])).map((path) => [`_${kind}/${path}`, join(folder, path)] as const),
      ),
    ),
  );
}

/** Makes the config's code part of the tree, so that it too runs only if it cannot reach the machine. */
export function adoptLocalCode(tree: FileTree, settings: MasterSettings): FileTree {
  const [under, over] = [localFiles(settings, 'under'), localFiles(settings, 'over')];
  const fileAt = (path?: string) => (path === undefined ? undefined : localDisk.file(path));
  return {
    environments: () => tree.environments(),
    find: async (saltenv, path) =>
      fileAt(over.get(path)) ?? (await tree.find(saltenv, path)) ?? fileAt(under.get(path)),
    async list(saltenv, folder) {
      const listing = await tree.list(saltenv, folder);
      const added = [...under.keys(), ...over.keys()].filter((path) => !folder || path.startsWith(`${folder}/`));
      return { ...listing, files: [...new Set([...listing.files, ...added])] };
    },
  };
}

/** Laid over settings, these keep a catalog from loading that code where it lies. */
export const NO_LOCAL_CODE = {
  extension_modules: undefined,
  ...Object.fromEntries(KIND_NAMES.flatMap((kind) => KINDS[kind].foldersIn ?? []).map((name) => [name, []])),
};
