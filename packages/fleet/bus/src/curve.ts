import {
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';
import type { MasterKey } from '@saltern/keys';
import { UserError } from '@saltern/values';
import { opened, sealed, subkeyOf } from './secret-box.ts';

// The server's half of CurveZMQ (rfc.zeromq.org/spec/26). The minion's half is libzmq's.

const KEY_BYTES = 32;
const COUNTER_BYTES = 8;
const COOKIE_BYTES = 96;
const HELLO_BYTES = 200;
const HELLO_KEY_AT = 80;
/** The client's lasting key, and its word for the passing one. A minion has none: it proves who it is by signing in. */
const VOUCH_BYTES = 128;

const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1');

const MESSAGE = latin1('\x07MESSAGE');
const BASE_POINT = Buffer.concat([Buffer.of(9)], KEY_BYTES);

function product(privateKey: KeyObject, point: Buffer): Buffer {
  // OpenSSL reads this form several times as fast as DER.
  const publicKey = createPublicKey({
    key: { kty: 'OKP', crv: 'X25519', x: point.toString('base64url') },
    format: 'jwk',
  });
  return diffieHellman({ privateKey, publicKey });
}

/** NaCl's `crypto_box_beforenm`. */
export const boxKey = (own: KeyObject, other: Buffer): Uint8Array => subkeyOf(product(own, other), new Uint8Array(16));

export const boxOf = (key: Uint8Array, prefix: string, nonce: Buffer) =>
  xsalsa20poly1305(key, Buffer.concat([latin1(prefix), nonce]));

function after(name: string, command: Buffer): Buffer {
  if (command.toString('latin1', 0, name.length) !== name) throw new UserError('it is out of turn in CURVE');
  return command.subarray(name.length);
}

/** The nonces of one connection. They are no bigints, each of which would be an object that lives until the next message. */
class Counters {
  private sent = 0;
  private received = -1;

  /** In parts, which are joined only once, with the head of their frame. */
  box(name: Buffer, subkey: Uint8Array, ...plain: Uint8Array[]): Buffer[] {
    const counter = Buffer.allocUnsafe(COUNTER_BYTES);
    counter.writeBigUInt64BE(BigInt(++this.sent));
    return [name, counter, sealed(subkey, counter, ...plain)];
  }

  unbox(subkey: Uint8Array, counterAndBox: Buffer): Buffer {
    // Rounding, past 2^53, can only make a new message look like a replay.
    const count = counterAndBox.readUInt32BE(0) * 2 ** 32 + counterAndBox.readUInt32BE(4);
    if (count <= this.received) throw new UserError('it is a replay');
    const plain = opened(subkey, counterAndBox.subarray(0, COUNTER_BYTES), counterAndBox.subarray(COUNTER_BYTES));
    if (!plain) throw new Error('its tag is wrong');
    this.received = count;
    return plain;
  }
}

/** All that a connection keeps of its handshake. */
export class CurveSession {
  private readonly sealingKey: Uint8Array;
  private readonly openingKey: Uint8Array;

  constructor(
    readonly masterKey: Buffer,
    key: Uint8Array,
    private readonly counters: Counters,
  ) {
    this.sealingKey = subkeyOf(key, latin1('CurveZMQMESSAGES'));
    this.openingKey = subkeyOf(key, latin1('CurveZMQMESSAGEC'));
  }

  /** In `flags`, 1 says that another frame follows and 2 that this is a command. It throws as a handshake does. */
  open(message: Buffer): { flags: number; body: Buffer } {
    const plain = this.counters.unbox(this.openingKey, after('\x07MESSAGE', message));
    return { flags: plain.readUInt8(), body: plain.subarray(1) };
  }

  seal(flags: number, body: Buffer): Buffer[] {
    return this.counters.box(MESSAGE, this.sealingKey, Uint8Array.of(flags), body);
  }
}

/** Each method throws for a command that is forged, replayed or cut short. */
export class CurveHandshake {
  private readonly masterKey: Buffer;
  private readonly key: Uint8Array;
  /** It needs no content, since this object remembers all that the specification would keep in it. */
  private readonly cookie = randomBytes(COOKIE_BYTES);
  private readonly counters = new Counters();

  /** `send` is given the answer to the HELLO. */
  constructor(masterKeys: readonly MasterKey[], hello: Buffer, send: (welcome: Uint8Array[]) => void) {
    after('\x05HELLO\x01\0', hello);
    if (hello.length !== HELLO_BYTES) throw new UserError('its HELLO has the wrong size');
    const clientKey = hello.subarray(HELLO_KEY_AT, HELLO_KEY_AT + KEY_BYTES);
    const [masterKey, firstKey] = this.addressee(masterKeys, clientKey, hello.subarray(HELLO_KEY_AT + KEY_BYTES));
    this.masterKey = masterKey;

    const { privateKey } = generateKeyPairSync('x25519');
    this.key = boxKey(privateKey, clientKey);
    const nonce = randomBytes(16);
    const offered = Buffer.concat([product(privateKey, BASE_POINT), this.cookie]);
    send([latin1('\x07WELCOME'), nonce, boxOf(firstKey, 'WELCOME-', nonce).encrypt(offered)]);
  }

  /** The client's properties, out of its INITIATE. */
  initiate(command: Buffer): Buffer {
    const rest = after('\x08INITIATE', command);
    if (!timingSafeEqual(rest.subarray(0, COOKIE_BYTES), this.cookie)) throw new UserError('its cookie is wrong');
    const subkey = subkeyOf(this.key, latin1('CurveZMQINITIATE'));
    return this.counters.unbox(subkey, rest.subarray(COOKIE_BYTES)).subarray(VOUCH_BYTES);
  }

  ready(properties: string): { command: Buffer[]; session: CurveSession } {
    const { masterKey, key, counters } = this;
    const command = counters.box(latin1('\x05READY'), subkeyOf(key, latin1('CurveZMQREADY---')), latin1(properties));
    return { command, session: new CurveSession(masterKey, key, counters) };
  }

  /** A HELLO does not say which key it is for: it opens with that one. */
  private addressee(masterKeys: readonly MasterKey[], clientKey: Buffer, box: Buffer): [Buffer, Uint8Array] {
    for (const key of masterKeys) {
      const firstKey = boxKey(key.privateKey, clientKey);
      try {
        this.counters.unbox(subkeyOf(firstKey, latin1('CurveZMQHELLO---')), box);
        return [key.public, firstKey];
      } catch {
        // It may be for the next.
      }
    }
    throw new UserError("its HELLO is for another master's key");
  }
}
