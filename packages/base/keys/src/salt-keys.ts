import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from 'node:crypto';
import { dirname, join } from 'node:path';
import { makePrivateFolder, readIfPresent, writeAtomically } from '@saltern/disk';
import { UserError } from '@saltern/values';

const LEAST_BITS = 2048;
const MOST_BITS = 8192;
const LARGEST_EXPONENT = 2n ** 32n;

/** Whether a minion's public key is that of a Salt minion, which is RSA, and not one of Saltern's. */
export const isSaltKey = (publicKey: string): boolean => publicKey.startsWith('-----BEGIN PUBLIC KEY-----');

/** The one text by which a key is stored and compared, whatever line ends it came with. */
const textOf = (publicKey: KeyObject): string => String(publicKey.export({ type: 'spki', format: 'pem' })).trim();

export const saltPublicHalf = (privateKey: KeyObject): string => textOf(createPublicKey(privateKey));

function usable(parse: () => KeyObject): KeyObject | undefined {
  let key: KeyObject;
  try {
    key = parse();
  } catch {
    return undefined;
  }
  const { modulusLength = 0, publicExponent = 0n } = key.asymmetricKeyDetails ?? {};
  const fits = modulusLength >= LEAST_BITS && modulusLength <= MOST_BITS && publicExponent < LARGEST_EXPONENT;
  return key.asymmetricKeyType === 'rsa' && fits ? key : undefined;
}

/** Nothing for what is not an RSA public key of a size that Salt makes. */
export function parseSaltKey(text: string): string | undefined {
  const pem = text.trim();
  const key = isSaltKey(pem) ? usable(() => createPublicKey(pem)) : undefined;
  return key && textOf(key);
}

export function readSaltPrivateKey(file: string): KeyObject | undefined {
  const pem = readIfPresent(file);
  if (pem === undefined) return undefined;
  const key = usable(() => createPrivateKey(pem));
  if (key) return key;
  throw new UserError(`This is not an RSA private key of ${LEAST_BITS} to ${MOST_BITS} bits without a passphrase`, {
    place: { file },
  });
}

/** Where a master keeps the key that Salt minions know it by. */
export const gatewayKeyFile = (pkiDir: string): string => join(pkiDir, 'saltern-gateway.pem');

/** Without a key it makes one, and then never replaces one that is there. */
export function saveGatewayKey(pkiDir: string, given?: KeyObject): KeyObject {
  const file = gatewayKeyFile(pkiDir);
  const key = given ?? generateKeyPairSync('rsa', { modulusLength: LEAST_BITS }).privateKey;
  makePrivateFolder(dirname(file));
  writeAtomically(file, key.export({ type: 'pkcs1', format: 'pem' }), { keepExisting: !given });
  return readSaltPrivateKey(file) as KeyObject;
}

// Salt signs with SHA-1 or SHA-224, so nothing that it signs passes for one of these, nor the other way round.

export const signWithSaltKey = (privateKey: KeyObject, message: Uint8Array): Buffer =>
  sign('sha512', message, privateKey);

export const isSignedBySaltKey = (publicKey: string, message: Uint8Array, signature: Uint8Array): boolean =>
  verify('sha512', message, publicKey, signature);
