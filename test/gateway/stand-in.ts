import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  privateDecrypt,
  verify,
} from 'node:crypto';
import { join } from 'node:path';
import { mapping, toPlain } from '@saltern/values';
import { expect, onTestFinished } from 'vitest';
import { Request, Subscriber } from 'zeromq';
import { AesKey } from '../../packages/fleet/gateway/src/wire/aes-key.ts';
import { decode, encode } from '../../packages/fleet/gateway/src/wire/msgpack.ts';
import { MasterPair } from '../../packages/fleet/gateway/src/wire/rsa.ts';
import { freePorts } from '../../scripts/free-ports.mjs';
import { eventually, scratchFleet } from '../support/fleet.ts';
import recorded from './recorded.json';

export { recorded };

export const publicHalf = (key) => createPublicKey(key).export({ type: 'spki', format: 'pem' }).trim();
export const newSaltKey = () =>
  generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });

const MASTER_PUB = publicHalf(recorded.masterKey);
const NONCE_BYTES = 32;

/** What the recorded minion sent, and what Salt's master answered. */
export function exchange(name) {
  const [request, answer] = recorded.exchanges[name].map((text) => Buffer.from(text, 'base64'));
  return { request, answer };
}

/** Opens an answer to a sign-in, with the checks that a minion makes. */
export function readWelcome(answer, privateKey = recorded.minionKey) {
  const envelope = decode(answer);
  expect(verify('sha1', envelope.get('load'), MASTER_PUB, envelope.get('sig'))).toBe(true);
  const said = Object.fromEntries(decode(envelope.get('load')));
  if (!said.aes) return said;
  const text = privateDecrypt(privateKey, said.aes).toString();
  // Node cannot check this padding. It is deterministic, though, and Salt's own answers pass here too.
  expect(said.sig).toEqual(new MasterPair(createPrivateKey(recorded.masterKey)).vouchFor(text));
  return { ...said, key: new AesKey(text), token: said.token && privateDecrypt(privateKey, said.token) };
}

export const recordedKey = readWelcome(exchange('_auth accepted').answer).key;
export const recordedLoad = (name) => decode(recordedKey.open(decode(exchange(name).request).get('load')));

/** Opens the answer to any other request. */
export function readAnswer(answer, key, nonce, privateKey = recorded.minionKey) {
  const sealed = decode(answer);
  if (typeof sealed === 'string') return sealed;
  if (sealed instanceof Map) {
    const oneTime = new AesKey(privateDecrypt(privateKey, sealed.get('key')).toString());
    const signed = decode(oneTime.open(sealed.get('pillar')));
    expect(verify('sha1', signed.get('data'), MASTER_PUB, signed.get('sig'))).toBe(true);
    const data = decode(signed.get('data'));
    expect([data.get('key'), data.get('nonce')]).toEqual([sealed.get('key'), nonce]);
    return data.get('pillar');
  }
  const plain = key.open(sealed);
  expect(plain.toString('latin1', 0, NONCE_BYTES)).toBe(nonce);
  return decode(plain.subarray(NONCE_BYTES));
}

export function readPublication(publication, key) {
  const envelope = decode(publication);
  expect(verify('sha1', envelope.get('load'), MASTER_PUB, envelope.get('sig'))).toBe(true);
  return key.fits(envelope.get('load')) ? decode(key.open(envelope.get('load'))) : undefined;
}

/** A master with the gateway on, and with the key of the recorded one. */
export async function gatewayFleet({ files, master, ...options } = {}) {
  const publishPort = await freePorts();
  const ports = { publish_port: publishPort, ret_port: publishPort + 1 };
  const fleet = await scratchFleet({
    ...options,
    files: { 'master/etc/salt/pki/master/saltern-gateway.pem': recorded.masterKey, ...files },
    master: { salt_gateway: true, ...ports, ...master },
  });
  const untilLogged = (text) => eventually(() => fleet.daemons.master.seen.stderr.includes(text), `the log: ${text}`);
  return Object.assign(fleet, ports, { untilLogged, pkiDir: join(fleet.masterDir, 'etc/salt/pki/master') });
}

/** One request on a connection of its own, by the real ZeroMQ, as a Salt minion makes it. */
export async function send({ ret_port }, bytes) {
  const socket = new Request({ linger: 0 });
  for (const event of ['disconnect', 'connect:retry']) socket.events.on(event, () => socket.close());
  socket.connect(`tcp://127.0.0.1:${ret_port}`);
  try {
    await socket.send(bytes);
    return (await socket.receive())[0];
  } finally {
    socket.close();
  }
}

/** A request fails when the master is stopped under it. */
function unlessCutOff(error) {
  if (!error.code) throw error;
}

/** Plays a Salt minion, with the messages of the recorded one. */
export class StandIn {
  /** Every publication that has reached it, and the master's jobs among them. */
  heard = [];
  jobs = [];
  /** The jobs that it has taken and does not list as running. */
  dead = new Set();
  /** The functions that it answers by itself. */
  functions = { 'test.ping': () => ({ return: true }) };

  constructor(fleet, id = 'web1', privateKey = id === 'web1' ? recorded.minionKey : newSaltKey()) {
    Object.assign(this, { fleet, id, privateKey, grains: { id, role: 'web' } });
  }

  async signIn() {
    const hello = decode(exchange('_auth accepted').request);
    hello
      .get('load')
      .set('id', this.id)
      .set('pub', publicHalf(createPrivateKey(this.privateKey)));
    const said = readWelcome(await send(this.fleet, encode(hello)), this.privateKey);
    this.key = said.key ?? this.key;
    return said;
  }

  /** A recorded request as this minion's, with some fields changed. */
  message(name, changes = {}) {
    const load = recordedLoad(name);
    if (load.has('id')) load.set('id', this.id);
    const changed = new Map([...load, ...mapping(changes)]);
    return encode(decode(exchange(name).request).set('load', this.key.seal(changed)));
  }

  async askOnce(name, changes) {
    const { key } = this;
    const answer = await send(this.fleet, this.message(name, changes));
    return readAnswer(answer, key, recordedLoad(name).get('nonce'), this.privateKey);
  }

  /** At an answer that it cannot open, a minion signs in and tries once more. */
  async ask(name, changes) {
    const answer = await this.askOnce(name, changes);
    return answer === 'bad load' ? this.signIn().then(() => this.askOnce(name, changes)) : answer;
  }

  returns(jid, fields) {
    return this.ask('_return test.ping', { jid, ...fields });
  }

  /** Resolves once the master can give it jobs. */
  async start() {
    await this.signIn();
    const socket = new Subscriber({ linger: 0, reconnectInterval: 50 });
    socket.connect(`tcp://127.0.0.1:${this.fleet.publish_port}`);
    socket.subscribe();
    this.stop = () => socket.close();
    onTestFinished(this.stop);
    void (async () => {
      for await (const frames of socket) await this.hear(frames).catch(unlessCutOff);
    })();
    await this.fleet.untilUp(this.id);
    return this;
  }

  async hear([topic, publication]) {
    this.heard.push(String(topic));
    if (!['broadcast', createHash('sha1').update(this.id).digest('hex')].includes(String(topic))) return;
    const job =
      readPublication(publication, this.key) ?? ((await this.signIn()) && readPublication(publication, this.key));
    if (!job) return;
    const { jid, fun } = toPlain(job);
    if (fun.includes('grains.items')) await this.returns(jid, { return: { 'grains.items': this.grains } });
    else if (fun === 'saltutil.running')
      await this.returns(jid, { return: this.jobs.filter((each) => !this.dead.has(each.get('jid'))) });
    else {
      this.jobs.push(job);
      if (this.functions[fun]) await this.returns(jid, this.functions[fun]());
    }
  }
}
