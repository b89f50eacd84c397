import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { frame, LocalClient, localSocketPath, MasterSocket, readFrames } from '@saltern/client';
import { loadMasterConfig, silentLog } from '@saltern/config';
import { expect, onTestFinished, test } from 'vitest';
import { buildServer } from '../../packages/apps/api/src/server.ts';
import { apiSettingsOf } from '../../packages/apps/api/src/settings.ts';
import { PASSWORD, scratchApi } from '../support/api.ts';
import { eventually } from '../support/fleet.ts';

const OPEN = ['GET /', 'GET /login', 'GET /healthz', 'GET /console', 'GET /console/*'];
OPEN.push('GET /login/oidc', 'GET /login/oidc/callback');

/** Every route that the server has, as Fastify itself reports them. */
async function routesOf(configDir) {
  const master = loadMasterConfig({ configDir }).settings;
  const routes = [];
  const watch = ({ fastify }) => fastify.addHook('onRoute', ({ method, url }) => void routes.push(`${method} ${url}`));
  subscribe('fastify.initialization', watch);
  const app = await buildServer({
    master,
    settings: apiSettingsOf(master, silentLog),
    log: silentLog,
    consoleDir: '/',
  });
  unsubscribe('fastify.initialization', watch);
  onTestFinished(() => app.close());
  await app.ready();
  return routes;
}

test('every route but the welcome, the login form, health and the console refuses a caller without credentials', async () => {
  const { fleet, send, login } = await scratchApi();
  const routes = await routesOf(fleet.masterDir);
  expect(routes).toEqual(
    expect.arrayContaining([...OPEN, 'POST /run', 'GET /ws/:token', 'HEAD /keys', 'POST /hook/*']),
  );
  const givenUp = await login();
  await send('/logout', { token: givenUp, body: '' });

  const command = { client: 'runner', fun: 'event.send', tag: 'ran' };
  for (const route of routes.filter((each) => !OPEN.includes(each.replace('HEAD', 'GET')))) {
    const [method, pattern] = route.split(' ');
    for (const token of [undefined, 'f'.repeat(64), givenUp]) {
      const path = pattern.replace(':token', token ?? '-').replace(/:\w+|\*/, 'x');
      const body = method === 'POST' ? [{ ...command, token }] : undefined;
      const { status } = await send(path, { method, token, body, headers: token && { Cookie: `session_id=${token}` } });
      expect({ route, token, status }).toEqual({ route, token, status: 401 });
    }
  }
  for (const path of ['/', '/login', '/healthz']) expect((await send(path)).status).toBe(200);

  const { body: document } = await send('/openapi.json', { token: await login() });
  const described = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map(
      (method) => `${method.toUpperCase()} ${path.replace('{path}', '*').replace(/{(\w+)}/, ':$1')}`,
    ),
  );
  expect(described.sort()).toEqual(routes.filter((route) => !/^HEAD|console|POST \/keys/.test(route)).sort());
  const [job] = document.paths['/run'].post.requestBody.content['application/json'].schema.items.oneOf;
  expect(job.properties).toMatchObject({
    batch: { type: 'string' },
    kwarg: { type: 'object' },
    soak: { type: ['number', 'string'] },
  });
  const types = JSON.stringify(document.paths).match(/(?<="type":")[^"]+/g);
  expect(types.filter((type) => !/^(string|number|integer|boolean|object|array|null)$/.test(type))).toEqual([]);
});

test('webhook_disable_auth opens the hook and no other route, and the configured paths are served', async () => {
  const api = { webhook_disable_auth: true, webhook_url: 'ci', root_prefix: '/salt' };
  const files = { 'site/page.html': 'A page' };
  const { fleet, send, login } = await scratchApi({
    files,
    api: { ...api, static: 'ROOT/site', app: 'ROOT/site/page.html' },
  });
  const events = new MasterSocket(loadMasterConfig({ configDir: fleet.masterDir }).settings.sock_dir).stream('events', {
    greet: true,
  });
  await events.next();
  const headers = { 'X-My-Secret': 's', Authorization: `Bearer ${await login()}` };
  expect((await send('/ci/built', { body: { ok: 1 }, headers })).body).toEqual({ success: true });
  const { tag, data } = (await events.next()).value;
  await events.return();
  expect([tag, data.get('headers').get('X-My-Secret')]).toEqual(['salt/netapi/hook/built', 's']);
  expect(data.get('headers').has('Authorization')).toBe(false);
  expect((await send('//jobs/')).status).toBe(401);
  for (const path of ['/static/page.html', '/app/any/where']) {
    const { text, headers } = await send(path);
    expect([text, headers.get('Content-Security-Policy')]).toEqual(['A page', null]);
  }
  expect([(await send('')).status, (await send('/')).status]).toEqual([200, 200]);
});

test("a token is stored only as a hash, outlives the master's process, and expires", async () => {
  const master = { token_expire_user_override: { sharedsecret: ['admin'] } };
  const { fleet, send, login, credentials } = await scratchApi({ master, users: { other: ['test.ping'] } });
  const token = await login();
  const dataDir = join(fleet.masterDir, 'var/lib/saltern/master');
  const files = readdirSync(dataDir).filter((name) => name.startsWith('store.db'));
  expect(files.map((name) => readFileSync(join(dataDir, name), 'latin1')).join()).not.toContain(token);

  await fleet.daemons.master.stop();
  expect([(await send('/session', { token })).status, (await send('/healthz')).status]).toEqual([503, 503]);
  await fleet.startMaster();
  expect((await send('/session', { token })).body.return[0].user).toBe('admin');

  expect((await send('/login', { body: { ...credentials(), token_expire: 1e300 } })).status).toBe(400);
  const brief = async (name) =>
    (await send('/login', { body: { ...credentials(name), token_expire: 0.2 } })).body.return[0];
  const [allowed, refused] = [await brief('admin'), await brief('other')];
  expect(Math.round(refused.expire - refused.start)).toBe(43_200);
  await eventually(async () => (await send('/session', { token: allowed.token })).status === 401);
});

test('wrong passwords are limited on every route that takes one, and reach no log', async () => {
  const { fleet, daemon, send, credentials, login } = await scratchApi({ master: { login_max_failures: 3 } });
  const token = await login();
  const wrong = { ...credentials(), password: 'a-guess', client: 'runner', fun: 'jobs.active' };
  const unlisted = await send('/login', { body: credentials('unlisted') });
  const answers = await Promise.all(['/login', '/token', '/run'].map((path) => send(path, { body: wrong })));
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 401]);
  expect(unlisted.text).toBe(answers[0].text);
  const { status, headers } = await send('/login', { body: credentials() });
  expect([status, Number(headers.get('Retry-After')) > 0]).toEqual([429, true]);
  expect((await send('/session', { token })).status).toBe(200);
  const logs = fleet.daemons.master.seen.stderr + daemon.seen.stderr;
  expect(logs).toContain("Failed login from 127.0.0.1 as 'admin'");
  expect(logs).not.toMatch(new RegExp(`a-guess|${PASSWORD}|${token}`));
});

test('the cookie works for programs and for pages of the same origin, and for no other page', async () => {
  const { send, url, credentials } = await scratchApi();
  const set = (await send('/login', { body: credentials() })).headers.get('Set-Cookie');
  expect(set).toMatch(/HttpOnly.*SameSite=Strict/);
  const body = { client: 'runner', fun: 'jobs.active' };
  const statusWith = async (headers) =>
    (await send('/', { body, headers: { Cookie: set.split(';')[0], ...headers } })).status;
  for (const [headers, status] of [
    [{}, 200],
    [{ Origin: url }, 200],
    [{ 'Sec-Fetch-Site': 'same-origin' }, 200],
    [{ Origin: 'http://other.example' }, 403],
    [{ Origin: 'http://127.0.0.1:1' }, 403],
    [{ Origin: 'null' }, 403],
    [{ Referer: 'http://other.example/page' }, 403],
    [{ 'Sec-Fetch-Site': 'same-site' }, 403],
  ])
    expect([headers, await statusWith(headers)]).toEqual([headers, status]);
  const planted = await send('/login', { body: credentials(), headers: { Origin: 'http://other.example' } });
  expect(planted.headers.get('Set-Cookie')).toBeNull();

  const basic = { Authorization: `Basic ${btoa(`sharedsecret/admin:${PASSWORD}`)}` };
  expect((await send('/metrics', { headers: basic })).text).toMatch(/^saltern_minions_connected 0$/m);
  expect((await send('/jobs', { headers: basic })).status).toBe(401);
  expect((await send('/console/')).headers.get('Content-Security-Policy')).toContain("default-src 'none'");
  const page = await send('/console/');
  expect([page.status, page.headers.get('Cache-Control')]).toEqual([200, 'no-cache']);
  expect((await send('/console')).headers.get('Location')).toBe('/console/');
  expect((await send('/console/..%2Fapp%2Fstart.cjs')).status).toBeOneOf([403, 404]);
});

test('salt and salt-run log in, keep a token, and are held to the rights of the login', async () => {
  const { fleet } = await scratchApi({
    master: { token_file: 'ROOT/token', publisher_acl_blacklist: { modules: ['cmd.*'] } },
    minions: ['web1'],
    users: { viewer: ['test.ping', { '@manage': ['up'] }] },
  });
  const login = ['-a', 'sharedsecret', '--username', 'viewer', '--password', PASSWORD];
  expect(await fleet.ask('-T', ...login, 'web1', 'test.ping')).toEqual({ web1: true });
  expect(await fleet.runner('-a', 'sharedsecret', 'manage.up')).toEqual(['web1']);
  const refusals = [
    await fleet.run('salt-run', '-a', 'sharedsecret', 'manage.down'),
    await fleet.salt('-a', 'sharedsecret', 'web1', 'test.ping', '--health-check', 'test.true'),
    await fleet.salt('web1', 'cmd.run', 'true'),
    await fleet.run('salt-run', 'salt.execute', 'web1', 'cmd.run', '[true]'),
  ];
  for (const { status, stderr } of refusals)
    expect([status, stderr]).toEqual([1, expect.stringContaining('Authorization error')]);
  expect(Object.values(await fleet.runner('jobs.list_jobs')).map(({ User }) => User)).toEqual(['viewer']);
});

test("the shared socket takes nothing without credentials, and nothing of the master's own user from others", async () => {
  const { fleet, credentials } = await scratchApi({ users: { viewer: ['test.ping'] } });
  const { sock_dir } = loadMasterConfig({ configDir: fleet.masterDir }).settings;
  expect(statSync(localSocketPath(sock_dir)).mode & 0o777).toBe(0o600);
  // Connections that send nothing keep nobody out.
  for (let count = 0; count < 64; count++) {
    const idle = connect(localSocketPath(sock_dir, 'shared'));
    onTestFinished(() => idle.destroy());
    await once(idle, 'connect');
  }
  for (const shown of [null, { kind: 'none' }, { kind: 'owner' }, { kind: 'local', username: 'root', key: '' }]) {
    const socket = connect(localSocketPath(sock_dir, 'shared'));
    socket.write(frame(['listKeys', {}, shown]));
    expect((await readFrames(socket).next()).value).toEqual([
      'error',
      'Authentication error occurred.',
      'authentication',
    ]);
  }
  const asAdmin = new MasterSocket(sock_dir, { credentials: { kind: 'password', ...credentials() } });
  await expect(asAdmin.collect('listKeys', {})).rejects.toMatchObject({ refusal: 'authorization' });
  const client = new LocalClient({ configDir: fleet.masterDir, login: credentials('viewer') });
  await expect(client.runner('jobs.active')).rejects.toMatchObject({ refusal: 'authorization' });
});

test('api_acl names the addresses from which a user may log in, as a trusted proxy reports them', async () => {
  const api = { api_acl: { users: { admin: ['192.0.2.7'] } }, trusted_proxies: ['127.0.0.1'], enable_sessions: false };
  const { send, credentials } = await scratchApi({ api });
  const from = (address) => send('/login', { body: credentials(), headers: { 'X-Forwarded-For': address } });
  const [allowed, refused] = [await from('192.0.2.7'), await from('192.0.2.7, 192.0.2.8')];
  expect([allowed.status, allowed.headers.get('Set-Cookie'), refused.status]).toEqual([200, null, 401]);
});

test("a user who may not read every minion's pillar cannot spell it out by targets", async () => {
  const { fleet, runAs, credentials } = await scratchApi({
    master: { nodegroups: { keepers: 'I@password:*' } },
    users: { viewer: [{ 'web*': ['.*'] }], reader: ['test.ping', 'pillar.items'] },
  });
  for (const [user, tgt_type, tgt, status] of [
    ['viewer', 'pillar', 'password:h*', 401],
    ['viewer', 'pillar_pcre', 'password:h', 401],
    ['viewer', 'compound', 'web1 or not I@*:hunter2', 401],
    ['viewer', 'compound', 'I@role:web and G@os:D* and N@keepers', 200],
    ['reader', 'pillar', 'password:h*', 200],
  ])
    expect((await runAs(user, { tgt, tgt_type, fun: 'test.ping' })).status, `${user} ${tgt}`).toBe(status);
  const { sock_dir } = loadMasterConfig({ configDir: fleet.masterDir }).settings;
  const asViewer = new MasterSocket(sock_dir, { credentials: { kind: 'password', ...credentials('viewer') } });
  const preview = asViewer.ask('match', { target: 'password:h*', targetType: 'pillar' });
  await expect(preview).rejects.toMatchObject({ refusal: 'authorization' });
});
