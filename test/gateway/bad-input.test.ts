import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { toPlain } from '@saltern/values';
import { expect, onTestFinished, test } from 'vitest';
import { Dealer, Subscriber } from 'zeromq';
import { decode, encode } from '../../packages/fleet/gateway/src/wire/msgpack.ts';
import { eventually } from '../support/fleet.ts';
import { exchange, gatewayFleet, publicHalf, readPublication, recorded, StandIn, send } from './stand-in.ts';

const FILES = { 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': 'secret: of {{ grains.id }}', private: 'x' };
const HANDSHAKE = Buffer.concat([
  Buffer.concat([Buffer.from('ff00000000000000017f0301', 'hex'), Buffer.from('NULL')], 64),
  Buffer.from('\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03REQ', 'latin1'),
]);

/** Writes bytes to a port, and waits for the connection to end. */
async function write(port, ...parts) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  socket.resume().end(Buffer.concat(parts.map((part) => Buffer.from(part))));
  await new Promise((resolve) => socket.on('close', resolve));
}

function dealerTo({ ret_port }) {
  const socket = new Dealer({ linger: 0 });
  socket.connect(`tcp://127.0.0.1:${ret_port}`);
  onTestFinished(() => socket.close());
  return socket;
}

test('with the gateway off, its ports are closed', async () => {
  const fleet = await gatewayFleet({ master: { salt_gateway: false } });
  for (const port of [fleet.publish_port, fleet.ret_port])
    await expect(once(connect(port, '127.0.0.1'), 'connect')).rejects.toThrow('ECONNREFUSED');
});

test('truncated, oversized and unauthenticated messages are dropped and logged, and the minion works on', async () => {
  const fleet = await gatewayFleet();
  const minion = await new StandIn(fleet).start();
  const refused = async (bytes, cause) => {
    expect(decode(await send(fleet, bytes))).toBe('bad load');
    await fleet.untilLogged(cause);
  };
  const good = minion.message('_file_envs');
  const changed = decode(good);
  changed.get('load')[40] ^= 1;
  const hello = (fields) => {
    const whole = decode(exchange('_auth pending').request);
    return encode(whole.set('load', new Map([...whole.get('load'), ...Object.entries(fields)])));
  };

  await refused(good.subarray(0, -20), 'not valid msgpack: it is cut short');
  await refused(encode(changed), 'it was changed on its way');
  await refused(exchange('_pillar').request, 'under no current key');
  await refused(encode({ enc: 'clear', version: 2, load: { cmd: 'publish', fun: 'test.ping' } }), "protocol at 'cmd'");
  await refused(hello({ id: '../../web1' }), "protocol at 'id'");
  await refused(hello({ nonce: 'sign this' }), "protocol at 'nonce'");
  await refused(hello({ pub: recorded.minionKey }), 'is not RSA of 2048');
  await refused(Buffer.alloc(100_000), 'it has 100000 bytes, and the limit is 64 KiB');
  await refused(minion.message('_file_envs', { more: Buffer.alloc(33 * 2 ** 20) }), 'the limit is 32 MiB');

  for (const [port, bytes, cause] of [
    [fleet.ret_port, ['GET / HTTP/1.1\r\n\r\n'], 'it is not ZeroMQ'],
    [fleet.ret_port, [HANDSHAKE, [0, 200, 1, 2, 3]], '127.0.0.1: it is cut short'],
    [fleet.ret_port, [HANDSHAKE, Array(50).fill([1, 0]).flat()], 'more than 4 frames'],
    [fleet.ret_port, [HANDSHAKE, [2, 0, 0, 0, 9, 0, 0, 0, 0]], 'a frame has 38654705664 bytes'],
    [fleet.ret_port, [HANDSHAKE, [3, 0, 0, 0, 0, 0, 0, 1, 0]], 'a frame has 256 bytes'],
    [fleet.publish_port, [HANDSHAKE, [2, 0, 0, 0, 0, 0, 2, 0, 0]], 'a frame has 131072 bytes'],
  ]) {
    await write(port, ...bytes);
    await fleet.untilLogged(cause);
  }

  for (let length = 1; length < good.length; length += 5)
    await write(fleet.ret_port, HANDSHAKE, [0, length], good.subarray(0, length));
  minion.functions['test.echo'] = () => ({ return: 'x'.repeat(2 ** 20) });
  expect((await fleet.ask('web1', 'test.echo')).web1).toHaveLength(2 ** 20);
  await fleet.daemons.master.stop('SIGTERM');
  await fleet.untilLogged('more such lines');
  expect(fleet.daemons.master.seen.stderr.match(/from 127.0.0.1/g)).toHaveLength(20);
});

test.each([2, 3])('a replayed message of protocol %i does nothing', async (version) => {
  const fleet = await gatewayFleet();
  const minion = Object.assign(new StandIn(fleet), { version });
  await minion.signIn();
  const storing = minion.message('_mine');
  await send(fleet, storing);
  await minion.ask('_mine_flush');
  const socket = dealerTo(fleet);
  await socket.send(['', storing]);
  await fleet.untilLogged('it repeats a message of web1');
  expect(await minion.ask('_mine_get test.ping')).toEqual(new Map());
});

test("an accepted minion cannot speak for another, read what is another's, or leave the file roots", async () => {
  const fleet = await gatewayFleet({ files: { ...FILES, 'salt/top.sls': '' } });
  const [victim, rogue] = [await new StandIn(fleet).start(), await new StandIn(fleet, 'rogue').start()];
  const jid = await fleet.submit('web1', 'test.sleep', '9');
  await victim.ask('_mine');

  for (const name of ['_pillar', '_master_tops', '_mine_flush', '_mine_get test.ping', '_minion_event app/ready'])
    expect(await rogue.askOnce(name, { id: 'web1' }), name).toBe('bad load');
  expect(await rogue.askOnce('_return test.ping', { id: 'web1', jid })).toBe('bad load');
  await fleet.untilLogged("from rogue: it speaks for another minion, 'web1'");
  await rogue.returns(jid, { return: 'forged' });
  expect(toPlain(await rogue.ask('_pillar', { grains: { id: 'web1' } }))).toEqual({ secret: 'of rogue' });
  expect(toPlain(await rogue.ask('_pillar', { ext: { cmd_json: 'true' } }))).toEqual({ _errors: [expect.any(String)] });
  expect(await rogue.ask('_mine_get test.ping')).toEqual(new Map());
  for (const cmd of ['minion_pub', 'minion_runner'])
    expect(await rogue.ask('_file_envs', { cmd, fun: 'test.arg', arg: [], tgt: '*' })).toEqual(new Map());
  expect(await rogue.ask('_file_envs', { cmd: '_file_recv', path: ['a'], loc: 0, size: 1, data: 'x' })).toBe(false);
  for (const cmd of ['revoke_auth', '_syndic_return', 'constructor'])
    expect(await rogue.ask('_file_envs', { cmd })).toBe(false);

  symlinkSync(join(fleet.root, 'private'), join(fleet.root, 'salt/link'));
  for (const path of ['../private', join(fleet.root, 'private'), 'link']) {
    expect(await rogue.ask('_file_hash top.sls', { path }), path).toBe('');
    expect(['bad load', { data: '', dest: '' }]).toContainEqual(
      toPlain(await rogue.askOnce('_serve_file top.sls', { path })),
    );
  }

  // Anyone can sign in with a public key, and listen. The victim keeps its key and its connection.
  const listener = new Subscriber({ linger: 0 });
  onTestFinished(() => listener.close());
  listener.connect(`tcp://127.0.0.1:${fleet.publish_port}`);
  listener.subscribe();
  expect(readPublication((await listener.receive())[0], rogue.key)).toBeUndefined();
  await send(fleet, exchange('_auth accepted').request);
  const [question] = await listener.receive();
  expect(readPublication(question, rogue.key)).toBeUndefined();
  await send(fleet, encode(decode(question).set('version', 2)));
  await fleet.untilLogged('from 127.0.0.1: it is not a request');
  expect(await victim.askOnce('_return test.ping', { jid, return: 'own' })).toBeNull();
  expect(await fleet.runner('jobs.lookup_jid', jid)).toEqual({ web1: 'own' });
  expect(await fleet.ask('web1', 'test.ping')).toEqual({ web1: true });
  expect(listener.readable).toBe(false);
});

test("deleting a key ends its minion's AES key at once, and no other's", async () => {
  const fleet = await gatewayFleet({ master: { auto_accept: false } });
  const [web1, web2] = [new StandIn(fleet), new StandIn(fleet, 'web2')];
  for (const minion of [web1, web2]) await minion.signIn();
  await fleet.run('salt-key', '-yA');
  for (const minion of [web1, web2]) await minion.start();
  await fleet.run('salt-key', '-yd', 'web1');
  expect(await web1.askOnce('_pillar')).toBe('bad load');
  expect(await web2.askOnce('_file_envs')).toEqual(['base']);
  await eventually(async () => (await fleet.keys()).minions_pre.includes('web1'));
  const shown = JSON.parse((await fleet.run('salt-key', '--out=json', '-p', 'web1')).stdout);
  expect(shown.minions_pre.web1).toBe(publicHalf(recorded.minionKey));
});
