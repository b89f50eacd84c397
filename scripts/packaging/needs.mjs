// What the packed binaries ask of the host's own libraries.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder, isBinary, outputOf } from './tools.mjs';

/** Such as `{ library: 'libc.so.6', symbols: 'GLIBC_2.28' }`, each once, from the oldest version to the newest. */
export async function systemNeeds(root) {
  const report = await outputOf('readelf', ['--version-info', '--wide', ...filesUnder(root).filter(isBinary)], {
    cwd: root,
  });
  const needs = new Set();
  for (const [, library, lines] of report.matchAll(/File: (\S+) +Cnt: \d+\n((?:.* Name: .*\n)+)/g)) {
    if (existsSync(join(root, 'node/lib', library))) continue;
    for (const [, symbols] of lines.matchAll(/Name: (\S+)/g)) needs.add(`${library} ${symbols}`);
  }
  return [...needs]
    .map((need) => need.split(' '))
    .map(([library, symbols]) => ({ library, symbols }))
    .sort((one, other) => one.symbols.localeCompare(other.symbols, 'en', { numeric: true }));
}
