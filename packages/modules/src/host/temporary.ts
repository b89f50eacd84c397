import { randomBytes } from 'node:crypto';
import { readdirSync, statSync, unlinkSync } from 'node:fs';
import { isAlive, markOf } from '@saltern/disk';

const TEMPORARY_NAME = /^\.saltern-(\d+-\w*)-[0-9a-f]{12}/;

const sweptFolders = new Set<string>();
let ownMark: string | undefined;

/** A killed process cannot remove its temporary file, so the next one that writes in that folder does. */
function sweep(folder: string): void {
  try {
    // The name alone would not do: a folder that is held open goes by the number of its descriptor.
    const identity = `${statSync(folder).ino} ${folder}`;
    if (sweptFolders.has(identity)) return;
    sweptFolders.add(identity);
    for (const name of readdirSync(folder)) {
      const mark = TEMPORARY_NAME.exec(name)?.[1];
      if (mark !== undefined && !isAlive(mark)) unlinkSync(`${folder}/${name}`);
    }
  } catch {
    // What we may not list or remove is another user's, and must not stop our own write.
  }
}

/** A name that nobody can guess. It starts with a dot, so that programs which read a whole folder pass it over. */
export function temporaryPath(folder: string, suffix = ''): string {
  sweep(folder);
  ownMark ??= markOf(process.pid);
  return `${folder}/.saltern-${ownMark}-${randomBytes(6).toString('hex')}${suffix}`;
}
