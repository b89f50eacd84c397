import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { decodeText, messageOf } from '@saltern/values';
import { KINDS, type KindName } from './kinds.ts';
import { namesOfPythonModule } from './python-names.ts';

/** Those that say where code lies. Each kind's `foldersIn` is read too. */
export interface CodeSettings {
  readonly cachedir: string;
  readonly root_dir?: string;
  readonly extension_modules?: string;
  readonly module_dirs?: readonly string[];
  readonly borrow_from?: string;
}

export type PythonText = { readonly python: string; readonly names: readonly string[] } | { readonly fault: string };

export const LARGEST_CODE_BYTES = 4 * 2 ** 20;

/** The folders of this machine whose Python is used where it lies: those that yield to synced files, and those that win. */
export function localFolders(settings: CodeSettings, kind: KindName): { under: string[]; over: string[] } {
  const { cachedir, root_dir = '/', extension_modules: extensions, module_dirs = [] } = settings;
  const listed = (settings as unknown as Record<string, string[] | undefined>)[KINDS[kind].foldersIn ?? ''] ?? [];
  const base = (kind === 'utils' && extensions) || root_dir;
  // Within the cache it holds Salt's copies of the tree, which nothing keeps up to date any more.
  const isKept = extensions !== undefined && !extensions.startsWith(`${cachedir}/`);
  return {
    under: isKept ? [join(extensions, kind)] : [],
    over: [
      ...listed.map((folder) => resolve(base, folder)).reverse(),
      ...module_dirs.flatMap((folder) => [`_${kind}`, kind].map((name) => resolve(root_dir, folder, name))),
    ],
  };
}

function readPython(folder: string, path: string): PythonText {
  try {
    if (statSync(join(folder, path)).size > LARGEST_CODE_BYTES) return { fault: 'The file is larger than 4 MiB' };
    const python = decodeText(readFileSync(join(folder, path)), path);
    return { python, names: namesOfPythonModule(path, python) };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

/** By their paths within the folders, of which a later one wins. */
export function readLocalCode(folders: readonly string[]): Record<string, PythonText> {
  const files = folders
    .filter((folder) => statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((path) => path.endsWith('.py'))
        .map((path) => [path, readPython(folder, path)] as const),
    );
  return Object.fromEntries(files);
}

/** Differs once one of the paths has been made, changed or removed. Empty while there is none of them. */
export function stampOf(paths: readonly string[]): string {
  const found = paths.map((path) => statSync(path, { throwIfNoEntry: false }));
  return found.map((status) => (status ? `${status.ino} ${status.mtimeMs} ${status.size};` : '')).join('');
}
