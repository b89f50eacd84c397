import { createHash, createPrivateKey, createPublicKey, type KeyObject, randomBytes, sign, verify } from 'node:crypto';
import { join } from 'node:path';
import { keyFileText, loadOrCreateKeyFile } from './key-file.ts';
import { isSaltKey } from './salt-keys.ts';

export const KEY_BYTES = 32;
const PUBLIC_PREFIX = 'saltern:v1:';

/** RFC 8410's DER around a raw key, which is the one form in which Node takes a private key without its public half. */
const DER_PREFIX = { Ed25519: '302e020100300506032b657004220420', X25519: '302e020100300506032b656e04220420' };

type Curve = keyof typeof DER_PREFIX;

export const privateKeyOf = (curve: Curve, raw: Uint8Array): KeyObject =>
  createPrivateKey({ key: Buffer.concat([Buffer.from(DER_PREFIX[curve], 'hex'), raw]), format: 'der', type: 'pkcs8' });

/** OpenSSL reads this form several times as fast as DER. */
export const publicKeyOf = (crv: Curve, raw: Buffer): KeyObject =>
  createPublicKey({ key: { kty: 'OKP', crv, x: raw.toString('base64url') }, format: 'jwk' });

export const rawPublicHalf = (privateKey: KeyObject): Buffer =>
  Buffer.from(privateKey.export({ format: 'jwk' }).x as string, 'base64url');

/** A minion's two keys: one to sign in, one to open sealed values. */
export interface Identity {
  /** Both public halves as one line, which is what a master accepts. */
  readonly publicKey: string;
  readonly signingKey: KeyObject;
  readonly sealingKey: KeyObject;
  /** For what was sealed to the minion before or after it had this key. */
  otherSealingKeys?(): KeyObject[];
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

/** An identity for a minion elsewhere: its public key, and the text of its `saltern-minion.key`. */
export function newIdentityFile(): { publicKey: string; text: string } {
  const secret = randomBytes(2 * KEY_BYTES);
  return { publicKey: identityFrom(secret).publicKey, text: keyFileText(secret) };
}

/** The X25519 pair with which a master encrypts the bus. */
export interface MasterKey {
  readonly secret: Buffer;
  readonly privateKey: KeyObject;
  readonly public: Buffer;
}

export const masterKeyFile = (pkiDir: string): string => join(pkiDir, 'saltern-master.key');

export function masterKeyFrom(secret: Buffer): MasterKey {
  const privateKey = privateKeyOf('X25519', secret);
  return { secret, privateKey, public: rawPublicHalf(privateKey) };
}

/** The master's first key, which no rotation changes. Minions are to trust `currentMasterKey`. */
export const loadMasterKey = (pkiDir: string): MasterKey =>
  masterKeyFrom(loadOrCreateKeyFile(masterKeyFile(pkiDir), KEY_BYTES));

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
