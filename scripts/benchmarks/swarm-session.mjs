// A minion's side of the bus on a plain socket. libzmq would take several descriptors and much more memory for each.
import { createPrivateKey, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { connect } from 'node:net';
import { pack, unpack } from '@saltern/codecs';
import { rawPublicHalf } from '../../packages/base/keys/src/identity.ts';
import { boxKey, boxOf } from '../../packages/fleet/bus/src/curve.ts';
import { proofText, VERSIONS } from '../../packages/fleet/bus/src/handshake.ts';
import { MINION_PIECE_BYTES, Pieces } from '../../packages/fleet/bus/src/pieces.ts';
import * as zmtp from '../../packages/fleet/bus/src/zmtp.ts';
import { noise } from './swarm-data.mjs';

const IS_COMMAND = 2;
/** The master does the same work whether or not the minions share this. */
const passingKey = generateKeyPairSync('x25519').privateKey;
const latin1 = (text) => Buffer.from(text, 'latin1');

/** Anyone can work it out from the id. */
export function identityOf(id) {
  const secret = noise(`key ${id}`, 64);
  const d = secret.toString('base64url', 0, 32);
  const signingKey = createPrivateKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', d, x: d } });
  const halves = Buffer.concat([rawPublicHalf(signingKey), secret.subarray(32)]);
  return { signingKey, publicKey: `saltern:v1:${halves.toString('base64url')}` };
}

export class Session {
  #open = new Map();
  #requests = 0;
  #sent = 0n;
  #routingId = randomBytes(24).toString('base64url');
  #pieces = new Pieces(MINION_PIECE_BYTES, {
    send: (frame) => this.#seal(0, frame),
    onWhole: (frame) => this.#handle(unpack(frame)),
  });

  /** `master` has a host, a port and a key. */
  constructor({ master, localAddress, id, identity, role, onJob }) {
    Object.assign(this, { master, identity, onJob, hello: { ...VERSIONS, id, publicKey: identity.publicKey, role } });
    this.signedIn = new Promise((resolve, reject) => this.#open.set(0, { resolve, reject }));
    this.socket = connect({ host: master.host, port: master.port, localAddress, noDelay: true });
    const reader = new zmtp.ChunkReader(this.socket, this.#read());
    this.socket.on('data', (chunk) => reader.feed(chunk)).on('error', () => {});
    this.closed = new Promise((resolve) => this.socket.on('close', resolve)).then(() => {
      for (const { reject } of this.#open.values()) reject(new Error('the connection was lost'));
    });
    this.socket.write(zmtp.greetingOf('CURVE'));
  }

  request(name, body) {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) throw new Error('the connection was lost');
      this.#open.set(++this.#requests, { resolve, reject });
      this.#pieces.send(pack(['request', this.token, this.#requests, name, body]));
    });
  }

  heartbeat() {
    if (this.token) this.#seal(IS_COMMAND, latin1(zmtp.PING));
  }

  #box(key, prefix, plain) {
    const counter = Buffer.alloc(8);
    counter.writeBigUInt64BE(++this.#sent);
    return [counter, boxOf(key, prefix, counter).encrypt(plain)];
  }

  #write(flags, parts) {
    const body = Buffer.concat(parts);
    this.socket.write(Buffer.concat([zmtp.frameHeadOf(flags, body.length), body]));
  }

  #seal(flags, body) {
    const plain = Buffer.concat([Buffer.of(flags), body]);
    this.#write(0, [latin1('\x07MESSAGE'), ...this.#box(this.key, 'CurveZMQMESSAGEC', plain)]);
  }

  *#frame() {
    return yield (yield* zmtp.readFrameHead()).size;
  }

  *#read() {
    yield* zmtp.readGreeting('CURVE');
    this.master.firstKey ??= boxKey(passingKey, this.master.key);
    const { firstKey } = this.master;
    const greeting = this.#box(firstKey, 'CurveZMQHELLO---', Buffer.alloc(64));
    this.#write(zmtp.COMMAND, [latin1('\x05HELLO\x01\0'), Buffer.alloc(72), rawPublicHalf(passingKey), ...greeting]);
    const welcome = yield* this.#frame();
    const offered = Buffer.from(boxOf(firstKey, 'WELCOME-', welcome.subarray(8, 24)).decrypt(welcome.subarray(24)));
    this.key = boxKey(passingKey, offered.subarray(0, 32));
    const properties = Buffer.concat([Buffer.alloc(128), latin1(`\x08Identity\0\0\0\x20${this.#routingId}`)]);
    const initiate = this.#box(this.key, 'CurveZMQINITIATE', properties);
    this.#write(zmtp.COMMAND, [latin1('\x08INITIATE'), offered.subarray(32), ...initiate]);
    yield* this.#frame();
    this.#seal(0, pack(['hello', this.hello]));
    for (;;) {
      const frame = yield* this.#frame();
      const plain = Buffer.from(boxOf(this.key, 'CurveZMQMESSAGES', frame.subarray(8, 16)).decrypt(frame.subarray(16)));
      if (plain[0] & IS_COMMAND) {
        const pong = zmtp.pongFor(plain.subarray(1));
        if (pong) this.#seal(IS_COMMAND, latin1(pong));
      } else {
        const message = unpack(plain.subarray(1));
        if (!this.#pieces.take(message)) this.#handle(message);
      }
    }
  }

  #handle([kind, first, second]) {
    if (kind === 'challenge') {
      const text = proofText(this.hello, Object.fromEntries(first), this.master.key, Buffer.from(this.#routingId));
      this.#seal(0, pack(['proof', sign(null, text, this.identity.signingKey), null]));
    } else if (kind === 'welcome') {
      this.token = first;
      this.#take(0).resolve();
    } else if (kind === 'reply') this.#take(first).resolve(second);
    else if (kind === 'fault') this.#take(first).reject(new Error(second));
    else if (kind === 'job') this.onJob(first);
    else if (kind === 'refused') this.socket.destroy();
  }

  #take(number) {
    const request = this.#open.get(number);
    this.#open.delete(number);
    return request;
  }
}
