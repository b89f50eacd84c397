import { resolve } from 'node:path';
import { globPaths, isGlob } from '@saltern/text';
import { type Disk, localDisk } from './disk.ts';

export type Roots = ReadonlyMap<string, readonly string[]>;

/** The key of the roots that serve any environment without its own, and what stands for its name in them. */
export const ANY_ENVIRONMENT = '__env__';

/** Of a root, the folders that are the same for every environment and hold no pattern. */
export function fixedPartOf(root: string): string {
  const parts = root.split('/');
  const varying = parts.findIndex((part) => isGlob(part) || part.includes(ANY_ENVIRONMENT));
  return varying < 0 ? root : parts.slice(0, varying).join('/') || '.';
}

/** The real paths of those folders that exist, with patterns expanded. */
export function realFolders(patterns: readonly string[], disk: Pick<Disk, 'children' | 'resolve'>): string[] {
  const paths = patterns.flatMap((pattern) => globPaths(resolve(pattern), (at) => [...disk.children(at).keys()]));
  return [...new Set(paths.flatMap((path) => disk.resolve(path)?.realPath ?? []))];
}

/** The folders of one environment, in the order in which they are searched. */
export function foldersOf(roots: Roots, saltenv: string, disk: Disk = localDisk): string[] {
  const own = saltenv === ANY_ENVIRONMENT ? undefined : roots.get(saltenv);
  if (own) return realFolders(own, disk);
  // The name comes from a minion, and is about to become part of a path.
  if (!/^[^./\0*?[][^/\0*?[]*$/.test(saltenv)) return [];
  const patterns = (roots.get(ANY_ENVIRONMENT) ?? []).map((root) => root.split(ANY_ENVIRONMENT).join(saltenv));
  return realFolders(patterns, disk);
}
