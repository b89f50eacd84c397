import { createHash } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const CACHE = 'var/cache/salt/minion';
const modeOf = (path: string): number => statSync(path).mode & 0o777;

async function withSecret(plaintext = 'c2VjcmV0') {
  const minion = await scratchMinion();
  const token = await minion.call('secret.seal', plaintext);
  const second = `{{ '${token}' | base64_encode }}`;
  minion.write({ 'salt/site/key': token, 'salt/site/page': '{{ 1 + 1 }}', 'salt/site/second': second });
  /** Only the tree's own tokens are opened, so the states go into a file. */
  async function apply(...states: [string, object][]) {
    const high = states.map(([fun, args], at) => [
      `state${at}`,
      { [fun]: Object.entries(args).map(([key, value]) => ({ [key]: value })) },
    ]);
    minion.write({ 'salt/run.sls': JSON.stringify(Object.fromEntries(high), null, 1) });
    return Object.values(await minion.call('state.apply', 'run')).at(-1);
  }
  return { ...minion, token, apply, name: join(minion.root, 'file') };
}

test.each<[string, (token: string) => object]>([
  ['file.managed', () => ({ source: 'salt://site/key', template: 'jinja', new_file_diff: true })],
  ['file.serialize', (token) => ({ dataset: { token } })],
  ['file.decode', (token) => ({ encoded_data: token })],
  ['file.append', (token) => ({ text: token })],
  ['file.keyvalue', (token) => ({ key: 'a', value: token, create_if_missing: true })],
])('a new file with a secret from %s is private', async (fun, argsWith) => {
  const { name, token, apply } = await withSecret();
  expect((await apply([fun, { name, ...argsWith(token) }])).result).toBe(true);
  expect(modeOf(name)).toBe(0o600);
});

test('of a templated folder, only the files with a secret are private', async () => {
  const { name, state } = await withSecret();
  await state('file.recurse', { name, source: 'salt://site', template: 'jinja' });
  const modes = ['key', 'page', 'second'].map((file) => modeOf(join(name, file)));
  expect(modes).toEqual([0o600, 0o666 & ~process.umask(), 0o600]);
  const diffOf = async (file) => (await state('file.managed', { name: join(name, file), contents: 'a' })).changes.diff;
  expect([await diffOf('page'), await diffOf('second')]).toEqual([expect.stringContaining('-2'), '<redacted>']);
});

test('a file that gets a secret from an accumulator is private, and its next diff is hidden', async () => {
  const { name, token, apply, state } = await withSecret();
  await apply(
    ['file.accumulated', { name: 'keys', filename: name, text: token, require_in: [{ file: 'state1' }] }],
    ['file.managed', { name, source: 'salt://site/page', template: 'jinja' }],
  );
  expect(modeOf(name)).toBe(0o600);
  expect((await state('file.managed', { name, contents: 'a' })).changes).toEqual({ diff: '<redacted>' });
});

test('a secret stays private and hidden in a copy of its file, and in its folder under another name', async () => {
  const { name, state } = await withSecret();
  await state('file.recurse', { name, source: 'salt://site', template: 'jinja' });
  await state('file.managed', { name: `${name}.copy`, source: `${name}/key` });
  await state('file.append', { name: `${name}.joined`, source: `${name}/key` });
  await state('file.hardlink', { name: `${name}.link`, target: `${name}/key` });
  await state('file.rename', { name: `${name}.moved`, source: name });
  await state('file.symlink', { name: `${name}.moved`, target: name, backupname: `${name}.aside` });
  for (const path of ['copy', 'joined', 'link', 'aside/key'].map((end) => `${name}.${end}`)) {
    expect(modeOf(path)).toBe(0o600);
    expect((await state('file.managed', { name: path, contents: 'a' })).changes).toEqual({ diff: '<redacted>' });
  }
});

test("the markers in release 0.1's cache count, and outlast that cache", async () => {
  const { root, write, state } = await scratchMinion({ file: 'secret\n' });
  const name = join(root, 'file');
  write({ [`${CACHE}/sealed-files/${createHash('sha256').update(name).digest('hex')}`]: '' });
  const preview = async () => (await state('file.managed', { name, contents: 'a', test: true })).changes;
  expect(await preview()).toEqual({ diff: '<redacted>' });
  rmSync(join(root, CACHE, 'sealed-files'), { recursive: true, force: true });
  expect(await preview()).toEqual({ diff: '<redacted>' });
});

test.each<[string, object]>([
  ['file.managed', { contents: 'new' }],
  ['file.serialize', { dataset: { a: 'new' }, merge_if_exists: true }],
  ['file.replace', { pattern: 'old', repl: 'new' }],
  ['file.append', { text: 'new' }],
  ['file.line', { content: 'new', mode: 'insert', location: 'end' }],
  ['file.blockreplace', { content: 'new', append_if_not_found: true }],
  ['file.comment', { regex: 'a' }],
  ['file.keyvalue', { key: 'a', value: 'new', separator: ': ' }],
])('obfuscate_templates in pillar hides the diff of %s', async (fun, args) => {
  const pillar = { 'pillar/top.sls': "base: {'*': [all]}", 'pillar/all.sls': 'obfuscate_templates: True' };
  const { root, state } = await scratchMinion({ ...pillar, file: 'a: old\n' });
  const name = join(root, 'file');
  expect(JSON.stringify(await state(fun, { name, test: true, ...args }))).not.toMatch(/\bold\b/);
  expect((await state(fun, { name, ...args })).changes).toEqual({ diff: '<Obfuscated Template>' });
});
