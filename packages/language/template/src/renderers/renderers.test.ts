import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { repr } from '@saltern/values';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import { renderData } from './index.ts';

const render = (source: string, options = {}) =>
  renderData({ source, path: 'web/init.sls', saltenv: 'base' }, renderEnvironment(options));

test.each([
  ['a: {{ 1 + 1 }}', "{'a': 2}"],
  ['', '{}'],
  ['\ufeff#!yaml\r\na: "{{ 1 }}"\r\n', "{'a': '{{ 1 }}'}"],
  ['#! jinja | json\n{"a": {{ 2 * 2 }}}', "{'a': 4}"],
  ['#!json_jinja\n[{{ 1 }}]', '[1]'],
  ['#!json\n', '{}'],
  ['#!jinja|text\n{{ 1 }}: a', "'1: a'"],
  ['#!/bin/sh\na: {{ 1 }}', "{'a': 1}"],
])('renders %j', async (source, expected) => {
  expect(repr((await render(source)).value)).toBe(expected);
});

test.each([
  ['renderer_blacklist', ['jinja']],
  ['renderer_whitelist', ['yaml', 'json']],
])('%s: %j forbids Jinja and leaves YAML', async (name, renderers) => {
  const settings = { [name]: renderers };
  await expect(render('a: 1', { settings })).rejects.toThrow(`'jinja' is disallowed by the setting '${name}'`);
  expect(repr((await render('#!yaml\na: 1', { settings })).value)).toBe("{'a': 1}");
});

test.each([
  ['#!genshi\n', "The renderer 'genshi' is not supported"],
  ['#!yaml_wempy\n', "The renderer 'wempy' is not supported"],
  ['#!jinja|ymal\n', 'The renderer \'ymal\' is not available\nDid you mean "yaml"?'],
  ['#!jinja -s|yaml\n', 'takes no options'],
  ['#!yaml|jinja\na: 1', "The renderer 'jinja' reads text, but the one before it made a dict"],
])('refuses %j', async (source, expected) => {
  await expect(render(source)).rejects.toThrow(expected);
});

describe('places are those of the template', () => {
  const loop = '{% for n in range(5) %}\nk{{ n }}: 1\n{% endfor %}\n';

  test.each([
    [`${loop}a: b: c`, 'mapping values are not allowed in this context; line 4', 4],
    [`${loop}k3: 2`, 'found conflicting ID \'k3\'\n  in "web/init.sls", line 4, column 1', 4],
    [`#!jinja|jinja|yaml\n${loop}a: @`, 'cannot start any token; line 5', 5],
    ['#!jinja|json\n{{ "\\n" * 9 }}\n[1,]', 'Expecting value: line 3 column 4', 3],
  ])('of a fault in %j', async (source, message, line) => {
    const expected = { message: expect.stringContaining(message), place: { file: 'web/init.sls', line } };
    await expect(render(source)).rejects.toMatchObject(expected);
  });

  test('of a fault in an included file', async () => {
    const rendering = render("a: 1\n{% include 'part.yaml' %}", { templates: { 'part.yaml': '\n\nb: %' } });
    await expect(rendering).rejects.toMatchObject({ place: { file: 'part.yaml', line: 3 } });
  });

  test('of an entry', async () => {
    expect((await render(`${loop}a:\n  - b\n  - c`)).placeOf(['a', 1])).toMatchObject({ line: 6, source: '  - c' });
  });

  test('and rendered text is not quoted', async () => {
    const error = await render("{% set secret = 'hunter2: x' %}\na: {{ secret }}").catch((caught) => caught);
    expect(error.message).toContain('a: {{ secret }}    <====');
    expect(JSON.stringify([error.message, error.place])).not.toContain('hunter2');
  });
});

describe('gpg', { tags: 'gpg' }, () => {
  let home = '';
  const gpg = (input: string | Buffer, ...args: string[]): string =>
    execFileSync('gpg', ['--homedir', home, '--batch', '--quiet', ...args], { input, stdio: 'pipe' }).toString();
  const encrypted = (plain: string | Buffer): string => gpg(plain, '--armor', '--encrypt', '--recipient', 'tests');
  const block = (text: string): string => `|\n${text.replace(/^(?=.)/gm, '    ')}`;
  const damaged = '-----BEGIN PGP MESSAGE-----\n\nAAAA\n-----END PGP MESSAGE-----\n';

  beforeAll(() => {
    home = mkdtempSync(join(tmpdir(), 'saltern-gpg-'));
    gpg('', '--passphrase', '', '--quick-generate-key', 'tests', 'future-default');
  }, 60_000);

  afterAll(() => {
    execFileSync('gpgconf', ['--homedir', home, '--kill', 'all']);
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  test('decrypts the values of data, in blocks or on one line', async () => {
    const inline = encrypted('s').trim().replaceAll('\n', '\\n');
    const source = `#!yaml|gpg\na:\n  - ${block(encrypted('größe\n'))}  - ${block(encrypted(Buffer.from([0xff])))}b: x ${inline} y`;
    const { value } = await render(source, { settings: { gpg_keydir: home } });
    expect(repr(value)).toBe("{'a': ['größe', b'\\xff'], 'b': 'x s y'}");
  });

  test('decrypts text, and keeps track of its lines', async () => {
    const data = await render(`#!gpg|yaml\n${encrypted('a: 1\nb: 2')}c: 3`, { settings: { gpg_keydir: home } });
    expect(repr(data.value)).toBe("{'a': 1, 'b': 2, 'c': 3}");
    expect([data.placeOf(['b'])?.line, data.placeOf(['c'])?.source]).toEqual([2, 'c: 3']);
  });

  test('leaves what does not decrypt if told to, and says so', async () => {
    const logged: string[] = [];
    const { value } = await render(`#!yaml|gpg\na: ${block(damaged)}`, {
      settings: { gpg_keydir: home, gpg_decrypt_must_succeed: false },
      logged,
    });
    expect(repr(value)).toContain('BEGIN PGP MESSAGE');
    expect(logged).toEqual([expect.stringContaining('Could not decrypt cipher in web/init.sls, line 2')]);
  });

  test.each([damaged, damaged.replace(/-----END.*/, '')])('fails on %j', async (message) => {
    const settings = { gpg_keydir: home };
    await expect(render(`#!yaml|gpg\na: ${block(message)}`, { settings })).rejects.toThrow('Could not decrypt cipher');
  });
});
