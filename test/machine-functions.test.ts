import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SALTERN_VERSION } from '@saltern/config';
import { expect, onTestFinished, test } from 'vitest';
import { keywords, scratchMinion } from './support/scratch-minion.ts';

const TABLE = { 'Deb*': { a: 1 }, db: { a: 2 }, base: { a: 0, b: { c: 1 } }, default: { a: 3 } };
const filterBy = (more) => ['grains.filter_by', [TABLE, keywords(more)]];

// The seeded results are those of Salt, whose users' cron jobs must keep their minutes.
test.each([
  [...filterBy({ grain: 'family' }), { a: 1 }],
  [...filterBy({ grain: 'roles' }), { a: 2 }],
  [...filterBy({ grain: 'absent' }), { a: 3 }],
  [...filterBy({ grain: 'absent', default: 'none', merge: { z: 1 } }), { z: 1 }],
  [...filterBy({ grain: 'family', base: 'base', merge: { b: { d: 2 } } }), { a: 1, b: { c: 1, d: 2 } }],
  ['grains.item', ['id', keywords({ sanitize: true })], { id: 'MINION' }],
  ['random.seed', [100], 28],
  ['random.rand_int', [1, 1000, 'abc'], 791],
  ['random.rand_int', [1, 1000, 42], 655],
  ['random.shuffle', [[1, 2, 3, 4, 5], '42'], [1, 5, 2, 3, 4]],
  ['random.get_str', [3, 'x'], 'xxx'],
  ['hashutil.base64_decodestring', ['YQ==\n'], 'a'],
  ['hashutil.base64_b64decode', ['/w=='], Buffer.from([255])],
  ['hashutil.hmac_signature', ['body', 'key', 'UVquEztDXUAAlWcx9orlz164XU8NxqVG0r/NNZXsGuE='], true],
  ['hashutil.github_signature', ['body', 'key', 'sha256=00'], false],
  ['sys.list_functions', ['test.pi*', 'grains.ls'], ['grains.ls', 'test.ping']],
  ['sys.list_state_modules', ['grai*'], ['grains']],
  [
    'sys.argspec',
    ['grains.remove'],
    { 'grains.remove': { args: ['key', 'val', 'delimiter'], defaults: [':'], varargs: null, kwargs: null } },
  ],
  ['test.fib', [10], [55, expect.any(Number)]],
])('%s %j', async (fun, args, expected) => {
  const { call } = await scratchMinion({ 'etc/grains': 'family: Debian\nroles: [web, db]\n' });
  expect(await call(fun, ...args)).toEqual(expected);
});

test.each([
  ['hashutil.base64_b64decode', ['pass word!'], 'The text is not base64'],
  ['grains.filter_by', [TABLE, keywords({ merge: 'text' })], 'filter_by merge argument must be a dictionary.'],
  ['random.rand_int', [2, 1], 'The range must hold'],
  ['ps.kill_pid', [0, 0], "'pid' must be the id of a process"],
  ['ps.pgrep', [''], "'pattern' must not be empty"],
  ['disk.usage', [' --help'], "'args' may hold only the letters a and l"],
])('%s %j is refused', async (fun, args, message) => {
  await expect((await scratchMinion()).call(fun, ...args)).rejects.toThrow(message);
});

test('a process is found and signalled', async () => {
  const { call } = await scratchMinion();
  const child = spawn('sleep', ['600']);
  onTestFinished(() => child.kill());
  await once(child, 'spawn');
  expect(await call('ps.pgrep', '^sleep 600$', keywords({ full: true, pattern_is_regex: true }))).toContain(child.pid);
  expect(await call('ps.proc_info', child.pid, ['name', 'ppid'])).toEqual({ name: 'sleep', ppid: process.pid });
  const ended = once(child, 'exit');
  expect(await call('ps.kill_pid', child.pid)).toBe(true);
  expect(await ended).toEqual([null, 'SIGTERM']);
});

test('appends that race are all kept', async () => {
  const { call } = await scratchMinion();
  await Promise.all(['a', 'b', 'c', 'd'].map((role) => call('grains.append', 'site:roles', role)));
  expect((await call('grains.get', 'site:roles')).sort()).toEqual(['a', 'b', 'c', 'd']);
});

test('the version is that of the package', () => {
  expect(SALTERN_VERSION).toBe(JSON.parse(readFileSync(join(import.meta.dirname, '../package.json'), 'utf8')).version);
});
