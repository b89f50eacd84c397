import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { opened, sealed, subkeyOf } from './secret-box.ts';

const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length });

test("a box is NaCl's, and opens only as it was sealed", () => {
  fc.assert(
    fc.property(
      bytes(32),
      bytes(24),
      fc.uint8Array({ maxLength: 300, size: 'max' }),
      fc.nat(),
      (key, nonce, text, at) => {
        const [subkey, counter] = [subkeyOf(key, nonce.subarray(0, 16)), nonce.subarray(16)];
        const box = sealed(subkey, counter, text);
        expect(box.equals(xsalsa20poly1305(key, nonce).encrypt(text))).toBe(true);
        expect(opened(subkey, counter, box).equals(text)).toBe(true);
        expect(opened(subkey, counter, box.subarray(0, at % box.length))).toBeUndefined();
        box[at % box.length] ^= 1;
        expect(opened(subkey, counter, box)).toBeUndefined();
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
