import { dirname } from 'node:path';
import type { ReadContext } from '@saltern/engine';
import { parseSaltUrl, type TreeListing } from '@saltern/tree';
import { UserError } from '@saltern/values';
import { selection } from '../files/patterns.ts';

export interface SourceFolder {
  readonly saltenv: string;
  /** Empty, or ending in `/`. */
  readonly prefix: string;
  readonly listing: TreeListing;
}

export interface TreeChoice {
  readonly include_pat: readonly string[];
  readonly exclude_pat: readonly string[];
  readonly maxdepth?: number;
  readonly include_empty?: boolean;
  readonly keep_symlinks?: boolean;
}

/** By paths relative to the source folder. Each folder comes before those in it. */
interface ChosenTree {
  readonly files: readonly string[];
  readonly folders: readonly string[];
  readonly symlinks: ReadonlyMap<string, string>;
}

/** A folder of the file roots with all under it, from one request; `undefined` if there is none. */
export async function listFolder(
  context: ReadContext,
  url: string,
  saltenv?: string,
): Promise<SourceFolder | undefined> {
  const parsed = parseSaltUrl(url);
  if (parsed === undefined) throw new UserError(`Invalid source '${url}' (must be a salt:// URI)`);
  const folder = parsed.path
    .split('/')
    .filter((part) => part !== '' && part !== '.')
    .join('/');
  const environment = parsed.saltenv ?? saltenv ?? context.saltenv;
  const listing = await context.files.list(environment, folder || undefined);
  const prefix = folder && `${folder}/`;
  const isInside = (path: string): boolean => path.startsWith(prefix);
  const exists = listing.files.some(isInside) || listing.directories.some((path) => isInside(`${path}/`));
  return exists ? { saltenv: environment, prefix, listing } : undefined;
}

function* foldersAbove(path: string): Generator<string> {
  for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) yield folder;
}

export function chooseFrom({ prefix, listing }: SourceFolder, choice: TreeChoice): ChosenTree {
  const isSelected = selection(choice.include_pat, choice.exclude_pat);
  const chosen = (paths: Iterable<string>): string[] =>
    [...paths]
      .filter((path) => path.startsWith(prefix))
      .map((path) => path.slice(prefix.length))
      .filter((path) => path.split('/').every((part) => !['', '.', '..'].includes(part)))
      .filter(
        (path) => path.split('/').length - 1 <= (choice.maxdepth ?? Number.POSITIVE_INFINITY) && isSelected(path),
      );
  const allLinks = new Set(choice.keep_symlinks ? chosen(listing.symlinks.keys()) : []);
  const isBehindLink = (path: string): boolean => [...foldersAbove(path)].some((folder) => allLinks.has(folder));
  const isReal = (path: string): boolean => !allLinks.has(path) && !isBehindLink(path);
  const links = [...allLinks].filter((path) => !isBehindLink(path));
  const files = chosen(listing.files).filter(isReal);
  const empty = choice.include_empty ? chosen(listing.directories).filter(isReal) : [];
  const folders = new Set([...empty, ...[...files, ...links, ...empty].flatMap((path) => [...foldersAbove(path)])]);
  const symlinks = new Map(links.map((path) => [path, listing.symlinks.get(prefix + path) as string]));
  return { files, folders: [...folders].sort(), symlinks };
}

interface MergedTree extends Omit<ChosenTree, 'files'> {
  /** With where each is in the file roots. */
  readonly files: ReadonlyMap<string, { readonly saltenv: string; readonly path: string }>;
}

/** Where two sources have the same path, or one has a file where the other has a folder, the earlier wins. */
export function chooseFromAll(sources: readonly SourceFolder[], choice: TreeChoice): MergedTree {
  const [files, symlinks, folders] = [new Map(), new Map<string, string>(), new Set<string>()];
  const isLeaf = (path: string): boolean => files.has(path) || symlinks.has(path);
  const isFree = (path: string): boolean => !folders.has(path) && ![path, ...foldersAbove(path)].some(isLeaf);
  for (const source of sources) {
    const { saltenv, prefix } = source;
    const chosen = chooseFrom(source, choice);
    for (const path of chosen.files) if (isFree(path)) files.set(path, { saltenv, path: prefix + path });
    for (const [path, target] of chosen.symlinks) if (isFree(path)) symlinks.set(path, target);
    for (const path of chosen.folders) if (isFree(path)) folders.add(path);
  }
  return { files, symlinks, folders: [...folders].sort() };
}
