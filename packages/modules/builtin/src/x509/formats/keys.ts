import { createHash, createPrivateKey, createPublicKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';
import { SubjectPublicKeyInfo } from '@peculiar/asn1-x509';
import { UserError } from '@saltern/values';
import { OctetString, Sequence } from 'asn1js';
import { bufferOf, decode, encode, nodeOf, orNothing, partAt, partsOf } from './der.ts';
import { isPem, isPrivate, pemEntries, pemText } from './pem.ts';
import { PassphraseError, readPkcs12, writePkcs12 } from './pkcs12.ts';

export const KEY_TYPES = ['rsa', 'ec', 'ed25519', 'ed448'] as const;
type KeyType = (typeof KEY_TYPES)[number];
type KeyEncoding = 'pem' | 'der' | 'pkcs12';

export interface StoredKey {
  readonly key: KeyObject;
  readonly encoding: KeyEncoding;
  readonly isEncrypted: boolean;
}

const generate = promisify(generateKeyPair);

export async function newKey(type: KeyType, size?: number): Promise<KeyObject> {
  if (type === 'rsa') {
    if (size && ![2048, 3072, 4096, 8192].includes(size))
      throw new UserError('RSA key size must be either 2048, 3072, 4096 or 8192 bits.');
    return (await generate('rsa', { modulusLength: size || 2048 })).privateKey;
  }
  if (type !== 'ec') return (await generate(type as 'ed25519', {})).privateKey;
  if (size && ![256, 384, 521].includes(size)) throw new UserError('EC key size must be either 256, 384, 521 bits.');
  return (await generate('ec', { namedCurve: `P-${size || 256}` })).privateKey;
}

export function sizeOf({ asymmetricKeyDetails: details }: KeyObject): number | null {
  return details?.modulusLength ?? (Number(/\d{3}/.exec(details?.namedCurve ?? '')?.[0]) || null);
}

/** Nothing for data that holds no private key. */
export function findPrivateKey(data: Buffer, passphrase?: string): StoredKey | undefined {
  function opened(encoding: KeyEncoding, isEncrypted: boolean, open: () => KeyObject | undefined) {
    const key = isEncrypted && !passphrase ? undefined : orNothing(open);
    if (isEncrypted && !key) throw new PassphraseError(Boolean(passphrase));
    return key && { key, encoding, isEncrypted };
  }
  if (isPem(data)) {
    const entry = pemEntries(data).find(isPrivate);
    if (entry === undefined) return undefined;
    const isEncrypted = entry.label.startsWith('ENCRYPTED') || entry.headers !== '';
    return opened('pem', isEncrypted, () => createPrivateKey({ key: pemText(entry), passphrase }));
  }
  const bundle = readPkcs12(data, passphrase);
  if (bundle) return bundle.key && { key: bundle.key, encoding: 'pkcs12', isEncrypted: bundle.isEncrypted };
  const outer = orNothing(() => nodeOf(data));
  if (!outer || partsOf(outer).length < 2) return undefined;
  const isEncrypted = partAt(outer, 0) instanceof Sequence && partAt(outer, 1) instanceof OctetString;
  const as = (type: 'pkcs8' | 'pkcs1' | 'sec1') =>
    orNothing(() => createPrivateKey({ key: data, format: 'der', type, passphrase: passphrase ?? '' }));
  return opened('der', isEncrypted, () => as('pkcs8') ?? as('pkcs1') ?? as('sec1'));
}

export function privateKeyIn(data: Buffer, passphrase?: string): KeyObject {
  const found = findPrivateKey(data, passphrase);
  if (found) return found.key;
  throw new UserError(
    isPem(data)
      ? 'Could not load PEM-encoded private key'
      : 'Could not deserialize binary data, neither as DER nor PKCS#12.',
  );
}

export function writePrivateKey(
  key: KeyObject,
  encoding: KeyEncoding,
  passphrase?: string,
  isCompatible?: boolean,
): Buffer {
  if (encoding === 'pkcs12') return writePkcs12({ key, certificates: [] }, passphrase, isCompatible);
  const der = key.export({
    type: 'pkcs8',
    format: 'der',
    ...(passphrase ? { cipher: 'aes-256-cbc', passphrase } : {}),
  });
  return encoding === 'der'
    ? der
    : Buffer.from(pemText({ label: `${passphrase ? 'ENCRYPTED ' : ''}PRIVATE KEY`, der }));
}

export function findPublicKey(data: Buffer): KeyObject | undefined {
  if (!isPem(data)) return orNothing(() => createPublicKey({ key: data, format: 'der', type: 'spki' }));
  const entry = pemEntries(data).find(({ label }) => label.endsWith('PUBLIC KEY'));
  return entry && orNothing(() => createPublicKey(pemText(entry)));
}

const publicDer = (key: KeyObject): Buffer =>
  (key.type === 'private' ? createPublicKey(key) : key).export({ type: 'spki', format: 'der' });

export const publicPem = (key: KeyObject): string => pemText({ label: 'PUBLIC KEY', der: publicDer(key) });
export const isSameKey = (one: KeyObject, other: KeyObject): boolean => publicDer(one).equals(publicDer(other));
export const keyInfoOf = (key: KeyObject): SubjectPublicKeyInfo => decode(publicDer(key), SubjectPublicKeyInfo);
export const keyOfInfo = (info: SubjectPublicKeyInfo): KeyObject =>
  createPublicKey({ key: encode(info), format: 'der', type: 'spki' });

/** As RFC 5280 suggests for the two key identifiers. */
export const keyIdOf = (key: KeyObject): Buffer =>
  createHash('sha1')
    .update(bufferOf(keyInfoOf(key).subjectPublicKey))
    .digest();
