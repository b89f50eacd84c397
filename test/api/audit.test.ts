import { join } from 'node:path';
import { MasterSocket } from '@saltern/client';
import { expect, test } from 'vitest';
import { PASSWORD, scratchApi } from '../support/api.ts';

test('the audit log says who did or was refused what, where and from where, and holds no secret', {
  tags: ['python3'],
}, async () => {
  const { fleet, send, login, runAs, credentials } = await scratchApi({
    minions: ['web1', 'db1'],
    users: { kim: [{ 'web*': ['test.*'] }], auditor: ['@audit'] },
    api: { trusted_proxies: ['127.0.0.1'] },
    files: { 'salt/_runners/inventory.py': 'def wipe():\n    return True\n' },
    master: {
      allow_minion_key_revoke: false,
      peer: { web1: ['test.ping'] },
      netapi_enable_clients: ['local', 'runner', 'wheel'],
    },
  });
  const headers = { 'X-Forwarded-For': '192.0.2.7' };
  const asKim = (low) => send('/', { token: kim, headers, body: [{ client: 'local', ...low }] });
  const kim = (await send('/login', { headers, body: credentials('kim') })).body.return[0].token;
  await asKim({ tgt: 'web*', fun: 'test.arg', arg: ['shown'], kwarg: { pillar: { a: 'hunter2' } } });
  await asKim({ tgt: '*', fun: 'cmd.run', arg: ['reboot'] });
  await asKim({ client: 'runner', fun: 'jobs.list_jobs' });
  await send('/hook/deploy', { token: kim, headers, body: {} });
  await send('/logout', { token: kim, headers, body: {} });
  await send('/login', { body: { ...credentials('kim'), password: 'hunter2' } });
  await send('/login', { body: { ...credentials('hunter2'), password: 'kim' } });
  await send('/login', { body: credentials('lee') });

  const admin = await login();
  await send('/hook/deploy', { token: admin, body: { secret: 'hunter2' } });
  await send('/', { token: admin, body: [{ client: 'local_async', tgt: '*', fun: 'test.ping' }] });
  await runAs('admin', { tgt: 'web1', fun: 'publish.publish', arg: ['db1', 'test.ping'] });
  await runAs('admin', { tgt: 'db1', fun: 'publish.publish', arg: ['web1', 'test.ping'] });
  await runAs('admin', { client: 'runner', fun: 'overview.fleet' }, { client: 'runner', fun: 'manage.up' });
  const lookUp = { client: 'runner', fun: 'cache.pillar', kwarg: { tgt: 'db1' } };
  await runAs('admin', lookUp, lookUp, { client: 'runner', fun: 'batch.stop', arg: ['20200101000000000000'] });
  const made = (await runAs('admin', { client: 'runner', fun: 'tokens.create', arg: ['ci'] })).body.return[0];
  await send('/', { token: made.token, body: [{ client: 'wheel', fun: 'key.delete', match: 'db*' }] });
  expect((await runAs('admin', { client: 'runner', fun: 'audit.search' })).status).toBe(401);
  expect((await send('/audit', { token: admin })).status).toBe(401);

  const sockets = join(fleet.root, 'master/var/run/salt/master');
  const calls = [{ fun: 'test.ping', args: [], kwargs: new Map() }];
  const job = { target: 'web1', targetType: 'glob', calls, compound: false, user: 'sudo_lee' };
  await new MasterSocket(sockets).collect('submit', { job, watch: false });
  fleet.daemons.master.child.kill('SIGHUP');
  await expect.poll(async () => (await fleet.runner('audit.search', 'function=master.reload')).records).toHaveLength(1);

  const token = await login('auditor');
  const exported = await send('/audit', { token });
  const parsed = (text) => text.split('\n').filter(Boolean).map(JSON.parse);
  const found = async (query) => parsed((await send(`/audit?${query}`, { token })).text);
  for (const secret of ['hunter2', PASSWORD, kim, made.token]) expect(exported.text).not.toContain(secret);
  expect(fleet.read('master/var/lib/saltern/master/store.db-wal')).not.toContain('192.0.2.7');

  const who = { user: 'kim', eauth: 'sharedsecret', via: 'api' };
  expect(await found('address=192.0.2.*')).toMatchObject([
    { ...who, function: 'login', outcome: 'done' },
    {
      ...who,
      jid: expect.any(String),
      minions: ['web1'],
      calls: [{ arg: ['shown'], kwarg: { pillar: '<redacted>' } }],
    },
    { ...who, outcome: 'refused', minions: ['db1', 'web1'], reason: expect.stringContaining('may not run cmd.run') },
    { ...who, kind: 'runner', outcome: 'refused' },
    { ...who, kind: 'hook', outcome: 'refused' },
    { ...who, function: 'logout' },
  ]);
  expect((await found('function=login&outcome=refused')).map(({ user, reason }) => [user, reason])).toEqual([
    ['kim', 'The name or the password is wrong.'],
    [undefined, 'The name or the password is wrong.'],
    ['lee', 'The user has no entry in external_auth.'],
  ]);
  expect((await found('user=admin&since=1h')).map((record) => `${record.function} ${record.outcome}`)).toEqual([
    ...['login done', 'hook done', 'undefined refused', 'publish.publish started', 'publish.publish started'],
    ...['cache.pillar started', 'batch.stop started', 'batch.stop failed', 'tokens.create started'],
    ...['token.create done', 'key.delete started', 'key.delete done', 'audit.search refused', 'audit.export refused'],
  ]);
  expect(await found('address=minion')).toMatchObject([
    { user: 'peer:web1', outcome: 'started', minions: ['db1'] },
    { user: 'peer:db1', outcome: 'refused' },
  ]);
  expect((await found('function=key.*&minion=db1')).slice(0, 2)).toMatchObject([
    { function: 'key.accept' },
    { function: 'key.delete', user: 'admin', token: 'ci' },
  ]);
  expect(await found('user=lee&address=local')).toMatchObject([{ user: 'sudo_lee', function: 'test.ping' }]);
  expect(await found('until=2020-01-01')).toEqual([]);
  for (const query of ['usr=kim', 'user=', 'user=a&user=b', 'since=2026-02-30'])
    expect((await send(`/audit?${query}`, { token })).status).toBe(400);
  expect(parsed((await fleet.run('salt-run', 'audit.export', 'text=REBOOT', 'outcome=refused')).stdout)).toMatchObject([
    { function: 'cmd.run' },
  ]);
  expect(await found('function=cache.pillar&minion=db1')).toMatchObject([{ minions: ['db1'] }]);
  expect((await runAs('auditor', { client: 'runner', fun: 'audit.search', before: '2026-03-07' })).status).toBe(400);

  expect((await runAs('admin', { client: 'runner', fun: 'tokens.revoke', arg: [made.token] })).status).toBe(400);
  expect(await found(`text=${made.token}`)).toEqual([]);
  await runAs('admin', { tgt: 'web1', fun: 'saltutil.revoke_auth' });
  expect(await found('function=key.delete&minion=web1')).toMatchObject([{ user: 'peer:web1', outcome: 'refused' }]);
  for (const fun of ['saltutil.sync_runners', 'inventory.wipe']) await runAs('admin', { client: 'runner', fun });
  expect(await found('function=inventory.*')).toMatchObject([{ function: 'inventory.wipe', outcome: 'started' }]);
});
