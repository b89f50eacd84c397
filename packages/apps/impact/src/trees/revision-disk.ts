import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { MOST_LINKS } from '@saltern/host';
import { isWithin } from '@saltern/text';
import { type Disk, type Kind, localDisk, type Resolved } from '@saltern/tree';
import { oncePer } from '@saltern/values';
import type { Checkout } from './repository.ts';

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

  const located = oncePer((path: string): string => {
    const submodule = checkout?.lacking.find((folder) => isWithin(folder, path));
    if (submodule) onLacking(submodule);
    return borrowed.some((folder) => isWithin(folder, path)) ? path : inCopy(path);
  });
  const kindAt = oncePer((path: string) => kindOnDisk(located(path)));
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
    resolve: oncePer(follow),
    kindOf: (folder, name) => kindAt(`${folder}/${name}`),
    linkTarget,
    children: oncePer((named: string) => {
      const folder = follow(named)?.realPath;
      if (folder === undefined) return new Map();
      const children = new Map(localDisk.children(located(folder)));
      for (const path of borrowed) {
        const kind = dirname(path) === folder && kindAt(path);
        if (kind) children.set(basename(path), kind);
      }
      return children;
    }),
    file: oncePer((path: string) => {
      const file = localDisk.file(located(path));
      let bytes: Buffer | undefined;
      return { ...file, keptBytes: () => (bytes ??= readFileSync(file.localPath)) };
    }),
  };
}
