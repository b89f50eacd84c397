import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { scratchApi } from '../support/api.ts';
import { command } from '../support/fleet.ts';
import { scratchFolder } from '../support/scratch.ts';

const SWELLING = `[&l0 x, ${[1, 2, 3, 4, 5].map(
  (level) =>
    `&l${level} [${Array(10)
      .fill(`*l${level - 1}`)
      .join(', ')}]`,
)}]`;

const MERGING = `k=[&a {b: 1}, ${Array(900).fill('{<<: *a}')}]`;

test('a request that is malformed, too large or not allowed gets its status and a message, and runs nothing', async () => {
  const { fleet, send, login, url } = await scratchApi({
    minions: ['web1'],
    api: { max_request_body_size: 30_000 },
    users: { viewer: ['test.ping', '@jobs'] },
  });
  const token = await login('viewer');
  const ping = { client: 'local', tgt: '*', fun: 'test.ping' };
  const yaml = { 'Content-Type': 'application/x-yaml' };
  for (const [body, status, message, headers] of [
    ['[{"client":', 400, /^The body:1: /],
    ['', 400, /Lowstates must be a list/],
    ['[1]', 400, /Lowstates must be a list/],
    ['['.repeat(10_000), 400, /nest|deep/],
    ['a: [', 400, /^The body:\d/, yaml],
    ['- !!python/object/apply:os.system [id]', 400, /^The body:1/, yaml],
    [{ ...ping, pad: 'x'.repeat(30_000) }, 413, /30000 bytes/],
    [`client: ${SWELLING}`, 413, /aliases/, yaml],
    [{ ...ping, arg: [`k=${SWELLING}`] }, 413, /aliases/],
    [{ ...ping, arg: [MERGING, MERGING, MERGING] }, 413, /aliases/],
    [{ ...ping, fun: Array(101).fill('test.ping') }, 400, /at most 100 functions/],
    [{ ...ping, tgt: '(.*|.*){200}!', tgt_type: 'pcre' }, 400, /takes too long/],
    [{ ...ping, health_check: '' }, 400, /names no function/],
    ['a,b', 406, /Content type not supported/, { 'Content-Type': 'text/csv' }],
    [ping, 406, /Accept must allow/, { Accept: 'text/html' }],
    [{ ...ping, tgt: undefined }, 400, /'tgt' is missing/],
    [{ ...ping, kwarg: [1] }, 400, /'kwarg' must be a mapping/],
    [{ ...ping, timeout: 'soon' }, 400, /'timeout' must be a number/],
    [{ ...ping, bacth: 1 }, 400, /Did you mean "batch"/],
    [{ ...ping, fun: [] }, 400, /calls/],
    [{ ...ping, tgt_type: 'grian' }, 400, /Did you mean "grain"/],
    [[ping, { ...ping, batch: '0' }], 400, /Invalid batch data/],
    [[ping, { client: 'runner', fun: 'jobs.nosuch' }], 400, /not available/],
    [[ping, { client: 'runner', fun: 'jobs.lookup_jid' }], 400, /Missing arguments: jid/],
    [[ping, { ...ping, fun: 'cmd.run', arg: ['true'] }], 401, /'viewer' may not run cmd.run/],
    [[ping, { client: 'wheel_async', fun: 'key.delete', match: '*' }], 401, /may not call/],
    [{ ...ping, health_check: ['cmd.run', 'true'] }, 401, /may not run cmd.run/],
  ]) {
    const answer = await send('/', { token, body, headers });
    expect([answer.status, answer.body]).toMatchObject([status, { status, return: expect.stringMatching(message) }]);
  }
  expect((await send('/jobs/%zz')).body).toEqual({ status: 400, return: 'The address cannot be read' });
  expect((await send('/nosuch')).status).toBe(404);
  expect((await send('/logout', { token })).headers.get('Allow')).toBe('POST');
  expect(await fleet.runner('jobs.list_jobs')).toEqual({});

  // Java's client offers HTTP/2 in this way, and expects a plain answer.
  const headers = { 'X-Auth-Token': token, 'Content-Type': 'application/json', Connection: 'Upgrade', Upgrade: 'h2c' };
  const response = await new Promise((resolve) =>
    request(url, { method: 'POST', headers }, resolve).end(JSON.stringify(ping)),
  );
  expect(await text(response)).toBe('{"return": [{"web1": true}]}');
});

test.each([
  ['{}', /no block 'rest_cherrypy'/],
  ['rest_cherrypy: {port: 8000}', /needs 'ssl_crt' and 'ssl_key'/],
  ['rest_cherrypy: {port: http, disable_ssl: true}', /'port' in rest_cherrypy must be a whole number/],
  ['rest_cherrypy: {port: 8000, ssl_crt: ROOT/master, ssl_key: ROOT/master}', /Cannot use the certificate/],
])('salt-api does not start with %s', async (config, message) => {
  const folder = scratchFolder({ master: config, 'master.d/root.conf': 'root_dir: ROOT' });
  const { status, stderr } = await command('salt-api', ['-c', folder]).ended;
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});
