import {
  constants,
  createHash,
  createPublicKey,
  type KeyObject,
  privateDecrypt,
  privateEncrypt,
  publicDecrypt,
  publicEncrypt,
  sign,
} from 'node:crypto';
import { promisify } from 'node:util';
import { saltPublicHalf } from '@saltern/keys';

/** By Salt's names, the hash of each. A FIPS host has no SHA-1. */
export const ENCRYPTIONS = { 'OAEP-SHA1': 'sha1', 'OAEP-SHA224': 'sha224' } as const;
export const SIGNINGS = { 'PKCS1v15-SHA1': 'sha1', 'PKCS1v15-SHA224': 'sha224' } as const;

export type Encryption = keyof typeof ENCRYPTIONS;
export type Signing = keyof typeof SIGNINGS;

export const encryptFor = (publicKey: string, plain: string | Buffer, algorithm: Encryption): Buffer =>
  publicEncrypt({ key: publicKey, oaepHash: ENCRYPTIONS[algorithm] }, Buffer.from(plain));

/** Beside the event loop, since every publication needs one. */
export const signWith = (key: KeyObject, message: Buffer, algorithm: Signing): Promise<Buffer> =>
  promisify(sign)(SIGNINGS[algorithm], message, key);

const numberOf = (bytes: Buffer): bigint => BigInt(`0x${bytes.toString('hex')}`);

const modulusOf = (key: KeyObject): Buffer => Buffer.from(key.export({ format: 'jwk' }).n as string, 'base64url');

// ANSI X9.31 signs with a fixed padding, and gives the smaller of the two numbers that would verify.
// Node offers that padding, but OpenSSL 3 refuses it for anything other than a bare digest.

function paddedX931(text: string, modulus: Buffer): Buffer {
  const end = Buffer.from(`\xba${text}\xcc`, 'latin1');
  return Buffer.concat([Buffer.of(0x6b), Buffer.alloc(modulus.length - end.length - 1, 0xbb), end]);
}

export function signX931(key: KeyObject, text: string): Buffer {
  const modulus = modulusOf(key);
  const signature = numberOf(privateEncrypt({ key, padding: constants.RSA_NO_PADDING }, paddedX931(text, modulus)));
  const whole = numberOf(modulus);
  const smaller = 2n * signature < whole ? signature : whole - signature;
  return Buffer.from(smaller.toString(16).padStart(2 * modulus.length, '0'), 'hex');
}

export function isSignedX931(publicKey: string, text: string, signature: Buffer): boolean {
  const key = createPublicKey(publicKey);
  const modulus = modulusOf(key);
  if (signature.length !== modulus.length || signature.compare(modulus) >= 0) return false;
  const found = numberOf(publicDecrypt({ key, padding: constants.RSA_NO_PADDING }, signature));
  return [found, numberOf(modulus) - found].includes(numberOf(paddedX931(text, modulus)));
}

/** The RSA key by which Salt minions know their master, and what they expect it to do with that. */
export class MasterPair {
  readonly publicKey: string;

  constructor(private readonly key: KeyObject) {
    this.publicKey = saltPublicHalf(key);
  }

  sign(message: Buffer, algorithm: Signing): Promise<Buffer> {
    return signWith(this.key, message, algorithm);
  }

  vouchFor(aesKey: string): Buffer {
    return signX931(this.key, createHash('sha256').update(aesKey).digest('hex'));
  }

  /** Nothing for what was encrypted for another master. */
  decrypt(sealed: Uint8Array, algorithm: Encryption): Buffer | undefined {
    try {
      return privateDecrypt({ key: this.key, oaepHash: ENCRYPTIONS[algorithm] }, sealed);
    } catch {
      return undefined;
    }
  }
}
