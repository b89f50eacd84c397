import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../../test/support/scratch-minion.ts';

test.each<[string, string[], string]>([
  ['basename', ['/a/b/'], ''],
  ['dirname', ['/a/b/'], '/a/b'],
  ['dirname', ['/a'], '/'],
  ['dirname', ['a'], ''],
  ['join', ['/a/', 'b', '../c'], '/a/b/../c'],
  ['join', ['/a', '/b', 'c'], '/b/c'],
  ['normpath', [''], '.'],
])('file.%s of %j is %j, as in Python', async (name, args, expected) => {
  const { call } = await scratchMinion();
  expect(await call(`file.${name}`, ...args)).toBe(expected);
});

test('a pattern that starts with a dash is no option for grep', async () => {
  const { root, call } = await scratchMinion({ flags: '--version\nother\n' });
  expect(await call('file.grep', join(root, 'flags'), '--version', '-n')).toMatchObject({
    retcode: 0,
    stdout: '1:--version',
  });
});

test('find deletes what it finds, but no folder that holds something else', async () => {
  const { root, call } = await scratchMinion({
    'tree/a.tmp': '',
    'tree/b.txt': '',
    'tree/c.tmp/d.tmp': '',
    'tree/e.tmp/kept': '',
  });
  const removed = await call('file.find', join(root, 'tree'), 'delete', keywords({ name: '*.tmp' }));
  expect(removed).toEqual(['a.tmp', 'c.tmp', 'c.tmp/d.tmp'].map((name) => join(root, 'tree', name)));
  expect(readdirSync(join(root, 'tree'), { recursive: true })).toEqual(['b.txt', 'e.tmp', 'e.tmp/kept']);
});

test('a folder is copied only with recurse, and never into itself', async () => {
  const { root, call } = await scratchMinion({ 'from/sub/file': 'text' });
  const [from, recurse] = [join(root, 'from'), keywords({ recurse: true })];
  await expect(call('file.copy', from, join(root, 'to'))).rejects.toThrow('without recurse flag');
  await expect(
    call('file.copy', from, join(from, 'sub'), keywords({ recurse: true, remove_existing: true })),
  ).rejects.toThrow('one in the other');
  await call('file.copy', from, join(root, 'to'), recurse);
  expect(readFileSync(join(root, 'to/sub/file'), 'utf8')).toBe('text');
});

test('copy takes the path that check_cmd adds to its arguments', async () => {
  const { root, call } = await scratchMinion({ 'hba.conf': 'old\n' });
  await call('file.copy', join(root, 'hba.conf'), join(root, 'hba.old'), join(root, 'candidate'));
  expect(await call('file.read', join(root, 'hba.old'))).toBe('old\n');
});
