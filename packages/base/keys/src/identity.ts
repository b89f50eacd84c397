import { createHash, createPrivateKey, createPublicKey, type KeyObject, randomBytes, sign, verify } from 'node:crypto';
import { join } from 'node:path';
import { keyFileText, loadOrCreateKeyFile } from './key-file.ts';
import { isSaltKey } from './salt-keys.ts';

export const KEY_BYTES = 32;
const PUBLIC_PREFIX = 'saltern:v1:';

/** RFC 8410's DER around a raw key, which is the one form in which Node takes a private key without its public half. */
const DER = {
  Ed25519: { public: '302a300506032b6570032100', private: '302e020100300506032b657004220420' },
  X25519: { public: '302a300506032b656e032100', private: '302e020100300506032b656e04220420' },
};

const wrap = (prefix: string, raw: Uint8Array): Buffer => Buffer.concat([Buffer.from(prefix, 'hex'), raw]);

export const privateKeyOf = (curve: keyof typeof DER, raw: Uint8Array): KeyObject =>
  createPrivateKey({ key: wrap(DER[curve].private, raw), format: 'der', type: 'pkcs8' });

export const publicKeyOf = (curve: keyof typeof DER, raw: Uint8Array): KeyObject =>
  createPublicKey({ key: wrap(DER[curve].public, raw), format: 'der', type: 'spki' });

export const rawPublicHalf = (privateKey: KeyObject): Buffer =>
  Buffer.from(privateKey.export({ format: 'jwk' }).x as string, 'base64url');

/** A minion's two keys: one to sign in, one to open sealed values. */
export interface Identity {
  /** Both public halves as one line, which is what a master accepts. */
  readonly publicKey: string;
  readonly signingKey: KeyObject;
  readonly sealingKey: KeyObject;
}

export const isPublicKey = (text: string): boolean => /^saltern:v1:[\w-]{85}[AQgw]$/.test(text);

export function publicHalves(publicKey: string): { signing: Buffer; sealing: Buffer } {
  const raw = Buffer.from(publicKey.slice(PUBLIC_PREFIX.length), 'base64url');
  return { signing: raw.subarray(0, KEY_BYTES), sealing: raw.subarray(KEY_BYTES) };
}

export function identityFrom(secret: Uint8Array = randomBytes(2 * KEY_BYTES)): Identity {
  const signingKey = privateKeyOf('Ed25519', secret.subarray(0, KEY_BYTES));
  const sealingKey = privateKeyOf('X25519', secret.subarray(KEY_BYTES));
  const halves = Buffer.concat([rawPublicHalf(signingKey), rawPublicHalf(sealingKey)]);
  return { publicKey: PUBLIC_PREFIX + halves.toString('base64url'), signingKey, sealingKey };
}

/** The minion's identity, made on first use. */
export const loadIdentity = (pkiDir: string): Identity =>
  identityFrom(loadOrCreateKeyFile(join(pkiDir, 'saltern-minion.key'), 2 * KEY_BYTES));

/** An identity for a minion elsewhere: its public key, and the text of its `saltern-minion.key`. */
export function newIdentityFile(): { publicKey: string; text: string } {
  const secret = randomBytes(2 * KEY_BYTES);
  return { publicKey: identityFrom(secret).publicKey, text: keyFileText(secret) };
}

/** The X25519 pair with which a master encrypts the bus. */
export interface MasterKey {
  readonly secret: Buffer;
  readonly public: Buffer;
}

export const masterKeyFile = (pkiDir: string): string => join(pkiDir, 'saltern-master.key');

export function loadMasterKey(pkiDir: string): MasterKey {
  const secret = loadOrCreateKeyFile(masterKeyFile(pkiDir), KEY_BYTES);
  return { secret, public: rawPublicHalf(privateKeyOf('X25519', secret)) };
}

/** Of a Salt key, Salt hashes the lines between the first and the last. */
const hashedPart = (key: string | Uint8Array): string | Uint8Array =>
  typeof key === 'string' && isSaltKey(key) ? key.replace(/^-----.*\n?/gm, '') : key;

/** SHA-256 in pairs of hex digits, as `salt-key -f` prints it. */
export const fingerprintOf = (publicKey: string | Uint8Array): string =>
  createHash('sha256')
    .update(hashedPart(publicKey))
    .digest('hex')
    .replace(/..(?=.)/g, '$&:');

export const signWith = (identity: Identity, message: Uint8Array): Buffer => sign(null, message, identity.signingKey);

export function isSignedBy(publicKey: string, message: Uint8Array, signature: Uint8Array): boolean {
  return verify(null, message, publicKeyOf('Ed25519', publicHalves(publicKey).signing), signature);
}

/** Where a minion keeps the public key of the master that it trusts. */
export const pinnedMasterKeyFile = (pkiDir: string): string => join(pkiDir, 'saltern-master.pub');
