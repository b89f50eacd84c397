import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Disk, type Kind, localDisk, type Resolved } from '@saltern/tree';
import { remembered } from './remembered.ts';
import type { Checkout } from './repository.ts';

const MOST_LINKS = 40;

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);

/**
 * This machine's files, with a checkout in the place of its folder. So the config's paths stay as they are, and links
 * into the repository lead to that revision. Those of `shared` that the checkout lacks are the working tree's.
 */
export function revisionDisk(
  checkout: Checkout | undefined,
  shared: readonly string[],
  onLacking: (submodule: string) => void,
): Disk {
  const inCopy = (path: string): string =>
    checkout && isWithin(checkout.folder, path) ? join(checkout.copy, path.slice(checkout.folder.length)) : path;
  const kindOnDisk = (path: string): Kind | undefined => localDisk.kindOf(dirname(path), basename(path));
  const borrowed = shared.filter((path) => kindOnDisk(inCopy(path)) === undefined);

  const located = remembered((path): string => {
    const submodule = checkout?.lacking.find((folder) => isWithin(folder, path));
    if (submodule) onLacking(submodule);
    return borrowed.some((folder) => isWithin(folder, path)) ? path : inCopy(path);
  });
  const kindAt = remembered((path) => kindOnDisk(located(path)));
  const linkTarget = (path: string): string => localDisk.linkTarget(located(path));

  function follow(path: string): Resolved | undefined {
    const names = resolve(path).split('/');
    let at: Resolved = { realPath: '/', kind: 'folder' };
    for (let links = 0; names.length > 0; ) {
      if (at.kind !== 'folder') return undefined;
      const realPath = join(at.realPath, names.shift() as string);
      const kind = realPath === '/' ? 'folder' : kindAt(realPath);
      if (kind === undefined || (kind === 'link' && ++links > MOST_LINKS)) return undefined;
      const target = kind === 'link' ? linkTarget(realPath) : undefined;
      if (target === undefined) at = { realPath, kind };
      else names.unshift(...target.split('/'));
      if (target?.startsWith('/')) at = { realPath: '/', kind: 'folder' };
    }
    return at;
  }

  return {
    isWhole: true,
    resolve: remembered(follow),
    kindOf: (folder, name) => kindAt(`${folder}/${name}`),
    linkTarget,
    children: remembered((named) => {
      const folder = follow(named)?.realPath;
      if (folder === undefined) return new Map();
      const children = new Map(localDisk.children(located(folder)));
      for (const path of borrowed) {
        const kind = dirname(path) === folder && kindAt(path);
        if (kind) children.set(basename(path), kind);
      }
      return children;
    }),
    file: remembered((path) => {
      const file = localDisk.file(located(path));
      let bytes: Buffer | undefined;
      return { ...file, keptBytes: () => (bytes ??= readFileSync(file.localPath)) };
    }),
  };
}
