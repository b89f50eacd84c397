import { expect, test } from 'vitest';
import { scratchApi } from '../support/api.ts';
import { scratchDirectory } from '../support/directory.ts';
import { eventually } from '../support/fleet.ts';

test("a directory's user is bound by rules under any spelling, and their tokens follow the directory", {
  tags: ['slapd', 'openssl'],
}, async () => {
  const directory = await scratchDirectory();
  const ldap = { 'admins%': ['@jobs'], 'staff%': ['test.ping', { 'ldap(ou=web,o=shop)': ['.*'] }], 'g1%': ['.*'] };
  const { fleet, send } = await scratchApi({
    api: { api_acl: { users: { busy: ['192.0.2.1'], '*': ['*'] } } },
    master: {
      ...directory.settings({ filter: '(|(uid={{ username }})(mail={{ username }}))' }),
      external_auth: { ldap },
      publisher_acl_blacklist: { users: ['Ann'] },
    },
  });
  await expect.poll(() => fleet.daemons.master.seen.stderr).toContain('Minions cannot be named by ldap(...)');
  const as = (username) => ({ eauth: 'ldap', username, password: 'pw' });
  const logIn = (username) => send('/login', { body: as(username) });
  const sessionOf = (token) => send('/session', { token }).then(({ status, body }) => body.return[0].perms ?? status);
  const ping = await send('/run', { body: { client: 'local', tgt: '*', fun: 'test.ping', ...as('ANN@shop.test') } });
  expect(ping.body.return).toContain("'ann' may not run test.ping, by publisher_acl_blacklist");
  expect((await logIn('BUSY')).status).toBe(401);

  const { token } = await fleet.runner('tokens.create', 'ci', 'owner=ldap/ANN');
  expect(await sessionOf(token)).toEqual(['@jobs', 'test.ping']);
  await directory.replace('cn=admins,ou=groups,o=shop', 'memberUid', ['nobody']);
  await eventually(async () => (await sessionOf(token)).length === 1);
  await directory.remove('uid=ann,ou=people,o=shop');
  await eventually(async () => (await sessionOf(token)) === 401);

  const [bob] = (await logIn('bob')).body.return;
  const asUser = { 'auth.ldap.binddn': 'uid={{ username }},ou=people,o=shop', 'auth.ldap.bindpw': null };
  const config = JSON.parse(fleet.read('master/master'));
  async function reload(more) {
    const { child, seen } = fleet.daemons.master;
    seen.stderr = '';
    fleet.write({ 'master/master': JSON.stringify({ ...config, ...more }) });
    child.kill('SIGHUP');
    await eventually(() => seen.stderr.includes('Reloaded'));
  }
  await reload(asUser);
  const [unchecked] = (await logIn('bob')).body.return;
  expect([unchecked.expire - unchecked.start, await sessionOf(unchecked.token)]).toEqual([3600, ['test.ping']]);

  await reload({});
  await directory.daemon.stop();
  expect([(await logIn('bob')).status, await sessionOf(bob.token), (await send('/healthz')).status]).toEqual([
    503, 503, 200,
  ]);
});
