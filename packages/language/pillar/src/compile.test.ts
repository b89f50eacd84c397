import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

const TOP = { 'pillar/top.sls': "base: {'*': [a]}" };

async function pillarOf(
  files: Record<string, string | Buffer>,
  settings: object = {},
): Promise<Record<string, unknown>> {
  return (await scratchMinion({ ...TOP, ...files }, settings)).call('pillar.items');
}

test.each<[string, Record<string, string>, object]>([
  [
    'a circle of includes ends',
    { 'pillar/a.sls': 'include: [b]\nx: a', 'pillar/b.sls': 'include: [a]\nx: b\ny: b' },
    { x: 'a', y: 'b' },
  ],
  [
    'two dots go up one folder',
    { 'pillar/a.sls': 'include: [d.e.f]', 'pillar/d/e/f.sls': 'include: [..g]', 'pillar/d/g.sls': 'x: 1' },
    { x: 1 },
  ],
  [
    'defaults reach the includes of an include, and not its neighbours',
    {
      'pillar/a.sls': 'include: [{b: {defaults: {n: 1}}}, d]',
      'pillar/b.sls': 'include: [c]',
      'pillar/c.sls': 'c: {{ n }}',
      'pillar/d.sls': 'd: {{ n is defined }}',
    },
    { c: 1, d: false },
  ],
  [
    'a file under two keys brings its includes to both',
    {
      'pillar/a.sls': 'include: [{b: {key: x}}, {b: {key: y}}]',
      'pillar/b.sls': 'include: [c]',
      'pillar/c.sls': 'c: 1',
    },
    { x: { c: 1 }, y: { c: 1 } },
  ],
  [
    'merging into an aliased mapping leaves its twin alone',
    { 'pillar/top.sls': "base: {'*': [a, b]}", 'pillar/a.sls': 'x: &x {n: 1}\ny: *x', 'pillar/b.sls': 'y: {n: 2}' },
    { x: { n: 1 }, y: { n: 2 } },
  ],
  ['a BOM and CRLF change nothing', { 'pillar/a.sls': '\ufeffx: 1\r\ny: two\r\n' }, { x: 1, y: 'two' }],
])('%s', async (_rule, files, expected) => {
  expect(await pillarOf(files)).toEqual(expected);
});

test.each<[Record<string, string>, string]>([
  [{ 'pillar/a.sls': 'include: b' }, "Include Declaration in SLS 'a' is not formed as a list"],
  [{ 'pillar/a.sls': 'include: [[b]]' }, "Each include in SLS 'a' must be a name"],
  [{ 'pillar/a.sls': 'include: [b]' }, "Specified SLS 'b' in environment 'base' is not available"],
  [{ 'pillar/a.sls': 'include: [{a: {defaults: {n: {{ n | default(0) + 1 }} }}}]' }, 'Pillar includes may be 100 deep'],
  [{ 'pillar/top.sls': "dev: {'*': [a]}" }, "No matching pillar environment for environment 'dev' found"],
  [{ 'pillar/top.sls': "base:\n  '*': []\n  'a and': [a]" }, "top.sls:3: Invalid compound target 'a and'"],
  [{ 'pillar/top.sls': 'base: [a]' }, "top.sls:1: 'base' in a top file must map targets"],
  [
    { 'etc/minion': 'ext_pillar: [{consul: x}]', 'pillar/a.sls': '' },
    'Failed to load ext_pillar consul: Saltern has no such',
  ],
  [{ 'etc/minion': 'ext_pillar: [{cmd_json: exit 3}]', 'pillar/a.sls': '' }, 'the command exited with status 3'],
  [{ 'etc/minion': 'ext_pillar: [{cmd_json: echo x}]', 'pillar/a.sls': '' }, "the command's output is not JSON"],
  [{ 'etc/minion': 'ext_pillar: [{file_tree: {rootdir: x}}]', 'pillar/a.sls': '' }, 'Did you mean "root_dir"?'],
  [{ 'etc/minion': 'ext_pillar: [{cmd_json: false | cat}]', 'pillar/a.sls': '' }, 'the command printed nothing'],
  [{ 'etc/minion': 'ext_pillar: [{cmd_yaml: echo null}]', 'pillar/a.sls': '' }, 'is not a mapping'],
  [{ 'etc/minion': 'ext_pillar: [{file_tree: {root_dir: ROOT/etc}}]', 'pillar/a.sls': '' }, 'has no folder hosts'],
  [{ 'etc/minion': 'ext_pillar: [{saltclass: {path: ROOT/gone}}]', 'pillar/a.sls': '' }, 'has no folder nodes'],
  [{ 'etc/minion': 'pillarenv: prdo' }, "No matching pillar environment for environment 'prdo'"],
  [{ 'pillar/top.sls': 'include: [gone]' }, "the included top file 'gone' was not found"],
])('%j is an error', async (files, message) => {
  const pillar = await pillarOf(files, { pillar_safe_render_error: false });
  expect(pillar).toEqual({ _errors: [expect.stringContaining(message)] });
});

test('why a file failed goes to the log, and not into the pillar', async () => {
  const minion = await scratchMinion({ ...TOP, 'pillar/a.sls': 'password: hunter2\nx: {{ nothing }}' });
  expect(await minion.call('pillar.items')).toEqual({
    _errors: ["Rendering SLS 'a' failed. Please see master log for details."],
  });
  expect(minion.logged.join('\n')).toContain("'nothing' is undefined");
});

test.each([
  ['Jinja', "{% set token = 'hunter2' %}\nbase: {{ nothing.here }}"],
  ['YAML', 'base: [hunter2'],
  ['target', "base: {'hunter2 and': [a]}"],
])("a top file's broken %s goes to the log, and not into the pillar", async (_what, top) => {
  const minion = await scratchMinion({ 'pillar/top.sls': top });
  expect(await minion.call('pillar.items')).toEqual({
    _errors: ['Rendering Primary Top file failed. Please see master log for details.'],
  });
  expect(minion.logged.join('\n')).toContain('render error:');
});

test.each<[string, Record<string, string>]>([
  ['a target', { 'pillar/top.sls': "base: {'I@role:db': [db]}" }],
  ["the top file's Jinja", { 'pillar/top.sls': "base: {'*': [{{ salt['pillar.get']('role', 'a') }}]}" }],
  ['an include', { 'pillar/a.sls': "include: [{{ pillar.get('role', 'a') }}]" }],
  [
    'a group of file_tree',
    {
      'etc/minion': "nodegroups: {dbs: 'I@role:db'}\next_pillar: [{file_tree: {root_dir: ROOT/tree}}]",
      'tree/nodegroups/dbs/password': 'hunter2',
    },
  ],
  [
    'a class',
    {
      'etc/minion': 'ext_pillar: [{saltclass: {path: ROOT/tree}}]',
      'tree/nodes/minion1.yml': "classes: [{{ __pillar__.get('role', '') }}]",
      'tree/classes/db.yml': 'pillars: {password: hunter2}',
    },
  ],
])('pillar= wins, but picks nothing through %s', async (_way, files) => {
  const minion = await scratchMinion({ ...TOP, 'pillar/a.sls': '', 'pillar/db.sls': 'password: hunter2', ...files });
  const { __saltclass__, ...pillar } = await minion.call('pillar.items', keywords({ pillar: { role: 'db' } }));
  expect(pillar).toEqual({ role: 'db' });
});

test('no file is handed out by a role that failed to load', async () => {
  const files = { 'pillar/top.sls': "base: {'not I@zone:dmz': [a]}", 'pillar/a.sls': 'password: hunter2' };
  const pillar = await pillarOf(files, { ext_pillar_first: true, ext_pillar: [{ cmd_json: 'exit 1' }] });
  expect(Object.keys(pillar)).toEqual(['_errors']);
});

test('a node group that is gone matches nobody, negated too, and the other targets count', async () => {
  const top = "base: {'N@gone': [no], 'not N@gone': [no], 'minion1 or N@gone': [a]}";
  const minion = await scratchMinion({ 'pillar/top.sls': top, 'pillar/a.sls': 'x: 1' });
  expect(await minion.call('pillar.items')).toEqual({ x: 1 });
  expect(minion.logged).toContainEqual(expect.stringMatching(/^warn.*top.sls:1: Node group 'gone' is not defined/));
});

const refusal = (words: string) => ({ _errors: [expect.stringContaining(words)] });

test.each<[string, object, object]>([
  ['{__env__: [ROOT/envs/__env__]}', { pillarenv: 'qa' }, { qa: 1 }],
  ['{__env__: [ROOT/envs/__env__]}', { saltenv: 'qa' }, { qa: 1 }],
  ['{__env__: [ROOT/envs/__env__]}', {}, { base: 1 }],
  ['{__env__: [ROOT/envs/__env__]}', { pillarenv: 'aq' }, refusal("environment 'aq'")],
  ['{__env__: [ROOT/envs/__env__]}', { saltenv: 'aq' }, refusal("environment 'aq'")],
  ['{__env__: [ROOT/envs/qa]}', { saltenv: "x: {'*': [secret]}\ny" }, refusal('can hold only letters')],
  ['{__env__: [ROOT/gone/__env__]}', {}, refusal("gone' in pillar_roots does not exist")],
  ['{base: [ROOT/envs/base], __env__: [ROOT/envs/__env__]}', { saltenv: 'feature' }, { base: 1 }],
  ['{base: [ROOT/envs/base, ROOT/gone]}', {}, { base: 1 }],
  ['{base: [ROOT/gone, ROOT/envs/base]}', {}, refusal('does not exist')],
  ['{base: [ROOT/envs, ROOT/gone]}', {}, refusal('does not exist')],
  ['{base: [ROOT/envs/base, ROOT/envs/*/more]}', {}, { base: 1 }],
  ['{base: [ROOT/envs/base], dev: [ROOT/gone]}', { pillarenv: 'base' }, { base: 1 }],
  ['{base: [ROOT/pillar]}', { pillarenv: 'any' }, {}],
])('pillar_roots %s, asked for %j', async (roots, asked, expected) => {
  const top = "{{ saltenv }}: {'*': [a]}";
  const files = {
    'envs/qa/top.sls': top,
    'envs/qa/a.sls': 'qa: 1',
    'envs/base/top.sls': top,
    'envs/base/a.sls': 'base: 1',
  };
  const minion = await scratchMinion({ ...files, 'etc/minion': `pillar_roots: ${roots}` }, { pillar_roots: undefined });
  expect(await minion.call('pillar.items', keywords(asked))).toEqual(expected);
});

test('an empty folder in the place of a root that held files is an error, and a root that was emptied is not', async () => {
  const minion = await scratchMinion({ ...TOP, 'pillar/a.sls': 'x: 1' });
  const [root, away] = [join(minion.root, 'pillar'), join(minion.root, 'away')];
  expect(await minion.call('pillar.items')).toEqual({ x: 1 });
  renameSync(root, away);
  mkdirSync(root);
  expect(await minion.call('pillar.items')).toEqual(refusal('is gone or not mounted'));
  renameSync(away, root);
  for (const name of ['top.sls', 'a.sls']) rmSync(join(root, name));
  expect(await minion.call('pillar.items')).toEqual({});
});

const TWO_ROOTS = { 'etc/minion': 'pillar_roots: {base: [ROOT/pillar, ROOT/more]}' };

test.each([
  [{ 'pillar/top.sls': "base: {'*': ['a*']}" }],
  [{ 'pillar/top.sls': "base: {'*': [a, b, ignore_missing: true]}" }],
  [{ 'pillar/a.sls': "include: ['c*']", 'pillar/c.sls': '' }],
  [{ 'pillar/a.sls': "{% include 'b.sls' ignore missing %}" }],
])('a missing root is an error where %j would go on without its files', async (files) => {
  const pillar = await pillarOf({ ...TWO_ROOTS, 'pillar/a.sls': '', ...files }, { pillar_roots: undefined });
  expect(pillar).toEqual(refusal("more' in pillar_roots does not exist"));
});

test('a second root is passed over with a warning only until it has held files', async () => {
  const minion = await scratchMinion({ ...TOP, ...TWO_ROOTS, 'pillar/a.sls': 'x: 1' }, { pillar_roots: undefined });
  expect(await minion.call('pillar.items')).toEqual({ x: 1 });
  expect(minion.logged).toContainEqual(expect.stringMatching(/^warn.*more' in pillar_roots does not exist/));
  mkdirSync(join(minion.root, 'more/b'), { recursive: true });
  expect(await minion.call('pillar.items')).toEqual({ x: 1 });
  rmSync(join(minion.root, 'more'), { recursive: true });
  expect(await minion.call('pillar.items')).toEqual(refusal('does not exist'));
});

test('an empty file_tree gives no data, unless it stands in the place of one that held files', async () => {
  const config = { 'etc/minion': 'ext_pillar: [{file_tree: {root_dir: ROOT/tree}}]' };
  const minion = await scratchMinion({ ...TOP, ...config, 'pillar/a.sls': 'x: 1' });
  const tree = join(minion.root, 'tree');
  mkdirSync(tree);
  expect(await minion.call('pillar.items')).toEqual({ x: 1 });
  mkdirSync(join(tree, 'hosts'));
  expect(await minion.call('pillar.items')).toEqual({ x: 1 });
  renameSync(tree, `${tree}-away`);
  mkdirSync(tree);
  expect(await minion.call('pillar.items')).toMatchObject(refusal('has no folder hosts'));
});

test('a lookup in an environment that failed is an error, and not the default', async () => {
  const minion = await scratchMinion({ ...TOP, 'pillar/a.sls': 'x: 1' });
  await expect(minion.call('pillar.get', 'x', 0, keywords({ pillarenv: 'prdo' }))).rejects.toThrow("'prdo'");
});

test('a pillar that fails when it is reloaded fails the later states that read it', async () => {
  const minion = await scratchMinion({
    ...TOP,
    'pillar/a.sls': 'password: good',
    'salt/conf.j2': "{{ pillar.get('password', 'changeme') }}",
    'salt/run.sls': [
      "ROOT/pillar/a.sls: {file.managed: [contents: 'oops: [', reload_pillar: true]}",
      'ROOT/conf: {file.managed: [source: salt://conf.j2, template: jinja]}',
    ].join('\n'),
  });
  expect(Object.values((await minion.run('state.apply', 'run')).value)).toMatchObject([
    { result: true },
    { result: false, comment: expect.stringContaining('The pillar failed to compile') },
  ]);
});

test('master_tops that fail stop a highstate', async () => {
  const files = { 'salt/top.sls': "base: {'*': [a]}", 'salt/a.sls': 'a: test.nop' };
  const minion = await scratchMinion({ ...files, 'etc/minion': 'master_tops: {saltclass: {path: ROOT/gone}}' });
  expect((await minion.run('state.apply')).value).toEqual([expect.stringContaining('Failed to load master_tops')]);
});

test('file_ignore_glob does not hide pillar, and pillar_opts adds the settings', async () => {
  const pillar = await pillarOf({ 'pillar/a.sls': 'x: 1' }, { file_ignore_glob: '*.sls', pillar_opts: true });
  expect(pillar).toMatchObject({ x: 1, master: { state_top: 'top.sls' } });
});

test("pillar_opts leaves out the webhook's settings, whose URL is its secret", async () => {
  const hooks = { webhook: { url: 'https://a/hunter2' }, 'night.webhook.url': 'https://b/hunter2' };
  const pillar = await pillarOf({ 'pillar/a.sls': 'x: 1' }, { ...hooks, 'night.level': 3, pillar_opts: true });
  expect([pillar.master['night.level'], JSON.stringify(pillar).includes('hunter2')]).toEqual([3, false]);
});

test('an id that a shell would act on never reaches a command', async () => {
  const pillar = await pillarOf(
    { 'pillar/a.sls': '', 'etc/minion': 'ext_pillar: [{cmd_yaml: "echo id: %s"}]' },
    { id: 'a;echo b: 1' },
  );
  expect(pillar).toEqual({ _errors: [expect.stringContaining('cannot take the place of %s')] });
});

test('file_tree keeps bytes, renders on request, and follows links to folders only when told to', async () => {
  const configWith = (options: string): string => `ext_pillar: [{file_tree: {root_dir: ROOT/tree, ${options}}}]`;
  const files = { 'pillar/a.sls': '', 'tree/hosts/minion1/t': '{{ 1 + 1 }}\n', 'shared/s': 's' };
  const pillarWith = async (options: string, more: object = {}): Promise<unknown> => {
    const minion = await scratchMinion({ ...TOP, ...files, ...more, 'etc/minion': configWith(options) });
    symlinkSync(join(minion.root, 'shared'), join(minion.root, 'tree/hosts/minion1/link'));
    return minion.call('pillar.items');
  };
  const binary = Buffer.from([0xff, 0]);
  expect(await pillarWith('debug: false', { 'tree/hosts/minion1/b': binary })).toEqual({ t: '{{ 1 + 1 }}', b: binary });
  expect(await pillarWith('template: true, follow_dir_links: true')).toEqual({ t: 2, link: { s: 's' } });
});

test('decrypt_pillar uses only an allowed renderer, and passes over what is absent or plain', async () => {
  const files = { 'pillar/a.sls': 'a: plain\nb: plain', 'etc/minion': 'decrypt_pillar: [a, {b: jinja}, absent]' };
  expect(await pillarOf(files)).toEqual({
    a: 'plain',
    b: 'plain',
    _errors: [expect.stringContaining("Failed to decrypt pillar key 'b': 'jinja' is not a valid decryption renderer")],
  });
});
