import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../../test/support/scratch-minion.ts';

const listing = (folder: string): string[] => readdirSync(folder, { recursive: true }).map(String).sort();

async function withLinksOut(files = {}) {
  const minion = await scratchMinion({ 'outside/file': 'theirs', 'tree/own': '', ...files });
  const [tree, outside] = [join(minion.root, 'tree'), join(minion.root, 'outside')];
  chmodSync(join(outside, 'file'), 0o600);
  symlinkSync(outside, join(tree, 'to-folder'));
  symlinkSync(join(outside, 'file'), join(tree, 'to-file'));
  const look = () => [
    listing(outside),
    readFileSync(join(outside, 'file'), 'utf8'),
    ...[outside, join(outside, 'file')].map((path) => statSync(path).mode),
  ];
  return { ...minion, tree, look, before: look() };
}

test.each<[string, object]>([
  ['file.directory', { recurse: ['mode'], mode: 777 }],
  ['file.directory', { clean: true }],
  ['file.recurse', { source: 'salt://site', file_mode: 666, dir_mode: 777, clean: true }],
  ['file.tidied', { rmdirs: true }],
])('%s with %j follows no link out of the tree, and settles', async (fun, args) => {
  const { tree, state, look, before } = await withLinksOut({ 'salt/site/to-file': 'ours' });
  expect(await state(fun, { name: tree, ...args })).toMatchObject({ result: true });
  expect(look()).toEqual(before);
  expect(await state(fun, { name: tree, ...args, test: true })).toMatchObject({ result: true, changes: {} });
});

test('clean spares an excluded file deep in a stray folder, and of a folder only what is excluded', async () => {
  const { root, state } = await scratchMinion({
    'tree/old/a.keep': '',
    'tree/old/b': '',
    'tree/mine/c': '',
    'tree/named/e': '',
    'tree/d': '',
  });
  await state('file.directory', { name: join(root, 'tree'), clean: true, exclude_pat: ['*.keep', 'mine/*', 'named'] });
  expect(listing(join(root, 'tree'))).toEqual(['mine', 'mine/c', 'named', 'old', 'old/a.keep']);
});

test('recurse previews what it will clean, and with clean replaces what is of the wrong kind', async () => {
  const sources = { 'salt/site/file': 'a', 'salt/site/folder/b': 'b', 'salt/site-other/c': '' };
  const { root, state } = await scratchMinion({ ...sources, 'tree/file/x': '', 'tree/folder': '' });
  const args = { name: join(root, 'tree'), source: 'salt://site' };
  expect((await state('file.recurse', args)).result).toBe(false);
  expect((await state('file.recurse', { ...args, clean: true, test: true })).comment).toContain(
    `#### removed ####\n${join(root, 'tree/file/x')}`,
  );
  expect((await state('file.recurse', { ...args, clean: true })).result).toBe(true);
  expect(listing(args.name)).toEqual(['file', 'folder', 'folder/b']);
});

test('recurse keeps links as links', async () => {
  const { root, state } = await scratchMinion({ 'salt/site/folder/a': 'a' });
  symlinkSync('folder', join(root, 'salt/site/link'));
  const args = { name: join(root, 'tree'), source: 'salt://site', keep_symlinks: true, sym_mode: 640 };
  expect(await state('file.recurse', args)).not.toHaveProperty('warnings');
  expect([readlinkSync(join(root, 'tree/link')), (await state('file.recurse', args)).changes]).toEqual(['folder', {}]);
});

test('tidied goes by name, and by age or size', async () => {
  const { root, state } = await scratchMinion({
    'logs/old.log': '',
    'logs/old.txt': '',
    'logs/new.log': '',
    'logs/big.log': 'x'.repeat(2048),
  });
  for (const name of ['old.log', 'old.txt']) utimesSync(join(root, 'logs', name), 0, 0);
  await state('file.tidied', { name: join(root, 'logs'), matches: ['.*\\.log'], age: 7, size: '2k' });
  expect(listing(join(root, 'logs'))).toEqual(['new.log', 'old.txt']);
});

test('tidied keeps a folder that holds what is to be kept', async () => {
  const { root, state } = await scratchMinion({ 'tmp/a/precious': '', 'tmp/b/junk': '' });
  await state('file.tidied', { name: join(root, 'tmp'), rmdirs: true, exclude: ['precious'] });
  expect(listing(join(root, 'tmp'))).toEqual(['a', 'a/precious']);
});

test.each(['file.copy', 'file.rename'])(
  '%s with force does not destroy a source that lies in its target',
  async (fun) => {
    const { root, state } = await scratchMinion({ 'target/source': 'only copy' });
    const source = join(root, 'target/source');
    expect([
      (await state(fun, { name: join(root, 'target'), source, force: true })).result,
      existsSync(source),
    ]).toEqual([false, true]);
  },
);

test('recurse with merge takes each path from the first source that has it', async () => {
  const own = { 'salt/own/both': 'own', 'salt/own/kind': 'file' };
  const { root, state } = await scratchMinion({ ...own, 'salt/all/both': '', 'salt/all/kind/x': '', 'salt/all/y': '' });
  const name = join(root, 'tree');
  await state('file.recurse', { name, source: ['salt://none', 'salt://own', 'salt://all'], merge: true });
  expect([listing(name), readFileSync(join(name, 'both'), 'utf8')]).toEqual([['both', 'kind', 'y'], 'own']);
});

test('tidied with followlinks enters a linked folder, once', async () => {
  const { root, tree, state } = await withLinksOut();
  symlinkSync(tree, join(root, 'outside/back'));
  await state('file.tidied', { name: tree, followlinks: true, rmlinks: false });
  expect(readdirSync(join(root, 'outside'))).toEqual(['back']);
});

test.each(['', '..', 'file/inside'])('the backupname %j is refused, and nothing goes', async (backupname) => {
  const { root, state } = await scratchMinion({ 'tree/file': '', 'tree/other': '' });
  for (const fun of ['file.directory', 'file.symlink']) {
    const args = { name: join(root, 'tree/file'), backupname, force: true };
    expect((await state(fun, fun === 'file.symlink' ? { ...args, target: 'other' } : args)).result).toBe(false);
  }
  expect(listing(join(root, 'tree'))).toEqual(['file', 'other']);
});
