import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_MESSAGE_BYTES } from '@saltern/bus';
import { pack } from '@saltern/codecs';
import { identityFrom } from '@saltern/keys';
import { mapping, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { bareSocket, connectAs, sessionAs } from '../support/bus.ts';
import { eventually, launch, scratchFleet } from '../support/fleet.ts';

const PILLAR = {
  'pillar/top.sls': "base:\n  db1: [db]\n  '*': [own]\n",
  'pillar/db.sls': 'password: for-db1-only\n',
  'pillar/own.sls': 'rendered_for: {{ grains.id }}\n',
};

const reasonOf = ([kind, body]) => [kind, body.get('reason')];

test('a malformed message ends its own session and no other', async () => {
  const fleet = await scratchFleet({ minions: ['web1'] });
  const bystander = await sessionAs(fleet, 'bystander');
  const bad = [
    () => Buffer.from([0xc1, 0xff, 0x00]),
    () => pack('just text'),
    (token) => pack(['request', token, 1, 'environments', {}]).subarray(0, -3),
    (token) => pack(['request', token, 1, 'constructor', {}]),
    (token) => pack(['request', token, 1, 'find', { saltenv: 7, path: [] }]),
    (token) => pack(['request', token, 1, 'return', { jid: '../../x', result: { value: 1, retcode: 0 } }]),
    () => pack(['request', Buffer.alloc(16), 1, 'environments', {}]),
    (token) => [pack(['request', token, 1, 'environments', {}]), Buffer.from('a second frame')],
    () => Buffer.alloc(200_000, 0x91),
  ];
  const dropped = [];
  for (const [index, make] of bad.entries()) {
    const peer = await bareSocket(fleet);
    const { token } = await peer.signIn(`bad${index}`);
    await peer.socket.send(make(token));
    expect(reasonOf(await peer.next()), `message ${index}`).toEqual(['refused', 'malformed']);
    dropped.push(peer.dropped);
  }
  await Promise.all(dropped);
  expect(await bystander.request('environments', {})).toEqual({ names: ['base'] });
  expect(await fleet.ask('web1', 'test.ping')).toEqual({ web1: true });
  expect(fleet.daemons.master.seen.stderr).not.toMatch(/^\s+at /m);
});

test('an oversized message ends its own session and no other', async () => {
  const fleet = await scratchFleet({ minions: ['web1'] });
  const signedIn = await bareSocket(fleet);
  await signedIn.signIn('big');
  await signedIn.socket.send(Buffer.alloc(MAX_MESSAGE_BYTES + 4096));
  await signedIn.dropped;

  const stranger = await bareSocket(fleet);
  const [kind, refusal] = await stranger.exchange(['hello', { oldest: 1, newest: 1, id: 'x'.repeat(5000) }]);
  expect([kind, refusal.get('message')]).toEqual(['refused', expect.stringContaining('too long')]);
  expect(await fleet.ask('web1', 'test.ping')).toEqual({ web1: true });
});

test('pieces are held to the limits of a message', async () => {
  const fleet = await scratchFleet();
  const piece = (bytes, isLast = false) => pack(['piece', bytes, isLast]);
  const bad = [
    ['larger than 32 MiB', Array(3).fill(piece(Buffer.alloc(MAX_MESSAGE_BYTES / 2)))],
    ['more than 512 pieces', Array(513).fill(piece(Buffer.alloc(0)))],
    ['without bytes', [piece('text')]],
    ['out of turn', [piece(piece(pack(['ping']), true), true)]],
    ['receipt for no piece', [pack(['taken'])]],
  ];
  for (const [index, [cause, frames]] of bad.entries()) {
    const peer = await bareSocket(fleet);
    await peer.signIn(`bad${index}`);
    for (const frame of frames) await peer.socket.send(frame);
    let answer = await peer.next();
    while (answer[0] === 'taken') answer = await peer.next();
    expect([answer[0], answer[1].get('message')]).toEqual(['refused', expect.stringContaining(cause)]);
  }
  const stranger = await bareSocket(fleet);
  expect(reasonOf(await stranger.exchange(['piece', Buffer.alloc(1), false]))).toEqual(['refused', 'malformed']);
});

test('before sign-in only the handshake exists', async () => {
  const fleet = await scratchFleet({ files: PILLAR, master: { auto_accept: false } });
  const stranger = await bareSocket(fleet);
  expect(reasonOf(await stranger.exchange(['request', null, 1, 'environments', {}]))).toEqual(['refused', 'malformed']);

  const pending = await bareSocket(fleet);
  expect((await pending.signIn('db1')).kind).toBe('waiting');
  expect(reasonOf(await pending.exchange(['request', null, 1, 'pillar', { mode: 'once' }]))).toEqual([
    'refused',
    'malformed',
  ]);
});

test('a proof holds for one connection, and only its key can make one', async () => {
  const fleet = await scratchFleet();
  const identity = identityFrom();
  const { kind, proof } = await (await bareSocket(fleet)).signIn('web1', identity);
  expect(kind).toBe('welcome');
  expect((await (await bareSocket(fleet)).signIn('web1', identity, proof)).kind).toBe('refused');
  const withoutTheKey = { ...identityFrom(), publicKey: identity.publicKey };
  expect((await (await bareSocket(fleet)).signIn('web1', withoutTheKey)).kind).toBe('refused');
});

test.each(['../etc', 'a/b', 'two words', 'bell\u0007', '', '..'])('%j cannot be an id', async (id) => {
  const fleet = await scratchFleet();
  await expect((await connectAs(fleet, id)).signedIn).rejects.toMatchObject({ reason: 'malformed' });
  expect((await fleet.keys()).minions).toEqual([]);
});

test('releases that share a protocol version work together, and others say which to upgrade', async () => {
  const fleet = await scratchFleet();
  const newer = await sessionAs(fleet, 'newer', { versions: { oldest: 1, newest: 9 } });
  expect(await newer.request('environments', {})).toEqual({ names: ['base'] });
  await expect(sessionAs(fleet, 'future', { versions: { oldest: 8, newest: 9 } })).rejects.toThrow(
    'Upgrade the master',
  );
  await expect(sessionAs(fleet, 'past', { versions: { oldest: 1, newest: 1 } })).rejects.toThrow('Upgrade the minion');
});

test('a minion whose key is pending, rejected or deleted gets nothing', async () => {
  const fleet = await scratchFleet({ files: { ...PILLAR, 'salt/motd': 'hello' }, master: { auto_accept: false } });
  const refusedWith = async (words) => {
    for (const call of [['pillar.items'], ['cp.get_file_str', 'salt://motd']]) {
      expect(await fleet.call('db1', ...call)).toMatchObject({
        status: 1,
        stdout: '',
        stderr: expect.stringContaining(words),
      });
    }
    expect((await fleet.salt('db1', 'test.ping')).status).toBe(2);
  };
  fleet.startMinion('db1');
  await eventually(async () => (await fleet.keys()).minions_pre.length === 1);
  await refusedWith('has not accepted');

  await fleet.run('salt-key', '-y', '-a', 'db1');
  expect(await fleet.ask('-I', 'password:*', 'pillar.get', 'password')).toEqual({ db1: 'for-db1-only' });

  await fleet.run('salt-key', '-y', '-r', 'db1', '--include-accepted');
  await refusedWith('rejected');
  await fleet.run('salt-key', '-y', '-d', 'db1');
  await refusedWith('has not accepted');
});

test('deleting a key ends its sessions at once, and forgets its data', async () => {
  const fleet = await scratchFleet({ files: PILLAR });
  const session = await sessionAs(fleet, 'db1');
  await session.request('grains', { grains: mapping({ old: true }), recompile: false });
  await fleet.run('salt-key', '-y', '-d', 'db1');
  expect(await session.closed).toMatchObject({ reason: 'deleted' });
  await sessionAs(fleet, 'db1');
  expect(await fleet.runner('cache.grains', 'db1')).toEqual({ db1: { id: 'db1' } });
});

test('only so many keys may wait', async () => {
  const fleet = await scratchFleet({ master: { auto_accept: false, max_pending_keys: 2 } });
  const reasons = [];
  for (const id of ['a', 'b', 'c']) reasons.push((await (await connectAs(fleet, id)).closed).reason);
  expect(reasons).toEqual(['pending', 'pending', 'busy']);
  expect((await fleet.keys()).minions_pre).toEqual(['a', 'b']);
});

test('no request reads outside the file roots', async () => {
  const fleet = await scratchFleet({ files: { ...PILLAR, 'salt/inside': 'fine', 'secret/key': 'outside' } });
  mkdirSync(join(fleet.root, 'salt/sub'));
  symlinkSync(join(fleet.root, 'secret/key'), join(fleet.root, 'salt/link'));
  symlinkSync('../../secret', join(fleet.root, 'salt/sub/folder'));
  await launch('mkfifo', [join(fleet.root, 'salt/pipe')]).ended;
  const session = await sessionAs(fleet, 'web1');
  const read = (saltenv, path) =>
    session.request('read', { saltenv, path, offset: 0 }).then(
      ({ chunk }) => Buffer.from(chunk).toString(),
      () => '',
    );
  expect(await read('base', 'inside')).toBe('fine');
  const outside = [
    '../secret/key',
    'sub/../../secret/key',
    join(fleet.root, 'secret/key'),
    'link',
    'sub/folder/key',
    'pipe',
    'inside\0',
    '../pillar/db.sls',
  ];
  for (const path of outside) {
    expect(await read('base', path), path).toBe('');
    expect((await session.request('find', { saltenv: 'base', path }).catch(() => ({}))).facts, path).toBeUndefined();
  }
  expect(await read('../secret', 'key')).toBe('');
  for (const folder of ['..', '../secret', 'sub/folder', fleet.root]) {
    expect(
      (await session.request('list', { saltenv: 'base', folder }).catch(() => ({ files: [] }))).files,
      folder,
    ).toEqual([]);
  }
  expect((await session.request('list', { saltenv: 'base' })).files).toEqual(['inside']);
});

test("a minion cannot get another's pillar, job or place in a job", async () => {
  const fleet = await scratchFleet({ files: PILLAR, minions: ['db1'] });
  const offers = [];
  const session = await sessionAs(fleet, 'web1', { role: 'daemon', onJob: (job) => offers.push(job) });
  await session.request('grains', { grains: mapping({ id: 'db1' }), recompile: false, id: 'db1' });
  await session.request('ready', { held: [] });
  for (const mode of ['kept', 'refresh', 'once']) {
    const { pillar } = await session.request('pillar', { mode, id: 'db1', minion: 'db1' });
    expect(toPlain(pillar)).toEqual({ rendered_for: 'web1' });
  }

  const jid = await fleet.submit('db1', 'cmd.run', `until [ -e ${fleet.root}/go ]; do sleep 0.05; done; echo real`);
  expect(await session.request('claim', { jid })).toEqual({ granted: false });
  await session.request('return', { jid, id: 'db1', result: { value: 'forged', retcode: 0 } });
  fleet.write({ go: '' });
  await fleet.untilStatus(jid, ({ status }) => status === 'complete');
  expect(await fleet.runner('jobs.lookup_jid', jid)).toEqual({ db1: 'real' });
  expect(offers).toEqual([]);
});

test("a minion's events carry its own id, and cannot have the master's tags", async () => {
  const fleet = await scratchFleet();
  const session = await sessionAs(fleet, 'web1');
  for (const tag of ['salt/job/1/ret/db1', 'salt/auth', 'salt/beacon/db1/load', 'app\nsalt/auth']) {
    await expect(session.request('event', { tag, data: null })).rejects.toThrow(/tag/);
  }
  const listener = fleet.start('salt-run', 'state.event', 'app/*', 'count=1');
  await eventually(() =>
    session.request('event', { tag: 'app/done', data: mapping({ id: 'db1' }) }).then(() => listener.seen.stdout),
  );
  const [tag, data] = (await listener.ended).stdout.split('\t');
  expect([tag, JSON.parse(data)]).toMatchObject(['app/done', { id: 'web1', data: { id: 'db1' } }]);
});

test('a minion refuses a master whose key it does not trust', async () => {
  const [first, second] = [await scratchFleet(), await scratchFleet()];
  first.configure('web1');
  expect((await first.call('web1', 'test.ping')).status).toBe(0);
  first.configure('web1', { bus_port: second.port });
  expect(await first.call('web1', 'test.ping')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('does not have the key'),
  });
  first.configure('web1', { bus_port: second.port, master_finger: 'ab:cd' });
  expect((await first.call('web1', 'test.ping')).stderr).toContain("not that of 'master_finger'");
  expect((await second.keys()).minions).toEqual([]);

  const { local } = JSON.parse((await second.run('salt-key', '-F', '--out=json')).stdout);
  first.configure('web1', { bus_port: second.port, master_finger: local['master.pub'].toUpperCase() });
  expect((await first.call('web1', 'test.ping')).status).toBe(0);
});
