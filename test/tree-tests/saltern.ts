import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export const REPOSITORY = join(import.meta.dirname, '../..');

export function saltern(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync(join(REPOSITORY, 'dist/bin/saltern'), args, { cwd, encoding: 'utf8' });
  return { status, stdout, stderr };
}

/** By the name of each test: `ok`, or else the message. */
export function verdictsIn(stdout) {
  const found = stdout.matchAll(/^(ok|FAIL) +\S+: (.*)\n((?: {5}.*\n)*)/gm);
  return Object.fromEntries(
    [...found].map(([, word, name, message]) => [name, word === 'ok' ? word : message.replace(/^ {5}/gm, '').trim()]),
  );
}
