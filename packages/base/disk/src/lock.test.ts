import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { markOf, tryLock, withLock, writeAtomically } from './index.ts';

test('contenders hold the lock one at a time', async () => {
  const folder = scratchFolder();
  let count = 0;
  const increment = async () => {
    const seen = count;
    await nextTurn();
    count = seen + 1;
  };
  await Promise.all(Array.from({ length: 20 }, () => withLock(folder, increment)));
  expect([count, readdirSync(folder)]).toEqual([20, []]);
});

test("a lock names its holder, and is free once that process has died or its pid is another's", async () => {
  const folder = scratchFolder();
  const holder = spawn('sleep', ['60']);
  writeFileSync(join(folder, `${markOf(holder.pid)}.1`), 'busy');
  writeFileSync(join(folder, `${process.pid}-anotherboot.1`), '');
  expect(await tryLock(folder)).toEqual({ holder: { pid: holder.pid, note: 'busy' } });
  holder.kill('SIGKILL');
  await once(holder, 'exit');
  expect(await tryLock(folder)).toHaveProperty('release');
});

test('a write that fails or yields leaves the old file and nothing else', () => {
  const folder = scratchFolder({ file: 'old' });
  writeAtomically(join(folder, 'file'), 'new', { keepExisting: true });
  expect(() => writeAtomically(join(folder, 'file'), 'new', { mode: -1 })).toThrow();
  expect([readFileSync(join(folder, 'file'), 'utf8'), readdirSync(folder)]).toEqual(['old', ['file']]);
});

test('a write clears away what a killed one left in its folder', () => {
  const folder = scratchFolder({ '.saltern-4194304-0-0123456789ab': 'secret' });
  writeAtomically(join(folder, 'file'), 'new');
  expect(readdirSync(folder)).toEqual(['file']);
});
