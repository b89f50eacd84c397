import { readdirSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { errorCode, globPaths } from '@saltern/data';

export type Roots = ReadonlyMap<string, readonly string[]>;

/** The key of the roots that serve any environment without its own, and what stands for its name in them. */
export const ANY_ENVIRONMENT = '__env__';

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG']);

/** The result of a call on a path, or `undefined` when the path leads nowhere. */
export function unlessAbsent<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (ABSENT.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

const namesIn = (folder: string): string[] => unlessAbsent(() => readdirSync(folder)) ?? [];

/** The real paths of those folders that exist, with patterns expanded. */
export function realFolders(patterns: readonly string[]): string[] {
  const paths = patterns.flatMap((pattern) => globPaths(resolve(pattern), namesIn));
  return [...new Set(paths.flatMap((path) => unlessAbsent(() => realpathSync.native(path)) ?? []))];
}

/** The folders of one environment, in the order in which they are searched. */
export function foldersOf(roots: Roots, saltenv: string): string[] {
  const own = saltenv === ANY_ENVIRONMENT ? undefined : roots.get(saltenv);
  if (own) return realFolders(own);
  // The name comes from a minion, and is about to become part of a path.
  if (!/^[^./\0*?[][^/\0*?[]*$/.test(saltenv)) return [];
  return realFolders((roots.get(ANY_ENVIRONMENT) ?? []).map((root) => root.split(ANY_ENVIRONMENT).join(saltenv)));
}
