import { spawn } from 'node:child_process';
import { readlinkSync, realpathSync } from 'node:fs';
import type { Socket } from 'node:net';
import { temporaryPathIn, temporaryPrefix } from '@saltern/disk';

/** `sort` gives nothing until its input ends, which is when our process does, in whatever way. */
const CLEAN_UP = `trap '' HUP INT TERM; sort | while IFS= read -r folder; do
  for file in "$folder/$1"*; do if [ -e "$file" ] || [ -L "$file" ]; then rm -rf -- "$file"; fi; done
done`;

const watchedFolders = new Set<string>();
let cleaner: Socket | undefined;

function startCleaner(): Socket {
  const child = spawn('/bin/sh', ['-c', CLEAN_UP, 'saltern-cleaner', temporaryPrefix()], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without it, the next process that writes in the folder still clears up.
  for (const part of [child, child.stdin]) part.on('error', () => {});
  child.unref();
  return (child.stdin as Socket).unref();
}

/** A name for a temporary file or folder, which is removed at once if this process is killed. */
export function temporaryPath(folder: string, suffix = ''): string {
  // The kernel names a folder that is held open in one call, where `realpath` takes one for each part of its path.
  const real = /^\/proc\/self\/fd\/\d+$/.test(folder) ? readlinkSync(folder) : realpathSync.native(folder);
  if (!watchedFolders.has(real) && !real.includes('\n')) {
    watchedFolders.add(real);
    cleaner ??= startCleaner();
    cleaner.write(`${real}\n`);
  }
  return temporaryPathIn(folder, suffix);
}
