import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../scripts/free-ports.mjs';
import { bareSocket, sessionAs } from '../support/bus.ts';
import { command, eventually, scratchFleet } from '../support/fleet.ts';

test('a message of many frames is refused at its first', async () => {
  const fleet = await scratchFleet({ master: { log_level: 'debug' } });
  const stranger = await bareSocket(fleet);
  await stranger.socket.send(Array(20_000).fill(Buffer.alloc(900)));
  await stranger.dropped;
  await expect
    .poll(() => fleet.daemons.master.seen.stderr)
    .toContain('from 127.0.0.1 for a malformed message: it has more than one frame');
});

test('before the handshake, a long frame is refused by its length alone', async () => {
  const { port } = await scratchFleet();
  const socket = connect(port, '127.0.0.1').resume();
  const greeting = Buffer.concat([Buffer.from('ff00000000000000017f0301', 'hex'), Buffer.from('CURVE')], 64);
  socket.write(Buffer.concat([greeting, Buffer.from('060000000000100000', 'hex')]));
  await once(socket, 'end');
  expect(socket.bytesRead).toBe(64);
});

/** Leads to the master, and passes what a minion sends through `change` once `tampers` is set. */
async function relay(masterPort, change) {
  const link = { port: await freePorts(), tampers: false };
  for (const offset of [0, 1]) {
    const server = createServer((near) => {
      const far = connect(masterPort + offset, '127.0.0.1');
      for (const socket of [near, far]) socket.on('error', () => {});
      near.on('data', (chunk) => far.write(link.tampers ? change(chunk) : chunk));
      far.pipe(near);
    });
    onTestFinished(() => void server.close());
    await once(server.listen(link.port + offset, '127.0.0.1'), 'listening');
  }
  return link;
}

test.each([
  ['changed', (chunk) => chunk.map((byte, at) => (at === chunk.length - 1 ? byte ^ 1 : byte)), 'does not fit'],
  ['sent twice', (chunk) => Buffer.concat([chunk, chunk]), 'it is a replay'],
])('a message that is %s on the way ends its session', async (_what, change, cause) => {
  const fleet = await scratchFleet();
  const link = await relay(fleet.port, change);
  const session = await sessionAs(link, 'web1');
  expect(await session.request('environments', {})).toEqual({ names: ['base'] });
  link.tampers = true;
  session.request('environments', {}).catch(() => {});
  await session.closed;
  await eventually(() => fleet.daemons.master.seen.stderr.includes(cause));
});

test('a clone is refused and reported while the first minion runs, and let in once that is stopped', async () => {
  const fleet = await scratchFleet({ minions: ['web1'] });
  const folder = fleet.configure('clone', { id: 'web1', grains: { is: 'clone' } });
  cpSync(join(fleet.root, 'web1/etc/salt/pki'), join(folder, 'etc/salt/pki'), { recursive: true });
  const clone = command('salt-minion', ['-c', folder]);
  await eventually(() => clone.seen.stderr.includes('If this host is a clone'));
  await expect.poll(() => fleet.daemons.master.seen.stderr).toContain('Refused a second web1 from 127.0.0.1');
  expect(await fleet.ask('web1', 'grains.get', 'is')).toEqual({ web1: '' });
  expect(fleet.daemons.web1.seen.stderr).not.toContain('Another daemon');

  fleet.daemons.web1.child.kill('SIGSTOP');
  await eventually(async () => (await fleet.runner('cache.grains', 'web1')).web1.is === 'clone');
  expect(await fleet.ask('web1', 'grains.get', 'is')).toEqual({ web1: 'clone' });
});
