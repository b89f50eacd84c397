import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import type { FileTree } from './file-tree.ts';

function realPathOf(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}

/** The tree's own name for a file that is named by its path on this machine. Any other path is given back as it is. */
export async function pathInTree(files: FileTree, saltenv: string, path: string): Promise<string> {
  const wanted = path.startsWith('/') ? realPathOf(path) : undefined;
  const parts = wanted === undefined ? [] : posix.normalize(path).split('/');
  for (let start = 1; start < parts.length; start++) {
    const candidate = parts.slice(start).join('/');
    const found = await files.find(saltenv, candidate);
    if (found && realPathOf(found.origin?.path ?? found.localPath) === wanted) return candidate;
  }
  return path;
}
