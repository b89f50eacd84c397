import { randomUUID } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { isAlive, markOf } from './process-mark.ts';
import { removeTree } from './remove.ts';

const TEMPORARY_NAME = /^\.saltern-(\d+-\w*)-[0-9a-f]{12}/;

const sweptFolders = new Set<string>();
let ownPrefix: string | undefined;

/** A killed process cannot remove its temporary file, so the next one that writes in that folder does. */
function sweep(folder: string): void {
  try {
    // The name would not do: a folder that is held open goes by the number of its descriptor.
    const { dev, ino, birthtimeMs } = statSync(folder);
    const identity = `${dev} ${ino} ${birthtimeMs}`;
    if (sweptFolders.has(identity)) return;
    sweptFolders.add(identity);
    for (const name of readdirSync(folder)) {
      const mark = TEMPORARY_NAME.exec(name)?.[1];
      if (mark !== undefined && !isAlive(mark)) removeTree(`${folder}/${name}`);
    }
  } catch {
    // What we may not list or remove is another user's, and must not stop our own write.
  }
}

/** What all temporary names of this process start with. Programs that read a whole folder pass over the dot. */
export const temporaryPrefix = (): string => (ownPrefix ??= `.saltern-${markOf(process.pid)}-`);

/** A name in the folder that nobody can guess, and that is cleared away if this process dies. */
export function temporaryPathIn(folder: string, suffix = ''): string {
  sweep(folder);
  // The end of a UUID is all chance, and Node draws many at once.
  return `${folder}/${temporaryPrefix()}${randomUUID().slice(-12)}${suffix}`;
}
