import { createPrivateKey, createPublicKey, generateKeyPairSync, privateDecrypt, verify } from 'node:crypto';
import { join } from 'node:path';
import { mapping, toPlain } from '@saltern/values';
import { expect, onTestFinished } from 'vitest';
import { Request, Subscriber } from 'zeromq';
import { AesKey } from '../../packages/fleet/gateway/src/wire/aes-key.ts';
import { decode, encode } from '../../packages/fleet/gateway/src/wire/msgpack.ts';
import { MasterPair, signX931 } from '../../packages/fleet/gateway/src/wire/rsa.ts';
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
export function readWelcome(answer, privateKey = recorded.minionKey, hash = 'sha1') {
  const decrypt = (sealed) => sealed && privateDecrypt({ key: privateKey, oaepHash: hash }, sealed);
  const envelope = decode(answer);
  if (typeof envelope === 'string') return envelope;
  expect(verify(hash, envelope.get('load'), MASTER_PUB, envelope.get('sig'))).toBe(true);
  const said = Object.fromEntries(decode(envelope.get('load')));
  if (!said.aes) return said;
  const text = decrypt(said.aes).toString();
  // Node cannot check this padding. It is deterministic, though, and Salt's own answers pass here too.
  expect(said.sig).toEqual(new MasterPair(createPrivateKey(recorded.masterKey)).vouchFor(text));
  const session = said.session && { session: new AesKey(decrypt(said.session).toString()) };
  return { ...said, ...session, key: new AesKey(text), token: decrypt(said.token) };
}

export const recordedKey = readWelcome(exchange('_auth accepted').answer).key;
export const recordedLoad = (name) => decode(recordedKey.open(decode(exchange(name).request).get('load')));

/** Opens the answer to any other request. */
export function readAnswer(answer, key, nonce, privateKey = recorded.minionKey, hash = 'sha1') {
  const sealed = decode(answer);
  if (typeof sealed === 'string') return sealed;
  if (sealed instanceof Map) {
    const oneTime = new AesKey(privateDecrypt({ key: privateKey, oaepHash: hash }, sealed.get('key')).toString());
    const signed = decode(oneTime.open(sealed.get('pillar')));
    expect(verify(hash, signed.get('data'), MASTER_PUB, signed.get('sig'))).toBe(true);
    const data = decode(signed.get('data'));
    expect([data.get('key'), data.get('nonce')]).toEqual([sealed.get('key'), nonce]);
    return data.get('pillar');
  }
  const plain = key.open(sealed);
  expect(plain.toString('latin1', 0, NONCE_BYTES)).toBe(nonce);
  return decode(plain.subarray(NONCE_BYTES));
}

export function readPublication(publication, key, checksSignature = true) {
  const envelope = decode(publication);
  const hash = envelope.get('sig_algo')?.replace('PKCS1v15-', '') ?? 'sha1';
  if (checksSignature) expect(verify(hash, envelope.get('load'), MASTER_PUB, envelope.get('sig'))).toBe(true);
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

/** Plays a Salt minion, with the messages of the recorded one, and what later releases add to them. */
export class StandIn {
  /** Of the protocol, and the hash of its algorithms. The recorded minion had these. */
  version = 2;
  hash = 'sha1';
  checksSignatures = true;
  /** What it subscribes to; all, without `zmq_filtering`. */
  topics = [];
  /** The frames of every publication that has reached it, and the master's jobs among them. */
  heard = [];
  jobs = [];
  /** How many it could not open even after a sign-in, for each of which Salt logs an error. */
  errors = 0;
  /** The jobs that it has taken and does not list as running. */
  dead = new Set();
  /** The functions that it answers by itself. */
  functions = { 'test.ping': () => ({ return: true }) };

  constructor(fleet, id = 'web1', privateKey = id === 'web1' ? recorded.minionKey : newSaltKey()) {
    Object.assign(this, { fleet, id, privateKey, grains: { id, role: 'web' } });
  }

  get algorithms() {
    const name = this.hash.toUpperCase();
    return this.hash === 'sha1' ? {} : { enc_algo: `OAEP-${name}`, sig_algo: `PKCS1v15-${name}` };
  }

  get token() {
    return signX931(createPrivateKey(this.privateKey), 'salt');
  }

  get requestKey() {
    return this.version >= 3 ? this.session : this.key;
  }

  hello(changes = {}) {
    const hello = decode(exchange('_auth accepted').request);
    const own = { id: this.id, pub: publicHalf(createPrivateKey(this.privateKey)), ...this.algorithms, ...changes };
    return encode(hello.set('version', this.version).set('load', new Map([...hello.get('load'), ...mapping(own)])));
  }

  async signIn() {
    const said = readWelcome(await send(this.fleet, this.hello()), this.privateKey, this.hash);
    if (said.key) [this.key, this.session] = [said.key, said.session];
    return said;
  }

  /** A recorded request as this minion's, with some fields changed in it, and `outside` in its envelope. */
  message(name, changes = {}, outside = {}) {
    const load = recordedLoad(name);
    if (load.has('id') || this.version >= 3) load.set('id', this.id);
    // The recorded token is Salt's own work, and so is kept where it is right.
    if (load.has('tok') ? this.privateKey !== recorded.minionKey : this.version >= 3) load.set('tok', this.token);
    if (this.version >= 3) load.set('ts', Math.floor(Date.now() / 1000));
    const sealed = this.requestKey.seal(new Map([...load, ...mapping(changes)]));
    const { id, version } = this;
    return encode({ enc: 'aes', load: sealed, version, ...(version >= 3 && { id }), ...this.algorithms, ...outside });
  }

  async askOnce(name, changes, outside) {
    const key = this.requestKey;
    const answer = await send(this.fleet, this.message(name, changes, outside));
    return readAnswer(answer, key, recordedLoad(name).get('nonce'), this.privateKey, this.hash);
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
    socket.subscribe(...this.topics);
    this.stop = () => socket.close();
    onTestFinished(this.stop);
    void (async () => {
      for await (const frames of socket) await this.hear(frames).catch(unlessCutOff);
    })();
    await this.fleet.untilUp(this.id);
    return this;
  }

  async hear(frames) {
    this.heard.push(frames);
    expect(frames).toHaveLength(this.topics.length > 0 ? 2 : 1);
    const publication = frames.at(-1);
    const read = () => readPublication(publication, this.key, this.checksSignatures);
    const job = read() ?? ((await this.signIn()) && read());
    if (!job) return void this.errors++;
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
