import { closeSync, fstatSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { writeAll } from './write-all.ts';

function openToAppend(path: string): { descriptor: number; dev: bigint; ino: bigint } {
  mkdirSync(dirname(path), { recursive: true });
  const descriptor = openSync(path, 'a', 0o600);
  const { dev, ino } = fstatSync(descriptor, { bigint: true });
  return { descriptor, dev, ino };
}

/**
 * Gives a writer of lines to whichever file has the name at the time. It looks before each line, since a daemon's jobs
 * and workers write to the same file, and a signal from logrotate would reach only the daemon.
 */
export function openLogFile(name: string): (line: string) => void {
  const path = resolve(name);
  let file = openToAppend(path);
  return (line) => {
    try {
      const named = statSync(path, { bigint: true, throwIfNoEntry: false });
      if (named?.ino !== file.ino || named.dev !== file.dev) {
        const renamed = file;
        file = openToAppend(path);
        closeSync(renamed.descriptor);
      }
    } catch {
      // Until a new file can be made, the renamed one takes the lines.
    }
    writeAll(file.descriptor, line);
  };
}
