import type { TreeSettings } from '@saltern/config';
import { compileGlob, compileRegex, isWithin } from '@saltern/text';
import { compareText, UserError } from '@saltern/values';
import type { TreeListing } from './file-tree.ts';

/** A listing while it is gathered. */
export interface Listing {
  readonly files: Set<string>;
  readonly directories: Set<string>;
  readonly symlinks: Map<string, string>;
}

/** The one refusal that says something of the path, where any other fault is the file server's own. */
export class LinkOutsideError extends UserError {
  constructor(link: readonly string[], hint: string) {
    super(`The symbolic link '${link.join('/')}' leads outside the roots`, { hint });
  }
}

export const LONGEST_PATH = 4096;

/** The names in a path; `undefined` for one that is absolute, climbs, or cannot be a path at all. */
export function partsOf(path: string): string[] | undefined {
  if (path.startsWith('/') || path.includes('\0') || path.length > LONGEST_PATH) return undefined;
  const parts = path.split('/').filter((part) => part !== '' && part !== '.');
  return parts.includes('..') ? undefined : parts;
}

/** These hold the remote's login and all that was ever committed. FAT and SMB also know them by a short name, or with a dot at the end. */
export const isVersionControl = (name: string): boolean =>
  /^(\.(git|hg|svn|bzr)|(git|hg|svn|bzr)~\d)[. ]*$/i.test(name);

/** Whether a real path lies in a folder, and in none of version control's there. */
export const isServedIn = (folder: string, path: string): boolean =>
  isWithin(folder, path) && !path.slice(folder.length).split('/').some(isVersionControl);

export function ignoreTest({
  file_ignore_glob,
  file_ignore_regex,
}: TreeSettings): (root: string, path: string) => boolean {
  const tests = [
    ...file_ignore_glob.map(compileGlob),
    ...file_ignore_regex.map((pattern) => {
      const regex = compileRegex(pattern);
      return (path: string) => Boolean(regex.search(path));
    }),
  ];
  return (root, path) => tests.some((fits) => fits(path) || fits(`${root}/${path}`));
}

export const emptyListing = (): Listing => ({ files: new Set(), directories: new Set(), symlinks: new Map() });

export const sortedListing = ({ files, directories, symlinks }: Listing): TreeListing => ({
  files: [...files].sort(compareText),
  directories: [...directories].sort(compareText),
  symlinks: new Map([...symlinks].sort(([left], [right]) => compareText(left, right))),
});
