import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

export interface WorkTree {
  readonly top: string;
  /** Changes with every commit, checkout and reset. */
  readonly stamp: string;
  /** Its git folder, if that and the work tree are root's. */
  readonly rootsFolder?: string;
}

const LONGEST_GIT_FILE_BYTES = 8192;

/** In a submodule or a linked work tree, `.git` is a file that names the folder. */
function gitFolderOf(top: string): string {
  const path = join(top, '.git');
  const status = statSync(path);
  if (!status.isFile() || status.size > LONGEST_GIT_FILE_BYTES) return path;
  return resolve(top, readFileSync(path, 'utf8').replace('gitdir: ', '').trim());
}

/** The work tree that holds a file, found without running git. */
export function workTreeOf(file: string): WorkTree | undefined {
  for (let top = dirname(file); ; top = dirname(top)) {
    if (existsSync(join(top, '.git'))) {
      const folder = gitFolderOf(top);
      const changedAt = (name: string) =>
        statSync(join(folder, name), { bigint: true, throwIfNoEntry: false })?.ctimeNs;
      // Git locks HEAD, with a file beside it, whenever it moves HEAD's branch.
      const stamp = ['.', 'logs/HEAD', 'reftable'].map(changedAt).join();
      const isRoots = [top, join(top, '.git'), folder].every((path) => lstatSync(path).uid === 0);
      return { top, stamp, rootsFolder: isRoots ? folder : undefined };
    }
    if (top === dirname(top)) return undefined;
  }
}
