import { readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { ownStorage as storage } from './storage.ts';

async function* chunks(fault = '') {
  yield Buffer.from('new');
  if (fault) throw new Error(fault);
}

test.each([
  ['write', (path) => storage.write(path, 'new')],
  ['append', (path) => storage.append(path, 'new')],
  ['save', (path) => storage.save(path, chunks())],
  ['copyIn', (path) => storage.copyIn(path, `${scratchFolder({ source: 'new' })}/source`)],
])('%s makes a private file in private folders', async (_name, put) => {
  const root = scratchFolder();
  await put(`${root}/a/b/file`);
  expect(storage.read(`${root}/a/b/file`)?.toString()).toBe('new');
  expect(['a', 'a/b', 'a/b/file'].map((path) => statSync(`${root}/${path}`).mode & 0o777)).toEqual([
    0o700, 0o700, 0o600,
  ]);
});

test('a stream that breaks leaves the old file, and nothing beside it', async () => {
  const root = scratchFolder({ file: 'old' });
  await expect(storage.save(`${root}/file`, chunks('cut off'))).rejects.toThrow('cut off');
  expect([readdirSync(root), storage.read(`${root}/file`)?.toString()]).toEqual([['file'], 'old']);
});
