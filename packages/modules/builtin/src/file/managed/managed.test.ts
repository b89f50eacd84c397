import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../../test/support/scratch-minion.ts';

const withPillar = (text: string) => ({ 'pillar/top.sls': "base: {'*': [all]}", 'pillar/all.sls': text });

async function setUp(files = {}) {
  const minion = await scratchMinion({ 'out/other': '', ...files });
  const name = join(minion.root, 'out/file');
  return { ...minion, name, manage: (args: object) => minion.state('file.managed', { name, ...args }) };
}

test.each<[object, string]>([
  [{ contents: ['a', '', 'b\n', 'c\r\nd'] }, 'a\nb\nc\nd\n'],
  [{ contents: '' }, ''],
  [{ contents: 'a\n\n', contents_newline: false }, 'a'],
  [{ contents: 'Grüße', encoding: 'latin-1' }, 'Gr\xfc\xdfe\n'],
  [{ contents: 'a€', encoding: 'ascii', encoding_errors: 'replace' }, 'a?\n'],
  [{ contents: 'a', encoding: 'utf-16' }, '\xff\xfea\0\n\0'],
  [
    { contents: '{{ a }}{{ b }}{{ c }}', template: 'jinja', a: 1, b: 1, defaults: { b: 2, c: 2 }, context: { c: 3 } },
    '123\n',
  ],
])('%j is previewed, written, and then left alone', async (args, bytes) => {
  const { name, manage } = await setUp();
  expect([(await manage({ ...args, test: true })).result, existsSync(name)]).toEqual([null, false]);
  expect([(await manage(args)).result, readFileSync(name, 'latin1')]).toEqual([true, bytes]);
  expect((await manage(args)).changes).toEqual({});
});

test.each<[object, string]>([
  [{ contents: { key: 'value' } }, 'is not a string or list of strings'],
  [{ contents: '', allow_empty: false }, 'would result in empty contents'],
  [{ contents: '€', encoding: 'latin-1' }, 'latin-1 cannot encode'],
  [{ contents: 'a', mode: 'u+x' }, "'mode' must be an octal mode"],
  [{ contents: 'a', mode: 999 }, "'mode' must be an octal mode"],
  [{ source: [] }, 'none of the specified sources were found'],
  [{ source: '/etc/passwd', source_hash: '0'.repeat(32) }, 'md5 checksum for /etc/passwd'],
  [{ source: 'ftp://ann:hunter2@localhost/a' }, 'ftp://<redacted>@localhost/a is not supported'],
])('%j is refused', async (args, comment) => {
  const { name, manage } = await setUp();
  expect(await manage(args)).toMatchObject({ result: false, comment: expect.stringContaining(comment) });
  expect(existsSync(name)).toBe(false);
});

test('check_cmd sees a private copy, which is gone when it has refused it', async () => {
  const { root, name, manage } = await setUp({ 'out/file': 'old\n' });
  const check_cmd = `sh -c 'stat -c %a "$0"; echo "\${0##*.}"; false'`;
  const { result, comment, changes } = await manage({
    contents: 'new',
    mode: 644,
    check_cmd,
    tmp_dir: join(root, 'out'),
    tmp_ext: '.conf',
  });
  expect([result, comment, changes]).toEqual([false, 'check_cmd execution failed\n600\nconf', {}]);
  expect([readFileSync(name, 'utf8'), readdirSync(join(root, 'out'))]).toEqual(['old\n', ['file', 'other']]);
});

test('a source that is not UTF-8 is copied as it is, and refused as a template if it has something to render', async () => {
  const { root, name, manage } = await setUp({ 'salt/latin': '' });
  writeFileSync(join(root, 'salt/latin'), Buffer.from('Größe\r\n', 'latin1'));
  await manage({ source: 'salt://latin' });
  expect(readFileSync(name, 'latin1')).toBe('Größe\r\n');
  expect(await manage({ source: 'salt://latin', template: 'jinja' })).toMatchObject({ result: true, changes: {} });
  writeFileSync(join(root, 'salt/latin'), Buffer.from('Größe {{ 1 }}', 'latin1'));
  expect((await manage({ source: 'salt://latin', template: 'jinja' })).comment).toContain('not UTF-8');
});

test('a large file gets no diff', async () => {
  const { manage } = await setUp({ 'salt/large': 'line\n'.repeat(1_000_000), 'out/file': 'small\n' });
  expect((await manage({ source: 'salt://large' })).changes).toEqual({ diff: 'Replace large file' });
});

test('a backup can be listed and restored', async () => {
  const { name, call, manage } = await setUp({ 'out/file': 'first\n' });
  for (const contents of ['second', 'third']) await manage({ contents, backup: 'minion' });
  expect(Object.keys(await call('file.list_backups', name))).toEqual(['0', '1']);
  await call('file.restore_backup', name, keywords({ backup_id: 1 }));
  expect(readFileSync(name, 'utf8')).toBe('first\n');
});

test('a file that holds a sealed value gets no backup, and no diff through a copy', async () => {
  const { name, call, state, manage } = await setUp(withPillar("key: {{ 'hunter2' | seal }}"));
  await manage({ contents_pillar: 'key' });
  await state('file.copy', { name: `${name}.copy`, source: name });
  expect((await manage({ name: `${name}.copy`, contents: 'plain' })).changes).toEqual({ diff: '<redacted>' });
  expect((await manage({ contents: 'plain', backup: 'minion' })).warnings).toEqual([
    expect.stringContaining('No backup'),
  ]);
  expect(await call('file.list_backups', name)).toEqual({});
});

test('the plaintext of a sealed pillar value is not taken for a template', async () => {
  const { name, manage } = await setUp(withPillar(`key: "{{ '{{ 1 + 1 }}' }} {{ 'a{{b' | seal }}"`));
  await manage({ contents_pillar: 'key', template: 'jinja' });
  expect(readFileSync(name, 'utf8')).toBe('2 a{{b\n');
});

test('a template or an SLS that is huge, or is not UTF-8, is refused by name', async () => {
  const latin = Buffer.from('a: test.nop\n# caf\xe9 {{ 1 }}\n', 'latin1');
  const { root, manage, run } = await setUp({ 'salt/huge.sls': '#\n'.repeat(4096), 'salt/latin.sls': latin });
  truncateSync(join(root, 'salt/huge.sls'), 3 * 2 ** 30);
  for (const [sls, cause] of [
    ['huge', 'larger than the limit of 256 MiB'],
    ['latin', 'not UTF-8 text; line 2'],
  ]) {
    const named = new RegExp(`^(?=.*${sls})(?=.*${cause})`, 's');
    expect((await manage({ source: `salt://${sls}.sls`, template: 'jinja' })).comment).toMatch(named);
    expect((await run('state.apply', sls)).value).toEqual([expect.stringMatching(named)]);
  }
});

test.each<[object, string, boolean]>([
  [{ ignore_ordering: true }, 'b = 2\na = 1', true],
  [{ ignore_ordering: true }, 'a = 1 \nb = 2', false],
  [{ ignore_whitespace: true }, '\n  b = 2\n\na = 1\t', true],
  [{ ignore_whitespace: true }, 'a = 1\nb = 2\nb = 2', false],
  [{ ignore_whitespace: true, mode: 400 }, 'a = 1 \nb = 2', false],
  [{ ignore_comment_characters: ['#', ';'] }, '# why\na = 1; one\nb = 2', true],
  [{ ignore_comment_characters: '#' }, '#a = 1\nb = 2', false],
])('with %j, whether %j sets off no requisite is %j', async (args, contents, isQuiet) => {
  const { name, manage } = await setUp({ 'out/file': 'a = 1\nb = 2\n' });
  expect('skip_req' in (await manage({ contents, ...args }))).toBe(isQuiet);
  expect(readFileSync(name, 'utf8')).toBe(`${contents}\n`);
});

test('a link to /dev/null is not written through, and a pipe is no source', async () => {
  const { root, name, manage } = await setUp();
  execFileSync('mkfifo', [join(root, 'pipe')]);
  expect((await manage({ source: join(root, 'pipe') })).comment).toContain('is not a regular file');
  symlinkSync('/dev/null', name);
  expect((await manage({ contents: 'a', test: true })).comment).toContain('is not a regular file');
});
