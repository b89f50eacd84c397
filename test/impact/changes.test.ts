import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { impactAsMarkdown } from '@saltern/impact';
import { describe, expect, test } from 'vitest';
import { impactOf, repositoryOf, signedLines, TEMPLATED } from './repository.ts';

const nop = (...ids) => ids.map((id) => `${id}: test.nop\n`).join('');
const app = (text) => ({ 'salt/app.sls': text });
const RECURSE = app(
  'd:\n  file.recurse:\n    - name: /d\n    - source: salt://d\n    - template: jinja\n    - exclude_pat: "*.bak"\n',
);

describe('what changes', () => {
  test.each([
    ['a new state renumbers no other', app(nop('a', 'b')), app(nop('n', 'a', 'b')), { added: ['n'], changed: [] }],
    ['a removed state', app(nop('a', 'b')), app(nop('b')), { removed: ['a'], changed: [] }],
    ['a state that moves', app(nop('a', 'b', 'c')), app(nop('b', 'c', 'a')), { changed: ['a'] }],
    ['an argument', app('a:\n  test.nop: [x: 1]'), app('a:\n  test.nop: [x: true]'), { changed: ['a'] }],
    [
      'the files of a folder',
      { ...RECURSE, 'salt/d/a': '{{ 1 }}\n', 'salt/d/gone': 'x\n', 'salt/d/logo': Buffer.from([0, 255]) },
      { 'salt/d/a': '{{ 2 }}\n', 'salt/d/gone': null, 'salt/d/logo': Buffer.from([0, 254]), 'salt/d/a.bak': 'x' },
      {
        changed: ['d'],
        files: { '/d/a': '@@ -1 +1 @@\n-1\n+2\n', '/d/gone': '@@ -1 +0,0 @@\n-x\n', '/d/logo': 'Replace binary file' },
      },
    ],
    [
      'a source that is no template',
      { ...app('/f:\n  file.managed: [source: [salt://no, salt://f]]'), 'salt/f': '{{ a }}\n' },
      { 'salt/f': '{{ b }}\n' },
      { files: { '/f': '@@ -1 +1 @@\n-{{ a }}\n+{{ b }}\n' } },
    ],
    [
      'a script',
      { ...app('s:\n  cmd.script: [source: salt://s]'), 'salt/s': 'a' },
      { 'salt/s': 'b' },
      { changed: ['s'] },
    ],
    [
      'a file that a function reads',
      { ...app("a:\n  test.nop: [x: {{ salt['cp.get_file_str']('salt://f') }}]"), 'salt/f': 'a' },
      { 'salt/f': 'b' },
      { changed: ['a'] },
    ],
    [
      "the tree's TypeScript",
      {
        ...app("{{ salt['own.name']() }}: test.nop"),
        'salt/_modules/own.ts':
          "import { defineFunction } from 'saltern';\nexport const name = defineFunction({ doc: '', run: () => 'a' });",
      },
      {
        'salt/_modules/own.ts':
          "import { defineFunction } from 'saltern';\nexport const name = defineFunction({ doc: '', run: () => 'b' });",
      },
      { added: ['b'], removed: ['a'] },
    ],
    [
      "the code of the tree's state",
      { ...app(`a: own.there\n${nop('b')}`), 'salt/_states/own.py': 'import os\n' },
      { 'salt/_states/own.py': 'import sys\n' },
      { changed: ['a'] },
    ],
    ['all, after a revision that failed', app('{{ nothing }}'), app(nop('a')), { minions: ['web1'], added: ['a'] }],
    [
      'keys of the pillar',
      { ...app(nop('a')), 'pillar/app.sls': 'a: {b: 1, c: [1], same: 1}\ngone: {x: 1}' },
      { 'pillar/app.sls': 'a: {same: 1, b: true, c: [1, 2]}\nnew: {}' },
      { changed: [], pillar: ['a:b', 'a:c', 'gone:x', 'new'] },
    ],
  ])('%s', async (_rule, first, edits, group) => {
    expect(await impactOf(first, edits)).toMatchObject({ groups: [group], failed: {}, unknown: {} });
  });

  test("the tree's Python", { tags: 'python3' }, async () => {
    const found = await impactOf(
      {
        ...app("{{ salt['own.name']() }}: test.nop"),
        'salt/_modules/own.py': "import re\ndef name():\n    return 'a'\n",
      },
      { 'salt/_modules/own.py': "def name():\n    return __salt__['grains.get']('id')\n" },
    );
    expect(found).toMatchObject({ groups: [{ added: ['web1'], removed: ['a'] }], failed: {}, unknown: {} });
  });

  test('groups are alike within, and the largest is first', async () => {
    const { groups, unchanged } = await impactOf(
      { ...TEMPLATED, 'salt/app.conf': 'x\n' },
      { 'salt/app.conf': '{{ grains.id[0] }}\n' },
      { minions: ['w2', 'x1', 'a1', 'w1'] },
    );
    expect([groups.map(({ minions }) => minions), unchanged]).toEqual([[['w1', 'w2'], ['a1']], ['x1']]);
  });

  test('environments, saltclass and a stack are read at each revision', async () => {
    const config = `file_roots: {base: [ROOT/salt], __env__: [ROOT/envs/__env__]}
ext_pillar: [{saltclass: [path: ROOT/class]}, {stack: ROOT/stack/stack.cfg}]
master_tops: {saltclass: {path: ROOT/class}}`;
    const first = {
      ...app(`include: [{dev: more}]\n`),
      'envs/dev/more.sls': nop('a'),
      'salt/classed.sls': 'c:\n  test.nop: [x: {{ pillar.port }}]',
      'class/nodes/web1.yml': 'classes: [web]',
      'class/classes/web.yml': 'states: [classed]\npillars: {port: 1}',
      'stack/stack.cfg': 'one.yml',
      'stack/one.yml': 'stacked: 1',
    };
    const edits = {
      'envs/dev/more.sls': nop('b'),
      'class/classes/web.yml': 'states: [classed]\npillars: {port: 2}',
      'stack/one.yml': 'stacked: 2',
    };
    expect((await impactOf(first, edits, { config })).groups).toMatchObject([
      { added: ['b'], removed: ['a'], changed: ['c'], pillar: ['port', 'stacked'] },
    ]);
  });

  test('links lead to the revision, and ignored files and git remotes are in both', async () => {
    const remote = repositoryOf({ 'far.sls': nop('far') });
    const config = `fileserver_backend: [roots, gitfs]\ngitfs_remotes: ['file://${remote.repo}']\ngitfs_base: main`;
    const { repo, write, commit, impact } = repositoryOf(
      {
        ...app('include: [link, local, far]'),
        '.gitignore': 'local.sls',
        'salt/local.sls': nop('local'),
        'salt/real.sls': nop('a'),
      },
      { config },
    );
    symlinkSync(join(repo, 'salt/real.sls'), join(repo, 'salt/link.sls'));
    commit();
    write({ 'salt/real.sls': nop('b') });
    commit();
    write({ 'salt/real.sls': nop('c') });
    expect(await impact({ from: 'HEAD~1', to: 'main' })).toMatchObject({ groups: [{ added: ['b'], removed: ['a'] }] });
  });

  test('a submodule is read at its commit, which must be there', async () => {
    const formula = repositoryOf({ 'init.sls': nop('a') });
    const { write, git, commit, impact } = repositoryOf(app('include: [formula]'));
    git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', formula.repo, 'salt/formula');
    commit();
    write({ 'salt/formula/init.sls': nop('b') });
    expect((await impact()).groups).toMatchObject([{ added: ['b'], removed: ['a'] }]);
    git('submodule', '-q', 'deinit', '-f', '--all');
    await expect(impact()).rejects.toThrow('lacks a commit');
  });

  test('it writes nothing', async () => {
    const { home, write, impact } = repositoryOf({ ...TEMPLATED, 'salt/app.conf': 'a\n', 'salt/_modules/own.py': '' });
    write({ 'salt/app.conf': 'b\n' });
    const listing = () => execFileSync('find', [home, '-printf', '%p %T@ %s\n'], { encoding: 'utf8' });
    const before = listing();
    expect(signedLines((await impact()).groups[0]?.files['/etc/app.conf'])).toEqual(['-a', '+b']);
    expect(listing()).toBe(before);
  });
});

describe('what only the minion knows', () => {
  const touch = "{{ salt['cmd.run']('touch ROOT/ran') }}";

  async function expectUnknown(edits, why) {
    const { repo, write, impact } = repositoryOf({ ...TEMPLATED, 'salt/app.conf': 'a' });
    write(edits);
    expect(await impact()).toEqual({
      groups: [],
      unchanged: [],
      failed: {},
      unknown: { web1: expect.stringMatching(why) },
    });
    expect(existsSync(join(repo, 'ran'))).toBe(false);
  }

  test.each([
    [app(`a: test.nop\n# ${touch}`), /^app.sls:2: cmd.run /],
    [{ 'salt/app.conf': `\n\n${touch}` }, /^app.conf:3: cmd.run /],
    [{ 'pillar/app.sls': `a: ${touch}` }, /^pillar app.sls:1: cmd.run /],
    [{ 'salt/top.sls': `# ${touch}` }, /^top.sls:1: cmd.run /],
    [{ 'salt/app.conf': "{% import 'map.jinja' as m %}", 'salt/map.jinja': `\n${touch}` }, /^map.jinja:2: cmd.run /],
    [{ 'salt/app.conf': `{{ salt.slsutil.renderer(string="${touch}") }}` }, /^app.conf:1: cmd.run /],
    [{ 'salt/app.conf': "{{ salt['mine.get']('*', 'a') }}" }, /^app.conf:1: mine.get /],
    [{ 'salt/app.conf': "{{ salt['cp.get_file_str']('ROOT/salt/top.sls') }}" }, /^app.conf:1: cp.get_file_str /],
    [{ 'salt/app.conf': "{{ ['ROOT'] | map('list_files') | list }}" }, /^app.conf:1: The filter list_files /],
    [{ 'salt/app.conf': '{{ None | strftime }}' }, /^app.conf:1: The filter strftime /],
    [{ 'salt/app.conf': '{{ [1, 2] | random }}' }, /^app.conf:1: The filter random /],
    [app('/f:\n  file.managed: [source: /etc/f.in, template: jinja]'), /^app.sls:2: A source outside the tree /],
    [app("#!py\nimport os\nos.system('touch ROOT/ran')"), /The Python of app.sls /],
    [
      { 'salt/app.conf': "{{ salt['own.f']() }}", 'salt/_modules/own.py': "open('ROOT/ran', 'w')\ndef f(): pass" },
      /^app.conf:1: own.f of _modules\/own.py /,
    ],
    [app("{{ salt['pillar.file_exists']('a') }}"), /^app.sls:1: .*pillar_roots/],
    [{ 'salt/_grains/own.py': 'def f(): return {}' }, /_grains/],
  ])('%j', expectUnknown);

  test("but not what a command in the master's config gives", async () => {
    const config = `ext_pillar: [cmd_yaml: 'echo "rack: 4"']`;
    const { impact } = repositoryOf(app(`{% if pillar.rack == 4 %}\n${nop('a')}\n{% endif %}`), { config });
    expect(await impact()).toMatchObject({ unchanged: ['web1'], unknown: {}, failed: {} });
  });

  test('a command whose refusal Python catches', { tags: 'python3' }, () =>
    expectUnknown(
      {
        'salt/app.conf': "{{ salt['own.f']() }}",
        'salt/_modules/own.py': "def f():\n  try: __salt__['cmd.run']('touch ROOT/ran')\n  except Exception: return 1",
      },
      /^cmd.run /,
    ),
  );
});

test.each([
  [app('a: test.nop\n{{ pillar.nothing.here }}'), /^app.sls:2: Jinja variable .* 'nothing'/],
  [app('a: test.nop\nb: [1'), /^app.sls:\d: /],
  [app('include:\n  - gone'), /^app.sls:2: Specified SLS gone /],
  [app('a:\n  test.nop:\n    - require: [gone]'), /^app.sls:3: .* not found: require: gone/],
  [{ 'pillar/app.sls': 'a: {{ grains.nope }}' }, /^pillar app.sls:1: .* has no attribute 'nope'$/],
  [{ 'salt/app.conf': null }, /^app.sls:2: Source file salt:\/\/app.conf not found/],
  [{ 'salt/app.conf': '\n{{ port }}' }, /^app.conf:2: Jinja variable 'port' is undefined/],
  [{ 'pillar/app.sls': '\na: {{ port }}' }, /^pillar app.sls:2: Jinja variable 'port' is undefined$/],
  [
    {
      ...app('include: [b]\n{{ salt["cmd.run"]("id") }}'),
      'salt/top.sls': "base: {'*': [app, b]}",
      'salt/b.sls': '{{ x }}',
    },
    /^b.sls:1: /,
  ],
])('a failure has its place: %j', async (edits, why) => {
  expect((await impactOf({ ...TEMPLATED, 'salt/app.conf': 'a' }, edits)).failed).toEqual({
    web1: expect.stringMatching(why),
  });
});

test('bad input is refused', async () => {
  const { home, write, impact } = repositoryOf(app(nop('a')));
  await expect(impact({ from: 'nope' })).rejects.toThrow("The revision 'nope' does not exist");
  await expect(impact({ to: '--all' })).rejects.toThrow('starts with a dash');
  await expect(impact({ repo: join(home, 'none') })).rejects.toThrow('There is no folder');
  await expect(impact({ grains: undefined })).rejects.toThrow('Cannot read the store');
  await expect(impact({ repo: repositoryOf({}).repo })).rejects.toThrow("None of the config's roots");
  write({ '../grains.json': '[]' });
  await expect(impact()).rejects.toThrow('Cannot read the grains');
});

test("in Markdown, users' text stays text", () => {
  const group = {
    minions: ['@all'],
    added: ['`<b>\n# x'],
    removed: [],
    changed: [],
    pillar: [],
    files: { '/f': ' ```\n' },
  };
  expect(impactAsMarkdown({ groups: [group], unchanged: [], failed: {}, unknown: {} })).toContain(
    '- Minions: `@all`\n- Added: `` `<b>?# x ``\n\nFile `/f`:\n\n````diff\n ```\n````\n',
  );
});
