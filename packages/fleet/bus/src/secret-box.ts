import { timingSafeEqual } from 'node:crypto';
import { poly1305 } from '@noble/ciphers/_poly1305.js';
import { hsalsa, salsa20 } from '@noble/ciphers/salsa.js';

// NaCl's secretbox in its two steps. The first depends only on a nonce's first 16 bytes, which in a CURVE session are
// the same for every message, and taking the second in place spares most of what a short message costs.

export const TAG_BYTES = 16;
/** The stream's first bytes are the key of the tag. */
const TAG_KEY_BYTES = 32;
const NO_TAG_KEY = new Uint8Array(TAG_KEY_BYTES);

const wordsOf = (bytes: Uint8Array): Uint32Array => new Uint32Array(Uint8Array.from(bytes).buffer);
const SIGMA = wordsOf(Buffer.from('expand 32-byte k'));

/** HSalsa20. */
export function subkeyOf(key: Uint8Array, prefix: Uint8Array): Uint8Array {
  const subkey = new Uint32Array(8);
  hsalsa(SIGMA, wordsOf(key), wordsOf(prefix), subkey);
  // The copy lies within V8's heap, where it takes less than a buffer of its own.
  return new Uint8Array(subkey.buffer).slice();
}

function withStream(subkey: Uint8Array, counter: Uint8Array, ...text: Uint8Array[]): Buffer {
  const work = Buffer.concat([NO_TAG_KEY, ...text]);
  salsa20(subkey, counter, work, work);
  return work;
}

/** The tag, and then the encrypted text. */
export function sealed(subkey: Uint8Array, counter: Uint8Array, ...plain: Uint8Array[]): Buffer {
  const work = withStream(subkey, counter, ...plain);
  work.set(poly1305(work.subarray(TAG_KEY_BYTES), work.subarray(0, TAG_KEY_BYTES)), TAG_KEY_BYTES - TAG_BYTES);
  return work.fill(0, 0, TAG_KEY_BYTES - TAG_BYTES).subarray(TAG_KEY_BYTES - TAG_BYTES);
}

/** Nothing for a box that is forged or cut short. */
export function opened(subkey: Uint8Array, counter: Uint8Array, box: Uint8Array): Buffer | undefined {
  if (box.length < TAG_BYTES) return undefined;
  const text = box.subarray(TAG_BYTES);
  const work = withStream(subkey, counter, text);
  const tag = Buffer.from(poly1305(text, work.subarray(0, TAG_KEY_BYTES)));
  work.fill(0, 0, TAG_KEY_BYTES);
  return timingSafeEqual(tag, box.subarray(0, TAG_BYTES)) ? work.subarray(TAG_KEY_BYTES) : undefined;
}
