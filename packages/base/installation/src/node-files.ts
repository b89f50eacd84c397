import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UserError } from '@saltern/values';
import { readBinary } from './elf.ts';

/** Every host with glibc has these. */
const BASE_LIBRARY = /^(ld-linux-[\w-]+|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so\.\d+$/;

/** The shared libraries in the `lib/` beside Node's `bin/` that it loads, by name. Any other must be the base system's. */
export function librariesOf(node: string): Map<string, string> {
  const folder = join(dirname(node), '../lib');
  const found = new Map<string, string>();
  function follow(path: string): void {
    const { needs, searchPath } = readBinary(path);
    const looksThere = searchPath.some(
      (entry) =>
        /^\$\{?ORIGIN\b/.test(entry) && resolve(dirname(path), entry.replace(/^\$\{?ORIGIN\}?/, '.')) === folder,
    );
    for (const name of needs) {
      const library = join(folder, name);
      if (found.has(name)) continue;
      if (looksThere && existsSync(library)) {
        found.set(name, realpathSync(library));
        follow(library);
      } else if (!BASE_LIBRARY.test(name)) {
        throw new UserError(`${node} cannot be taken to another host: it needs this system's ${name}`, {
          hint: "Use a Node from nodejs.org or conda-forge, or Saltern's package.",
        });
      }
    }
  }
  follow(node);
  return found;
}
