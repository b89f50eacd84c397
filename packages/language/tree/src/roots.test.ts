import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { minionSchema } from '@saltern/config';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { expandSls, type FileTree, findSls, listSls, openRoots, parseSaltUrl, readTreeText } from './index.ts';

function treeOver(root: string, roots: Record<string, string[]>, settings: object = {}): FileTree {
  const folders = Object.entries(roots).map(([name, paths]) => [name, paths.map((path) => join(root, path))] as const);
  return openRoots(new Map(folders), minionSchema.parse(settings));
}

test('the first root that has a file serves it, and a listing joins all roots', async () => {
  const root = scratchFolder({ 'one/a': '1', 'two/a': '2', 'two/d/e/b': '3', 'two/dx': '' });
  const files = treeOver(root, { base: ['absent', 'one', 'two'] });
  expect(await readTreeText(files, 'base', 'a')).toBe('1');
  expect(await files.find('base', 'd')).toBeUndefined();
  expect(await files.find('other', 'a')).toBeUndefined();
  expect(await files.list('base')).toMatchObject({ files: ['a', 'd/e/b', 'dx'], directories: ['d', 'd/e'] });
  expect(await files.list('base', 'd/')).toMatchObject({ files: ['d/e/b'], directories: ['d/e'] });
});

test.each(['../secret', 'd/../../secret', 'ROOT/secret', '/d/a', 'd/a\0', 'pipe', 'x'.repeat(300), ''])(
  '%.20j is not served',
  async (path) => {
    const root = scratchFolder({ secret: 's', 'salt/d/a': '' });
    execFileSync('mkfifo', [join(root, 'salt/pipe')]);
    const files = treeOver(root, { base: ['salt'] });
    expect(await files.find('base', path.replace('ROOT', root))).toBeUndefined();
    expect((await files.list('base')).files).toEqual(['d/a']);
    expect((await files.list('base', '..')).files).toEqual([]);
  },
);

function linkedTree(settings: (root: string) => object = () => ({})): FileTree {
  const root = scratchFolder({ 'salt/d/a': 'a', 'salt-private/key': 'k' });
  const links = { file: 'd/a', folder: 'd', out: '../salt-private', dangling: 'nowhere', 'd/up': '..' };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, 'salt', path));
  return treeOver(root, { base: ['salt'] }, settings(root));
}

test('links are followed inside the roots only, and circles are cut', async () => {
  const files = linkedTree();
  const listing = await files.list('base');
  expect(listing.files).toEqual(['d/a', 'file', 'folder/a']);
  expect(listing.symlinks.get('dangling')).toBe('nowhere');
  expect(await readTreeText(files, 'base', 'folder/a')).toBe('a');
  for (const path of ['out/key', 'out/absent']) {
    await expect(files.find('base', path)).rejects.toThrow("The symbolic link 'out' leads outside the roots");
  }
});

test.each<[string, (root: string) => object, string[]]>([
  ['symlink_targets', (root) => ({ symlink_targets: [`${root}/salt-*`] }), ['d/a', 'file', 'folder/a', 'out/key']],
  ['fileserver_followsymlinks', () => ({ fileserver_followsymlinks: false }), ['d/a', 'file']],
  ['fileserver_ignoresymlinks', () => ({ fileserver_ignoresymlinks: true }), ['d/a']],
  ['file_ignore_glob', () => ({ file_ignore_glob: 'f*' }), ['d/a']],
  ['file_ignore_regex', () => ({ file_ignore_regex: '/folder($|/)' }), ['d/a', 'file']],
])('under %s, what is listed is what is found', async (_name, settings, expected) => {
  const files = linkedTree(settings);
  expect((await files.list('base')).files).toEqual(expected);
  for (const path of ['d/a', 'file', 'folder/a', 'out/key']) {
    expect(Boolean(await files.find('base', path).catch(() => undefined))).toBe(expected.includes(path));
  }
});

test("no path, link or letter case reaches version control's folders", async () => {
  const hidden = [
    '.git/config',
    'a/.GIT/config',
    '.hg/hgrc',
    'a/.svn/wc.db',
    'a/.git./config',
    'GIT~1/config',
    'b/.git',
  ];
  const root = scratchFolder(Object.fromEntries([...hidden, '.gitignore', 'a/x.git/f'].map((path) => [path, ''])));
  for (const [path, target] of Object.entries({ repo: '.git', conf: 'repo/config', 'a/top': '..' }))
    symlinkSync(target, join(root, path));
  const files = treeOver(root, { base: ['.'] });
  for (const path of [...hidden, './/.git/config', 'repo/config', 'conf', 'a/top/.git/config'])
    expect(await files.find('base', path), path).toBeUndefined();
  expect(await files.list('base')).toMatchObject({
    files: ['.gitignore', 'a/x.git/f'],
    directories: ['a', 'a/x.git', 'b'],
  });
  for (const folder of ['.git', 'repo']) expect((await files.list('base', folder)).files).toEqual([]);
});

test('roots may be patterns, and __env__ serves any environment with a plain name', async () => {
  const root = scratchFolder({ 'f/b/x': 'b', 'f/a/x': 'a', 'f/.hidden/y': '', 'envs/dev/x': 'dev', x: 'secret' });
  const files = treeOver(root, { base: ['f/*'], __env__: ['envs/__env__'] });
  expect(await files.environments()).toEqual(['base']);
  expect((await files.list('base')).files).toEqual(['x']);
  expect([await readTreeText(files, 'base', 'x'), await readTreeText(files, 'dev', 'x')]).toEqual(['a', 'dev']);
  for (const name of ['..', 'dev/../..', '*', '']) expect(await files.find(name, 'x')).toBeUndefined();
});

test.each([0, 60_000])('a hash follows an edit that keeps size and time, %i ms later', async (laterMs) => {
  const root = scratchFolder();
  const path = join(root, 'a');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + laterMs);
  onTestFinished(() => clock.mockRestore());
  for (const letter of ['a', 'b']) {
    // The minute is only pretended, so the kernel's own clock must be given time to tick.
    if (laterMs > 0) execFileSync('sleep', ['0.02']);
    writeFileSync(path, letter.repeat(600_000));
    utimesSync(path, 1, 1);
    const file = await treeOver(root, { base: ['.'] }).find('base', 'a');
    expect(file?.sha256()).toBe(createHash('sha256').update(readFileSync(path)).digest('hex'));
  }
});

test('SLS names stand for files', async () => {
  const root = scratchFolder({
    'a.sls': '\ufeffown',
    'a/init.sls': 'init',
    'a/b/init.sls': 'b',
    'a/c.sls': '',
    'a/x.txt': '',
  });
  const files = treeOver(root, { base: ['.'] });
  expect(await findSls(files, 'base', 'a')).toEqual({ path: 'a.sls', source: 'own' });
  expect(await findSls(files, 'base', 'a.b')).toEqual({ path: 'a/b/init.sls', source: 'b' });
  expect(await listSls(files, 'base')).toEqual(['a', 'a.b', 'a.c']);
  expect(await expandSls(files, 'base', 'a.*')).toEqual(['a.b', 'a.c']);
  expect(await expandSls(files, 'base', 'z*')).toEqual(['z*']);
});

test.each([
  ['salt://a/b.conf', { path: 'a/b.conf' }],
  ['salt:///a?saltenv=dev', { path: 'a', saltenv: 'dev' }],
  ['salt://|a?b', { path: 'a?b' }],
  ['/srv/a', undefined],
])('the URL %s', (url, expected) => expect(parseSaltUrl(url)).toEqual(expected));
