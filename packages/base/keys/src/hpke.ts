import { createCipheriv, createDecipheriv, createHmac, diffieHellman, type KeyObject, randomBytes } from 'node:crypto';
import { privateKeyOf, publicKeyOf, rawPublicHalf } from './identity.ts';

// RFC 9180 in base mode, for one message: DHKEM(X25519, HKDF-SHA256), HKDF-SHA256, ChaCha20-Poly1305.
const KEM_SUITE = Buffer.from('KEM\x00\x20', 'latin1');
const SUITE = Buffer.from('HPKE\x00\x20\x00\x01\x00\x03', 'latin1');
const CIPHER = 'chacha20-poly1305';
const NOTHING = Buffer.alloc(0);
const ENCAPSULATED_BYTES = 32;
const TAG_BYTES = 16;

function hmac(key: Uint8Array, ...parts: (string | Uint8Array)[]): Buffer {
  return parts.reduce((mac, part) => mac.update(part), createHmac('sha256', key)).digest();
}

const extract = (suite: Buffer, salt: Buffer, label: string, material: string | Buffer): Buffer =>
  hmac(salt, 'HPKE-v1', suite, label, material);

/** One block is enough: nothing here is longer than the hash. */
const expand = (suite: Buffer, key: Buffer, label: string, info: Buffer, bytes: number): Buffer =>
  hmac(key, Uint8Array.of(0, bytes), 'HPKE-v1', suite, label, info, Uint8Array.of(1)).subarray(0, bytes);

function schedule(own: KeyObject, peer: Buffer, kemContext: Buffer, info: string): [key: Buffer, nonce: Buffer] {
  const agreed = diffieHellman({ privateKey: own, publicKey: publicKeyOf('X25519', peer) });
  const shared = expand(KEM_SUITE, extract(KEM_SUITE, NOTHING, 'eae_prk', agreed), 'shared_secret', kemContext, 32);
  const hashes = [extract(SUITE, NOTHING, 'psk_id_hash', NOTHING), extract(SUITE, NOTHING, 'info_hash', info)];
  const context = Buffer.concat([Uint8Array.of(0), ...hashes]);
  const secret = extract(SUITE, shared, 'secret', NOTHING);
  return [expand(SUITE, secret, 'key', context, 32), expand(SUITE, secret, 'base_nonce', context, 12)];
}

/** The encapsulated key, the ciphertext and its tag. */
export function encryptTo(recipient: Buffer, info: string, plaintext: Buffer): Buffer {
  const ephemeral = privateKeyOf('X25519', randomBytes(32));
  const encapsulated = rawPublicHalf(ephemeral);
  const [key, nonce] = schedule(ephemeral, recipient, Buffer.concat([encapsulated, recipient]), info);
  const cipher = createCipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
  return Buffer.concat([encapsulated, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
}

/** `undefined` when the message was changed or is for another key. */
export function decryptWith(own: KeyObject, info: string, message: Buffer): Buffer | undefined {
  if (message.length < ENCAPSULATED_BYTES + TAG_BYTES) return undefined;
  const encapsulated = message.subarray(0, ENCAPSULATED_BYTES);
  try {
    const [key, nonce] = schedule(own, encapsulated, Buffer.concat([encapsulated, rawPublicHalf(own)]), info);
    const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(message.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(message.subarray(ENCAPSULATED_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}
