import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchApi } from '../support/api.ts';
import { eventually } from '../support/fleet.ts';

test('API tokens are made, listed and revoked within the rights of whoever asks', async () => {
  const users = { kim: ['test.ping'], lee: ['test.ping'] };
  const { fleet, url, send, login, credentials } = await scratchApi({ users });
  const call = async (who, name, kwarg) => {
    const proof = who.length > 20 ? { token: who } : credentials(who);
    return (await send('/run', { body: { client: 'runner', fun: `tokens.${name}`, kwarg, ...proof } })).body.return[0];
  };
  const daysOf = ({ created, expires }) => (Date.parse(expires) - Date.parse(created)) / 86_400_000;
  const adminToken = await login();
  const heard = fetch(`${url}/events?token=${adminToken}`).then((response) => response.text());

  const made = await call('kim', 'create', { name: 'deploys' });
  expect([made.owner, daysOf(made), made.last_used]).toEqual(['sharedsecret/kim', 90, null]);
  expect((await send('/session', { token: made.token })).body.return[0]).toMatchObject({
    user: 'kim',
    perms: users.kim,
  });
  expect(await call(made.token, 'create', { name: 'child', days: 1 })).toContain(
    'may not make a token with an API token',
  );
  expect((await send('/login', { token: made.token, body: {} })).status).toBe(401);
  expect(await call('kim', 'create', { name: 'long', days: 366 })).toContain('api_token_max_days is 365');
  expect(await call('admin', 'create', { name: 'as kim', owner: made.owner })).toContain(
    'may not make a token for another',
  );
  const session = await login('lee');
  expect(await call(session, 'create', { name: 'long', days: 1 })).toContain('ends with the login that makes it');
  const short = await call(session, 'create', { name: 'short' });
  expect(daysOf(short)).toBeLessThanOrEqual(0.5);

  const { token: _, ...listed } = made;
  expect(await call('kim', 'list')).toEqual([{ ...listed, last_used: expect.any(String) }]);
  expect((await call('admin', 'list')).map(({ name }) => name)).toEqual(['deploys', 'short']);
  expect(await call('lee', 'revoke', { id: made.id })).toContain('There is no token');
  expect(await call('lee', 'revoke', { owner: made.owner })).toContain('may not revoke');

  const stream = await fetch(`${url}/events?token=${made.token}`);
  expect(await call(made.token, 'revoke', { id: made.id })).toMatchObject([{ name: 'deploys' }]);
  await stream.text();
  expect(await fleet.runner('tokens.revoke', 'owner=sharedsecret/lee')).toMatchObject([
    { name: null },
    { name: 'short' },
  ]);
  for (const token of [made.token, short.token, session]) expect((await send('/session', { token })).status).toBe(401);

  expect(await call('admin', 'revoke', { owner: 'sharedsecret/Lee' })).toContain('has no token');

  await send('/logout', { token: adminToken, body: {} });
  const store = ['', '-wal'].map((end) => fleet.read(`master/var/lib/saltern/master/store.db${end}`)).join();
  expect(store).toContain('deploys');
  expect([await heard, fleet.daemons.master.seen.stderr, store].join()).not.toContain(made.token.slice(8));
});

test("a removed owner's tokens stay ended when the name comes back, whether they were used meanwhile or not", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'owners-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'passwords');
  const list = (...names) => writeFileSync(file, names.map((name) => `${name}:same\n`).join(''));
  list('kim', 'lee', 'max');
  const external_auth = { file: { '^filename': file, '*': ['test.ping'] } };
  const { fleet, send } = await scratchApi({ master: { external_auth } });
  const tokens = [];
  for (const username of ['kim', 'lee', 'max']) {
    const body = { client: 'runner', fun: 'tokens.create', kwarg: { name: 'ci' }, eauth: 'file', password: 'same' };
    tokens.push((await send('/run', { body: { ...body, username } })).body.return[0].token);
  }
  const statusOf = async (token) => (await send('/session', { token })).status;

  rmSync(file);
  expect(await statusOf(tokens[2])).toBe(503);
  list('lee', 'max');
  expect(await statusOf(tokens[0])).toBe(401);
  list('kim', 'max');
  fleet.daemons.master.child.kill('SIGHUP');
  await eventually(async () => (await fleet.runner('tokens.list')).length === 1, 'the unused token to go');
  list('kim', 'lee', 'max');
  expect(await Promise.all(tokens.map(statusOf))).toEqual([401, 401, 200]);
});
