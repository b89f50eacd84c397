import { createHash, verify } from 'node:crypto';
import { toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { decode } from '../../packages/fleet/gateway/src/wire/msgpack.ts';
import { gatewayFleet, newSaltKey, publicHalf, StandIn, send } from './stand-in.ts';

const PILLAR = { 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': 'secret: of {{ grains.id }}' };
const minionOf = (fleet, id, traits) => Object.assign(new StandIn(fleet, id), { version: 3 }, traits);
const secondsAgo = (seconds) => Math.floor(Date.now() / 1000) - seconds;

test('minions of both protocols and both hashes work side by side, with topics or without', async () => {
  const fleet = await gatewayFleet({ files: PILLAR, master: { publish_signing_algorithm: 'PKCS1v15-SHA224' } });
  const topics = ['broadcast', createHash('sha1').update('filtering').digest('hex')];
  const minions = [
    await minionOf(fleet, 'web1').start(),
    await minionOf(fleet, 'fips', { hash: 'sha224' }).start(),
    await minionOf(fleet, 'filtering', { hash: 'sha224', version: 2, topics }).start(),
  ];
  expect(await fleet.ask('*', 'test.ping')).toEqual({ web1: true, fips: true, filtering: true });
  for (const minion of minions) {
    expect(toPlain(await minion.askOnce('_pillar'))).toEqual({ secret: `of ${minion.id}` });
    expect(decode(minion.heard[0].at(-1)).get('sig_algo')).toBe('PKCS1v15-SHA224');
    expect(minion.errors).toBe(0);
  }

  const [web1] = minions;
  expect(await web1.askOnce('_file_envs', { ts: secondsAgo(86_400) })).toEqual(['base']);
  expect(await web1.askOnce('_file_envs', { cmd: '_register_resources', resources: {} })).toBe(true);
  expect(await web1.askOnce('_file_envs', { cmd: '_register_resources', resources: { ssh: ['a'] } })).toBe(false);
  await fleet.untilLogged("web1 has 'resources'");
  for (const kind of ['enc', 'sig']) {
    const answer = decode(await send(fleet, web1.hello({ [`${kind}_algo`]: 'MD5' })));
    expect(toPlain(answer)).toEqual({ enc: 'clear', load: { ret: `bad ${kind} algo` } });
  }
  await fleet.untilLogged("'web1' asks for MD5");
});

test("a request that is stale, has a wrong token, has another's id or falls back to protocol 2 is refused", async () => {
  const fleet = await gatewayFleet({ master: { request_server_ttl: 60 } });
  const [web1, web2] = [minionOf(fleet, 'web1'), minionOf(fleet, 'web2')];
  for (const minion of [web1, web2]) await minion.signIn();
  async function refused(cause, ...changes) {
    expect(await web1.askOnce('_file_envs', ...changes), cause).toBe('bad load');
    await fleet.untilLogged(cause);
  }

  await refused('not under the key for version 2', { ts: secondsAgo(90) }, { version: 2 });
  await refused("'request_server_ttl' is 60", { ts: secondsAgo(90) });
  await refused("protocol at 'ts'", { ts: null });
  await refused("protocol at 'tok'", { tok: null });
  await refused("it speaks for another minion, 'web2'", { id: 'web2', tok: web2.token });
  await refused("under no current key of 'web2'", { id: 'web2', tok: web2.token }, { id: 'web2' });
  await refused('it names no minion', {}, { id: undefined });

  // A sign-in, which anyone can send, has not made it a minion of protocol 3.
  web1.version = 2;
  expect(await web1.askOnce('_file_envs')).toEqual(['base']);
  await refused('its token is not signed', { tok: web2.token });
  web1.version = 3;
  expect(await web1.askOnce('_file_envs', { ts: secondsAgo(30) })).toEqual(['base']);
  for (const tok of [web2.token, 'salt', Buffer.alloc(256, 0xff)]) await refused('its token is not signed', { tok });
  web1.version = 2;
  await refused('but has spoken 3');
  expect(await web1.signIn()).toBe('bad load');
});

test('minimum_auth_version, master_sign_pubkey and sign_pub_messages are obeyed', async () => {
  const signingKey = newSaltKey();
  const fleet = await gatewayFleet({
    files: { 'master/etc/salt/pki/master/master_sign.pem': signingKey },
    master: { minimum_auth_version: 3, master_sign_pubkey: true, sign_pub_messages: false },
  });
  expect(await new StandIn(fleet, 'old').signIn()).toBe('bad load');
  await fleet.untilLogged("'old' speaks version 2 of Salt's protocol, and 'minimum_auth_version' is 3");
  expect((await fleet.keys()).minions).toEqual([]);

  const minion = minionOf(fleet, 'web1', { hash: 'sha224', checksSignatures: false });
  const { pub_key, pub_sig } = await minion.signIn();
  expect(verify('sha224', Buffer.from(pub_key), publicHalf(signingKey), Buffer.from(pub_sig, 'base64'))).toBe(true);
  minion.version = 2;
  expect(await minion.askOnce('_file_envs')).toBe('bad load');
  minion.version = 3;
  await minion.start();
  expect([...decode(minion.heard[0][0]).keys()]).toEqual(['enc', 'load']);
});
