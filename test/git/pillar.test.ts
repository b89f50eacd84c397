import { expect, test } from 'vitest';
import { scratchRepository } from '../support/git.ts';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';

const TOP = "'{{ saltenv }}': {'*': [data]}";
const branch = (name) => ({ 'top.sls': TOP, 'data.sls': `${name}: '{{ saltenv }}'\nlast: ${name}` });
const BRANCHES = { master: branch('master'), dev: branch('dev'), 'refs/tags/v1': branch('v1') };

async function pillarOf(remotes, { settings, files, ...asked } = {}) {
  const minion = await scratchMinion(files, { ext_pillar: [{ git: remotes }], ...settings });
  return minion.call('pillar.items', keywords(asked));
}

const NO_ENVIRONMENT = { _errors: [expect.stringContaining('No matching pillar environment')] };

test.each([
  ['a remote without a branch is master, and base', [['']], {}, { master: 'base', last: 'master' }],
  ['all environments merge in order', [['dev '], ['master ']], {}, { dev: 'dev', master: 'base', last: 'master' }],
  ['pillarenv picks one', [['dev '], ['master ']], { pillarenv: 'dev' }, { dev: 'dev', last: 'dev' }],
  ['env renames', [['v1 ', { env: 'prod' }], ['dev ']], { pillarenv: 'prod' }, { v1: 'prod', last: 'v1' }],
  [
    'git_pillar_base says which is base',
    [['dev ']],
    { settings: { git_pillar_base: 'dev' } },
    { dev: 'base', last: 'dev' },
  ],
  ['__env__ is base by default', [['__env__ ']], {}, { master: 'base', last: 'master' }],
  ['__env__ follows pillarenv', [['__env__ ']], { pillarenv: 'dev', saltenv: 'v1' }, { dev: 'dev', last: 'dev' }],
  ['or else saltenv', [['__env__ ']], { saltenv: 'v1' }, { v1: 'v1', last: 'v1' }],
  ['a pillarenv that no remote has is an error', [['dev ']], { pillarenv: 'qa' }, NO_ENVIRONMENT],
  ['so is a saltenv that __env__ cannot follow', [['__env__ ']], { saltenv: 'qa' }, NO_ENVIRONMENT],
  ['and such a pillarenv', [['__env__ ']], { pillarenv: 'qa' }, NO_ENVIRONMENT],
  ['unless there is a fallback', [['__env__ ', { fallback: 'dev' }]], { pillarenv: 'qa' }, { dev: 'qa', last: 'dev' }],
  ['all_saltenvs serves each', [['__env__ ', { all_saltenvs: 'v1' }]], { pillarenv: 'dev' }, { v1: 'dev', last: 'v1' }],
  ['a missing root is an error', [['dev ', { root: 'pilar' }]], {}, { _errors: [expect.stringContaining("'pilar'")] }],
  ['a missing branch is an error', [['qa ']], {}, { _errors: [expect.stringContaining('no such branch or tag')] }],
])('%s', async (_rule, remotes, asked, expected) => {
  const { url } = scratchRepository(BRANCHES);
  const written = remotes.map(([start, options]) => (options ? { [start + url]: [options] } : start + url));
  expect(await pillarOf(written, asked)).toEqual(expected);
});

test("a top file finds other remotes' files under their mountpoints, and the result lies over the roots", async () => {
  const top = "base: {'*': [own, web.nginx]}\nother: {'*': [absent]}";
  const main = scratchRepository({ master: { 'pillar/top.sls': top, 'pillar/own.sls': 'a: git\nlist: [1]' } });
  const web = scratchRepository({
    master: {
      'nginx.sls': "{% from 'web/port.jinja' import port %}port: {{ port }}",
      'port.jinja': '{% set port = 80 %}',
    },
  });
  const remotes = [
    { [`master ${main.url}`]: [{ root: 'pillar' }] },
    { [`master ${web.url}`]: [{ mountpoint: 'web/' }] },
  ];
  const files = { 'pillar/top.sls': "base: {'*': [a]}", 'pillar/a.sls': 'a: roots\nb: roots' };
  const settings = { pillar_merge_lists: true };
  expect(await pillarOf(remotes, { files, settings })).toEqual({ a: 'git', b: 'roots', list: [1], port: 80 });
  expect((await pillarOf(remotes, { settings: { git_pillar_includes: false } }))._errors).toEqual([
    expect.stringContaining("Specified SLS 'web.nginx' in environment 'base' is not available"),
  ]);
});

test('a minion cannot name a commit, and a remote that was never fetched is an error', async () => {
  const { url, commitOf } = scratchRepository(BRANCHES);
  expect(await pillarOf([`__env__ ${url}`], { pillarenv: commitOf('dev') })).toEqual(NO_ENVIRONMENT);
  expect(await pillarOf([{ [`${commitOf('dev')} ${url}`]: [{ env: 'base' }] }])).toEqual({ dev: 'base', last: 'dev' });
  expect(await pillarOf([`master ${url}2`])).toEqual({
    _errors: [expect.stringContaining('has not been fetched yet')],
  });
});

test('pillar_opts gives no credential away', async () => {
  const settings = {
    pillar_opts: true,
    store: 'postgres:///salt?password=SECRET',
    gitfs_password: 'SECRET',
    gitfs_remotes: ['https://SECRET@example.com/a', { 'https://u:SECRET@example.com/b': [{ passphrase: 'SECRET' }] }],
  };
  const { master } = await pillarOf([], { settings });
  expect(master.gitfs_remotes).toEqual(['https://example.com/a', { 'https://example.com/b': [{}] }]);
  expect(JSON.stringify(master)).not.toContain('SECRET');
});
