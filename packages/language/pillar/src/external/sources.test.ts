import { once } from 'node:events';
import { createServer } from 'node:http';
import { mapping } from '@saltern/values';
import { expect, onTestFinished, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';
import { expandPattern } from './patterns.ts';

async function pillarOf(config, files = {}, settings = {}) {
  const minion = await scratchMinion(
    { 'etc/minion': config, ...files },
    { pillar_safe_render_error: false, ...settings },
  );
  return minion.call('pillar.items');
}

const failure = (text) => ({ _errors: [expect.stringContaining(text)] });

test.each([
  ['a grain names a file', 'web', { role: 'web' }],
  ['a wildcard in it matches only itself', '*', {}],
  ['it adds no line', 'x\nprivate', {}],
  ['it does not go up', '../private', failure('leads out of its folder')],
  ['it does not go down', 'minions/db1', failure('chose the folder')],
])('stack: %s', async (_rule, role, expected) => {
  const files = {
    's/stack.cfg': '{{ __grains__.role }}.yml\r\n',
    's/web.yml': 'role: web',
    's/private.yml': 'leak: 1',
    's/minions/db1.yml': 'leak: 2',
  };
  expect(await pillarOf('ext_pillar: [{stack: ROOT/s/stack.cfg}]', files, { grains: { role } })).toEqual(expected);
});

test.each([
  [
    'globs are read in order',
    'ROOT/s/c',
    { 's/c': '- d/*.yml', 's/d/2.yml': 'a: [2]', 's/d/1.yml': 'a: [1]' },
    { a: [1, 2] },
  ],
  [
    'a grain chooses the config',
    "{'grains:id': {minion1: ROOT/s/c, other: x}}",
    { 's/c': 'a', 's/a': 'a: 1' },
    { a: 1 },
  ],
  [
    'merge-first keeps earlier values',
    '[ROOT/s/c]',
    { 's/c': 'a\nb', 's/a': '{x: 1, l: [1]}', 's/b': '{__: merge-first, x: 2, y: 2, l: [2]}' },
    { x: 1, y: 2, l: [2, 1] },
  ],
  [
    'templates import and traverse',
    'ROOT/s/c',
    {
      's/c': 'a\nb',
      's/a': 'x: {y: 7}',
      's/m': '{% set n = minion_id %}',
      's/b': "{% from 'm' import n %}z: {{ __stack__['traverse'](stack, 'x:y') }} {{ n }}{{ lacking }}",
    },
    { x: { y: 7 }, z: '7 minion1' },
  ],
  ['a missing config is an error', 'ROOT/s/c', {}, failure('there is no file')],
  ['so is a list that is no YAML', 'ROOT/s/c', { 's/c': '- a\n- *.yml', 's/a': 'a: 1' }, failure("'c'")],
  ['so is an unknown strategy', 'ROOT/s/c', { 's/c': 'a', 's/a': '__: mix' }, failure("Unknown strategy 'mix'")],
])('stack: %s', async (_rule, options, files, expected) => {
  expect(await pillarOf(`ext_pillar: [{stack: ${options}}]`, files)).toEqual(expected);
});

test.each([
  ['http_json', 'echo/%s/<site>', 'a/b?c=%s', { path: '/echo/minion1/a%2Fb%3Fc%3D%25s' }],
  ['http_yaml', 'echo/%s', '', { path: '/echo/minion1' }],
  ['http_json', 'echo/<site>', '..', failure('another path')],
  ['http_json', 'echo/<lacking>', '', failure("needs one value for the grain 'lacking'")],
  ['http_json', 'absent', '', failure('the request failed (404)')],
  ['http_yaml', 'empty', '', failure('not a mapping')],
])('%s asks for %s, with the grain %j', async (kind, path, site, expected) => {
  const server = createServer(({ url }, response) =>
    response.writeHead(url === '/absent' ? 404 : 200).end(url === '/empty' ? '' : JSON.stringify({ path: url })),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = `ext_pillar: [{${kind}: {url: 'http://127.0.0.1:${server.address().port}/${path}', with_grains: true}}]`;
  expect(await pillarOf(config, {}, { grains: { site } })).toEqual(expected);
});

test.each([
  ['a/{minion}', ['a/{pillar[x]}']],
  ['{pillar[roles]}-{pillar[roles]}/{pillar[x]}', ['web-web/1', 'db-db/1']],
  ['a/{pillar[lacking]}', []],
  ['{{a}}', ['{a}']],
])('the pattern %s', (pattern, expected) => {
  const variables = mapping({ minion: '{pillar[x]}', pillar: { roles: ['web', 'db'], x: 1 } });
  expect(expandPattern(pattern, variables)).toEqual(expected);
});
