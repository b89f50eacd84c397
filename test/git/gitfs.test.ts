import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { openRoots, readTreeText } from '@saltern/tree';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { executable, link, scratchRepository } from '../support/git.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { scratchMinion } from '../support/scratch-minion.ts';
import { configured, served } from './served.ts';

const saying = (...names) => Object.fromEntries(names.map((name) => [name, { f: name.replace('refs/', '') }]));
const BRANCHES = saying('master', 'dev', 'feature/x', 'both', 'refs/tags/both', 'refs/tags/v1.0', 'refs/pull/7/head');
const ASKED = ['base', 'master', 'dev', 'feature/x', 'both', 'v1.0', 'qa', 'pr/7'];
const USUAL = { base: 'master', dev: 'dev', 'feature/x': 'feature/x', both: 'both', 'v1.0': 'tags/v1.0' };
const all = (text, names) => Object.fromEntries(names.map((name) => [name, text]));

test.each([
  ['branches and tags are environments', {}, {}, USUAL],
  ['base names another branch', { gitfs_base: 'dev' }, {}, { ...USUAL, base: 'dev', dev: undefined, master: 'master' }],
  ["the remote's option wins", { gitfs_base: 'dev' }, { base: 'master' }, USUAL],
  ['ref_types orders', {}, { ref_types: ['tag', 'branch'] }, { ...USUAL, both: 'tags/both' }],
  ['ref_types leaves out', { gitfs_ref_types: 'branch' }, {}, { ...USUAL, 'v1.0': undefined }],
  [
    'a mapped branch takes its new name',
    { gitfs_saltenv: [{ qa: [{ ref: 'dev' }] }] },
    {},
    { ...USUAL, qa: 'dev', dev: undefined },
  ],
  [
    'without mapping there is only what is named',
    { gitfs_disable_saltenv_mapping: true, gitfs_saltenv: [{ qa: [{ ref: 'dev' }] }] },
    { saltenv: [{ qa: [{ ref: 'v1.0' }] }] },
    { base: 'master', qa: 'tags/v1.0' },
  ],
  ['all_saltenvs serves every environment', {}, { all_saltenvs: 'dev' }, all('dev', Object.keys(USUAL))],
  [
    'names, globs and regular expressions select',
    { gitfs_saltenv_whitelist: ['base', 'v1.*', 'de.|both', '*/x'], gitfs_saltenv_blacklist: ['bot[h]', 'v'] },
    {},
    { ...USUAL, both: undefined },
  ],
  [
    'a list may be text with commas',
    { gitfs_ref_types: 'tag, branch' },
    { saltenv_blacklist: 'dev, feature/x{1,2}' },
    { base: 'master', both: 'tags/both', 'v1.0': 'tags/v1.0' },
  ],
  [
    'refspecs fetch other refs',
    {},
    { refspecs: ['+refs/pull/*/head:refs/remotes/origin/pr/*'] },
    { 'pr/7': 'pull/7/head' },
  ],
])('%s', async (_rule, settings, options, expected) => {
  const { files, text } = await served({
    ...settings,
    gitfs_remotes: [{ [scratchRepository(BRANCHES).url]: [options] }],
  });
  const found = await Promise.all(ASKED.map(async (name) => [name, await text('f', name)]));
  expect(Object.fromEntries(found)).toEqual(expected);
  expect(await files().environments()).toEqual(
    Object.keys(expected)
      .filter((name) => expected[name])
      .sort(),
  );
});

test('a fallback serves what is not there, a commit is an environment, and an annotated tag is its commit', async () => {
  const [first, second] = [scratchRepository(BRANCHES), scratchRepository({ main: { g: 'main' }, dev: { g: 'dev' } })];
  const tag = `object ${first.commitOf('dev')}\ntype commit\ntag v2\ntagger T <t@example.com> 0 +0000\n\nx\n`;
  first.git(['update-ref', 'refs/tags/v2', first.git(['mktag'], tag)]);
  first.git(['update-ref', 'refs/tags/signing-key', first.git(['hash-object', '-w', '--stdin'], 'no commit')]);
  const { files, text } = await served({ gitfs_remotes: [first.url, { [second.url]: [{ fallback: 'main' }] }] });
  expect([await text('g'), await text('g', 'dev'), await text('g', 'any')]).toEqual(['main', 'dev', 'main']);
  expect([await text('f', first.commitOf('dev').slice(0, 8)), await text('f', 'v2')]).toEqual(['dev', 'dev']);
  for (const name of ['signing-key', 'deadbeef', 'dev~0', 'dev:f', '--all', 'a\nb']) {
    expect(await text('f', name)).toBeUndefined();
  }
  expect(await files().environments()).not.toContain('signing-key');
});

test('a commit is no way to a branch that is not served, and short ids cannot be tried through', async () => {
  const remote = scratchRepository(saying('master', 'secret'));
  const older = remote.commitOf('master');
  const newer = remote.git([
    '-c',
    'user.name=T',
    '-c',
    'user.email=t@example.com',
    'commit-tree',
    '-m',
    'x',
    '-p',
    older,
    `${older}^{tree}`,
  ]);
  remote.git(['update-ref', 'refs/heads/master', newer]);
  for (const lists of [
    { gitfs_saltenv_blacklist: 'secret' },
    { gitfs_env_blacklist: 'secret' },
    { gitfs_env_whitelist: 'base,[0-9a-f]+' },
  ]) {
    const { text } = await served({ ...lists, gitfs_remotes: [remote.url] });
    const asked = [older, older.slice(0, 4), 'secret', remote.commitOf('secret')];
    expect(await Promise.all(asked.map((name) => text('f', name)))).toEqual([
      'master',
      undefined,
      undefined,
      undefined,
    ]);
  }
});

test('what a remote that was never fetched might serve is an error', async () => {
  const absent = { [`${scratchFolder()}/absent.git`]: [{ mountpoint: 'm' }, { saltenv_blacklist: 'dev' }] };
  const { files, text } = await served({
    gitfs_remotes: [absent, scratchRepository({ master: { f: 'f', 'm/f': 'later' } }).url],
  });
  for (const asking of [() => text('m/f'), () => files().list('base'), () => files().environments()])
    await expect(asking()).rejects.toThrow('has not been fetched yet');
  expect([await text('f'), await text('m/f', 'dev')]).toEqual(['f', undefined]);
});

test("a damaged file in the cache is taken from the mirror again, and another system's folders are not served", async () => {
  const { files, text } = await served({
    gitfs_remotes: [scratchRepository({ master: { f: 'right', '.svn/wc.db': '' } }).url],
  });
  writeFileSync((await files().find('base', 'f')).localPath, 'wrong');
  expect([await text('f'), await text('.svn/wc.db'), (await files().list('base')).files]).toEqual([
    'right',
    undefined,
    ['f'],
  ]);
});

test('no ref passes for another branch, or for a commit', async () => {
  const remote = scratchRepository(saying('master', 'master\u2028x', 'master\u2029x'));
  const id = remote.commitOf('master');
  remote.push(saying(id, `refs/tags/${id.slice(0, 8)}`));
  const textWith = async (options) => (await served({ gitfs_remotes: [{ [remote.url]: [options] }] })).text('f');
  expect(await textWith({})).toBe('master');
  expect(await textWith({ base: id })).toBe('master');
  expect(await textWith({ base: id.slice(0, 8), ref_types: ['sha'] })).toBeUndefined();
});

test('a ref that the config names and the remote lacks is warned of, once', async () => {
  const { url } = scratchRepository(saying('main'));
  const { logged, update } = await served({ gitfs_remotes: [url], gitfs_saltenv: [{ qa: [{ ref: 'main' }] }] });
  await update();
  expect(logged).toEqual([`${url} has no branch or tag 'master' to serve as 'base'`]);
});

test("a mirror checks its server's certificate if any of its remotes asks for that", () => {
  const url = 'https://example.com/r.git';
  const { sources } = configured({ gitfs_remotes: [url, { [url]: [{ ssl_verify: false }] }] });
  expect([...sources.mirrors.values()]).toMatchObject([{ access: { verifiesTls: true } }]);
});

test('root and mountpoint place a folder, also for one environment', async () => {
  const tree = { 'salt/a': 'a', 'salt/sub/run': executable('#!'), 'other/b': 'b', README: '' };
  const options = [{ root: 'salt/' }, { mountpoint: 'salt://x/y' }, { saltenv: [{ dev: [{ root: 'other' }] }] }];
  const { files, text } = await served({
    gitfs_remotes: [{ [scratchRepository({ master: tree, dev: tree }).url]: options }],
  });
  expect(await files().list('base')).toMatchObject({
    files: ['x/y/a', 'x/y/sub/run'],
    directories: ['x', 'x/y', 'x/y/sub'],
  });
  expect(await files().list('base', 'x')).toMatchObject({ directories: ['x/y', 'x/y/sub'] });
  expect((await files().list('base', 'x/y/sub')).files).toEqual(['x/y/sub/run']);
  expect((await files().list('base', 'z')).files).toEqual([]);
  expect([await text('x/y/a'), await text('a'), await text('x/y'), await text('x/y/b', 'dev')]).toEqual([
    'a',
    undefined,
    undefined,
    'b',
  ]);
  expect([await files().find('base', 'x/y/a'), await files().find('base', 'x/y/sub/run')]).toMatchObject([
    { mode: 0o644 },
    { mode: 0o755 },
  ]);
});

test.each([
  [['roots', 'gitfs'], 'roots'],
  [['git', 'roots'], 'first'],
])('with %j the first that has a file serves it', async (fileserver_backend, winner) => {
  const remotes = [{ f: 'first' }, { f: 'second', g: 'second' }].map((master) => scratchRepository({ master }).url);
  const file_roots = { base: [scratchFolder({ f: 'roots', h: 'roots' })], local: [] };
  const { files, text } = await served({ fileserver_backend, file_roots, gitfs_remotes: remotes });
  expect([await text('f'), await text('g'), await text('h')]).toEqual([winner, 'second', 'roots']);
  expect([(await files().list('base')).files, await files().environments()]).toEqual([
    ['f', 'g', 'h'],
    ['base', 'local'],
  ]);
});

test('links are followed as in the file roots, and nothing leads out of the root', async () => {
  const outside = join(scratchFolder({ secret: 'secret' }), 'secret');
  const inside = { 'salt/d/f': 'f', 'salt/to-f': link('d/f'), 'salt/to-d': link('../salt/d'), 'salt/d/up': link('..') };
  const broken = { 'salt/loop': link('loop'), 'salt/dangling': link('none'), 'salt/hidden.swp': '' };
  const leaving = {
    'salt/abs': link(outside),
    'salt/above': link('../../x'),
    'salt/beside': link('../pillar'),
    'pillar/p': 'p',
  };
  const { url } = scratchRepository({ master: { ...inside, ...broken, ...leaving } });
  const { files, text } = await served({ gitfs_root: 'salt', gitfs_remotes: [url], file_ignore_glob: '*.swp' });
  for (const path of ['to-f', 'to-d/f', 'd/up/d/f', './d//f']) expect(await text(path)).toBe('f');
  for (const path of ['loop', 'dangling', '../pillar/p', 'd/../to-f', outside, 'hidden.swp', 'd', 'd/f/x']) {
    expect(await text(path)).toBeUndefined();
  }
  for (const path of ['abs', 'above', 'beside/p', 'beside/absent'])
    await expect(text(path)).rejects.toThrow('leads outside');
  const { symlinks, ...listing } = await files().list('base');
  expect(listing).toEqual({ files: ['d/f', 'to-d/f', 'to-f'], directories: ['d', 'to-d'] });
  expect(symlinks.get('to-f')).toBe('d/f');
});

test('any tree of files and links is served as its checkout would be', async () => {
  const paths = ['a', 'b', 'd/a', 'd/b', 'd/e/a', 'e/d'];
  const target = fc.array(fc.constantFrom('a', 'b', 'd', 'd', 'e', '..', '..', '.', 'salt'), {
    minLength: 1,
    maxLength: 3,
  });
  const entries = fc.array(fc.option(target, { freq: 3 }), { minLength: paths.length, maxLength: paths.length });
  const trees = fc
    .sample(entries, { numRuns: 25, seed: 8 })
    .map((targets) =>
      Object.fromEntries(
        paths.map((path, index) => [`salt/${path}`, targets[index] ? link(targets[index].join('/')) : path]),
      ),
    );
  const { url } = scratchRepository(Object.fromEntries(trees.map((tree, index) => [`t${index}`, tree])));
  const { files, settings } = await served({ gitfs_root: 'salt', gitfs_remotes: [url] });
  const asked = paths.flatMap((path) => [path, ...paths.map((more) => `${path}/${more}`)]);
  const seenIn = async (tree, saltenv) => ({
    listing: await tree.list(saltenv),
    texts: await Promise.all(asked.map((path) => readTreeText(tree, saltenv, path).catch(() => undefined))),
  });
  for (const [index, tree] of trees.entries()) {
    const [checkout, saltenv] = [scratchFolder(), `t${index}`];
    for (const [path, file] of Object.entries(tree)) {
      mkdirSync(dirname(join(checkout, path)), { recursive: true });
      if (file.mode) symlinkSync(file.text, join(checkout, path));
      else writeFiles(checkout, { [path]: file });
    }
    const roots = openRoots(new Map([[saltenv, [join(checkout, 'salt')]]]), settings);
    expect(await seenIn(files(), saltenv), JSON.stringify(tree)).toEqual(await seenIn(roots, saltenv));
  }
});

test("a file is served as it was committed: no attribute, filter or hook has a say, nor a caller's variables", async () => {
  const home = scratchFolder({ 'hooks/reference-transaction': '#!/bin/sh\ntouch ROOT/ran\n' });
  chmodSync(join(home, 'hooks/reference-transaction'), 0o755);
  writeFiles(home, {
    config: '[core]\nhooksPath = ROOT/hooks\nautocrlf = true\n[filter "x"]\nsmudge = touch ROOT/ran\n',
  });
  const large = randomBytes(3_000_000);
  const { url } = scratchRepository({
    master: { '.gitattributes': '* filter=x ident export-ignore', f: '$Id$\n', large, empty: '' },
  });
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(home, 'config'));
  vi.stubEnv('GIT_OBJECT_DIRECTORY', join(home, 'absent'));
  const { files, text } = await served({ gitfs_remotes: [url] });
  const [big, ...small] = await Promise.all([files().find('base', 'large'), text('f'), text('empty'), text('f')]);
  expect(small).toEqual(['$Id$\n', '', '$Id$\n']);
  expect(readFileSync(big.localPath).equals(large)).toBe(true);
  expect(existsSync(join(home, 'ran'))).toBe(false);
});

test('an update follows forced pushes and deletions, while an earlier revision stays readable', async () => {
  const remote = scratchRepository({ master: { f: 'old' }, gone: { f: 'gone' }, 'tmp_a/b': {} });
  const { sources, update, text, files, settings } = await served({ gitfs_remotes: [remote.url] });
  const before = sources.files(sources.current());
  expect(await update()).toEqual(['same']);
  remote.git(['update-ref', '-d', 'refs/heads/gone']);
  remote.push({ master: { f: 'new' }, 'gone/again': { f: '' } });
  const [mirror] = readdirSync(join(settings.data_dir, 'git/mirrors'));
  writeFiles(join(settings.data_dir, 'git/mirrors', mirror), { 'repository.git/refs/remotes/origin/master.lock': '' });
  expect(await update()).toEqual(['changed']);
  expect([await text('f'), await files().environments()]).toEqual(['new', ['base', 'gone/again', 'tmp_a/b']]);
  expect([await readTreeText(before, 'base', 'f'), await readTreeText(before, 'gone', 'f')]).toEqual(['old', 'gone']);
});

test('files that go unused are removed, and come back when they are asked for', async () => {
  const { sources, files, text } = await served({
    gitfs_remotes: [scratchRepository({ master: { a: 'a', b: 'b' } }).url],
  });
  const [a, b] = [await files().find('base', 'a'), await files().find('base', 'b')];
  for (const { localPath } of [a, b]) utimesSync(localPath, 0, 0);
  await text('a');
  await sources.removeUnused();
  expect([existsSync(a.localPath), existsSync(b.localPath), await text('b')]).toEqual([true, false, 'b']);
});

test('a masterless minion fetches for itself, and does without a remote that is gone', async () => {
  const remote = scratchRepository({
    master: {
      'top.sls': "base: {'*': [motd]}",
      'motd.sls': 'motd: {file.managed: [{name: "{{ opts.root_dir }}/motd"}, {source: "salt://motd"}]}',
      motd: 'hello',
    },
  });
  const settings = { fileserver_backend: ['gitfs', 's3fs'], gitfs_remotes: [remote.url], gitfs_update_interval: 0.001 };
  const minion = await scratchMinion({}, settings);
  await minion.call('state.apply');
  expect(readFileSync(join(minion.root, 'motd'), 'utf8')).toBe('hello');
  rmSync(remote.folder, { recursive: true });
  expect(await minion.call('cp.get_file_str', 'salt://motd')).toBe('hello');
  expect(minion.logged.join('\n')).toMatch(
    /no fileserver_backend 's3fs'.*Cannot fetch file:.*last good tree stays in service/s,
  );
});

test.each([
  [
    { 'https://example.com/r.git': [{ mountpont: 'x' }] },
    "gitfs remote https://example.com/r.git: unknown option 'mountpont'",
  ],
  [{ '/r.git': [{ root: '../x' }] }, "'root' cannot hold '..'"],
  [{ '/r.git': [{ ref_types: ['bookmark'] }] }, 'only branch, tag and sha'],
  [{ '/r.git': [{ update_interval: 0 }] }, 'a number of seconds above 0'],
  [{ '/r.git': [{ saltenv: [{ qa: [{ branch: 'x' }] }] }] }, "saltenv qa: unknown option 'branch'"],
  [{ '/r.git': [{ refspecs: '+refs/*:refs/*' }] }, 'must fetch into refs/remotes/origin/'],
  [{ '/r.git': ['root'] }, "must be written as '- name: value'"],
  [{ 'https://example.com/r.git': [{ user: 'u' }] }, "both 'user' and 'password'"],
  [{ 'http://example.com/r.git': [{ user: 'u', password: 'p' }] }, 'not sent over plain HTTP'],
  ['https://u:pass/word@example.com/r.git', 'gitfs remote https://example.com/r.git: this URL cannot be read'],
  ['ssh://u:password@example.com/r.git', 'gitfs remote ssh://u@example.com/r.git: only an HTTP URL'],
  ['--upload-pack=x:y', 'not the URL of a repository'],
  ['ext::true', 'not the URL of a repository'],
])('%j is refused before anything is fetched', (remote, message) => {
  expect(() => configured({ gitfs_remotes: [remote] })).toThrow(message);
});
