import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../test/support/scratch-minion.ts';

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
    { 'etc/minion': 'ext_pillar: [{vault: x}]', 'pillar/a.sls': '' },
    'Failed to load ext_pillar vault: Saltern has no such',
  ],
  [{ 'etc/minion': 'ext_pillar: [{cmd_json: exit 3}]', 'pillar/a.sls': '' }, 'the command exited with status 3'],
  [{ 'etc/minion': 'ext_pillar: [{cmd_json: echo x}]', 'pillar/a.sls': '' }, "the command's output is not JSON"],
  [{ 'etc/minion': 'ext_pillar: [{file_tree: {rootdir: x}}]', 'pillar/a.sls': '' }, 'Did you mean "root_dir"?'],
])('%j is an error', async (files, message) => {
  expect(await pillarOf(files)).toEqual({ _errors: [expect.stringContaining(message)] });
});

test('why a file failed goes to the log, and not into the pillar', async () => {
  const minion = await scratchMinion({ ...TOP, 'pillar/a.sls': 'password: hunter2\nx: {{ nothing }}' });
  expect(await minion.call('pillar.items')).toEqual({
    _errors: ["Rendering SLS 'a' failed. Please see master log for details."],
  });
  expect(minion.logged.join('\n')).toContain("'nothing' is undefined");
});

test('pillar files see an override, which wins', async () => {
  const minion = await scratchMinion({ ...TOP, 'pillar/a.sls': 'n: 1\ndouble: {{ pillar.get("n", 0) * 2 }}' });
  expect(await minion.call('pillar.items', keywords({ pillar: { n: 4 } }))).toEqual({ n: 4, double: 8 });
});

test('__env__ in pillar_roots serves the pillarenv that is asked for', async () => {
  const files = { 'envs/qa/top.sls': "{{ saltenv }}: {'*': [a]}", 'envs/qa/a.sls': 'from: {{ saltenv }}' };
  const minion = await scratchMinion(
    { ...files, 'etc/minion': 'pillar_roots: {__env__: [ROOT/envs/__env__]}' },
    { pillar_roots: undefined },
  );
  expect(await minion.call('pillar.items', keywords({ pillarenv: 'qa' }))).toEqual({ from: 'qa' });
});

test('file_ignore_glob does not hide pillar, and pillar_opts adds the settings', async () => {
  const pillar = await pillarOf({ 'pillar/a.sls': 'x: 1' }, { file_ignore_glob: '*.sls', pillar_opts: true });
  expect(pillar).toMatchObject({ x: 1, master: { state_top: 'top.sls' } });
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
