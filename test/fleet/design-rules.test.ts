import { once } from 'node:events';
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join, relative } from 'node:path';
import { REQUESTS } from '@saltern/bus';
import { identityFrom, signWith } from '@saltern/keys';
import { mapping, toPlain } from '@saltern/values';
import { expect, onTestFinished, test } from 'vitest';
import { proofText } from '../../packages/fleet/bus/src/handshake.ts';
import { freePorts } from '../../scripts/free-ports.mjs';
import { bareSocket, sessionAs } from '../support/bus.ts';
import { scratchFleet } from '../support/fleet.ts';

// With bus.test.ts, these hold the rules that docs/security.md lists.

test('every request passes the one gate', async () => {
  const fleet = await scratchFleet({ master: { auto_accept: false } });
  const identity = identityFrom();
  for (const name of Object.keys(REQUESTS)) {
    const pending = await bareSocket(fleet);
    await pending.signIn('web1', identity);
    const [kind, refusal] = await pending.exchange(['request', null, 1, name, {}]);
    expect([name, kind, refusal.get('message')]).toEqual([name, 'refused', expect.stringContaining('out of turn')]);
  }
});

test('the versions that a minion offered are part of what it signs', async () => {
  const fleet = await scratchFleet();
  const [identity, peer] = [identityFrom(), await bareSocket(fleet)];
  const hello = { oldest: 1, newest: 2, id: 'web1', publicKey: identity.publicKey, role: 'call' };
  const [, challenge] = await peer.exchange(['hello', { ...hello, oldest: 2 }]);
  const proof = signWith(
    identity,
    proofText(hello, Object.fromEntries(challenge), peer.masterKey, Buffer.from(peer.routingId)),
  );
  expect((await peer.exchange(['proof', proof]))[0]).toBe('refused');
});

test('nothing crosses the wire in clear, and a recorded connection cannot be played again', async () => {
  const fleet = await scratchFleet({
    files: { 'pillar/top.sls': "base: {'*': [p]}", 'pillar/p.sls': 'word: apricot' },
  });
  const [sent, received, port] = [[], [], await freePorts()];
  for (const offset of [0, 1]) {
    const tap = createServer((minion) => {
      const master = connect(fleet.port + offset, '127.0.0.1');
      for (const socket of [minion, master]) socket.on('error', () => {});
      minion.pipe(master).pipe(minion);
      if (offset === 0) minion.on('data', (chunk) => sent.push(chunk));
      master.on('data', (chunk) => received.push(chunk));
    });
    await once(tap.listen(port + offset, '127.0.0.1'), 'listening');
    onTestFinished(() => void tap.close());
  }
  fleet.configure('tapped', { bus_port: port });
  expect(JSON.parse((await fleet.call('tapped', 'pillar.get', 'word')).stdout)).toEqual({ local: 'apricot' });
  expect(Buffer.concat([...sent, ...received]).toString('latin1')).not.toMatch(/apricot|tapped|pillar/);

  await fleet.run('salt-key', '-y', '-D');
  const replay = connect(fleet.port, '127.0.0.1').on('error', () => {});
  replay.resume().write(Buffer.concat(sent));
  await new Promise((resolve) => replay.on('close', resolve));
  expect((await fleet.keys()).minions).toEqual([]);
});

test("what a minion sends is data: it reaches no shell, template or source of the master's", async () => {
  const fleet = await scratchFleet({
    master: { ext_pillar: [{ cmd_json: 'sh ROOT/source %s' }] },
    files: {
      source: 'echo "{\\"asked\\": \\"$1\\"}"',
      'pillar/top.sls': "base: {'*': [echo]}",
      'pillar/echo.sls': 'said: {{ grains.said | json }}',
      'salt/top.sls': "base: {'*': [{{ salt['cmd.run']('touch ROOT/ran-top') }}]}",
    },
  });
  const said = `{{ salt['cmd.run']('touch ${fleet.root}/ran-grain') }}`;
  const id = 'a;touch${IFS}ran-id;`id`';
  const session = await sessionAs(fleet, id);
  await session.request('grains', { grains: mapping({ said }), recompile: false });
  const { pillar } = await session.request('pillar', {
    mode: 'once',
    ext_pillar: [{ cmd_json: `touch ${fleet.root}/ran-source` }],
  });
  expect(toPlain(pillar)).toEqual({ said, _errors: [expect.stringContaining('a shell would act on')] });
  expect((await session.request('tops', { leaveFile: false })).fromFile).toBeUndefined();
  expect([...readdirSync(fleet.root), ...readdirSync('.')].filter((name) => name.startsWith('ran-'))).toEqual([]);
});

test('a target is resolved once, and one that matches nothing makes no job', async () => {
  const fleet = await scratchFleet({
    minions: ['a', 'b', 'c'],
    files: { 'a/grains': 'wave: 1', 'b/grains': 'wave: 1' },
  });
  expect((await fleet.salt('-G', 'wave:9', 'test.ping')).status).toBe(2);
  expect(await fleet.runner('jobs.list_jobs')).toEqual({});
  const jid = await fleet.submit(
    '-b',
    '1',
    '-G',
    'wave:1',
    'cmd.run',
    `until [ -e ${fleet.root}/go ]; do sleep 0.05; done`,
  );
  await fleet.salt('b', 'grains.setval', 'wave', '2');
  await fleet.salt('c', 'grains.setval', 'wave', '1');
  fleet.write({ go: '' });
  expect((await fleet.untilStatus(jid, ({ status }) => status === 'complete')).minions).toEqual({
    succeeded: ['a', 'b'],
  });
});

test('all that the daemons write is private, and a cached file is named for its contents', async () => {
  const fleet = await scratchFleet({
    master: { file_roots: { base: ['ROOT/salt'], dev: ['ROOT/dev'] } },
    files: { 'salt/same': 'of base', 'dev/same': 'of dev' },
    minions: ['web1'],
  });
  const read = async (url) => (await fleet.ask('web1', 'cp.get_file_str', url)).web1;
  expect([await read('salt://same'), await read('salt://same?saltenv=dev'), await read('salt://same')]).toEqual([
    'of base',
    'of dev',
    'of base',
  ]);
  const written = ['master', 'web1'].flatMap((name) =>
    ['etc', 'var']
      .map((top) => join(fleet.root, name, top))
      .filter(existsSync)
      .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => join(top, path))),
  );
  const open = written.filter((path) => !lstatSync(path).isDirectory() && lstatSync(path).mode & 0o077);
  expect(written.length).toBeGreaterThan(20);
  expect(open.map((path) => relative(fleet.root, path))).toEqual([
    'master/var/run/salt-master.pid',
    'web1/var/run/salt-minion.pid',
  ]);
});

test('a target from a minion cannot hold the master up or spell out pillar', async () => {
  const id = `${'a'.repeat(60)}-`;
  const fleet = await scratchFleet({
    files: { 'pillar/top.sls': "base: {'a*': [p]}", 'pillar/p.sls': 'word: apricot' },
  });
  const [owner, asker] = [await sessionAs(fleet, id), await sessionAs(fleet, 'web1')];
  await owner.request('grains', { grains: mapping(), recompile: false });
  await owner.request('changeMine', { remove: [], store: [{ name: 'ip', value: 1 }] });
  const found = async (target, type) => (await asker.request('readMine', { target, type, names: ['ip'] })).entries.size;
  expect([
    await found('word:apricot', 'pillar'),
    await found('word:ap*', 'pillar'),
    await found('J@word:ap.*', 'compound'),
  ]).toEqual([1, 0, 0]);
  await expect(found('(a+)+$', 'pcre')).rejects.toThrow('too long');
  expect(await found('*', 'glob')).toBe(1);
});
