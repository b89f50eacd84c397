import { closeSync, constants, existsSync, lstatSync, openSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { errorCode } from '@saltern/values';

let hasProc: boolean | undefined;

/** Node has no openat, but a name under /proc/self/fd starts from an open folder just the same. */
export const canPinFolders = (): boolean => (hasProc ??= existsSync('/proc/self/fd'));

function removeContents(folder: Buffer): void {
  const descriptor = openSync(folder, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    const pinned = canPinFolders() ? Buffer.from(`/proc/self/fd/${descriptor}`) : folder;
    // As bytes, since a name need not be UTF-8.
    for (const name of readdirSync(pinned, 'buffer')) removeTree(Buffer.concat([pinned, Buffer.from('/'), name]));
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Removes a file, a link or a whole folder; nothing there is no error. Unlike with `rmSync`, a folder that is swapped
 * for a link meanwhile leads nowhere else.
 */
export function removeTree(path: string | Buffer): void {
  try {
    if (!lstatSync(path).isDirectory()) unlinkSync(path);
    else {
      removeContents(Buffer.from(path));
      rmdirSync(path);
    }
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}
