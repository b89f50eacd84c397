import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyringContent, keysIn, withKeys } from './keyring.ts';

function packet(tag: number, body: Uint8Array, isOld: boolean): Buffer {
  const { length } = body;
  const modern = length < 192 ? [length] : [((length - 192) >> 8) + 192, length - 192];
  return Buffer.from([...(isOld ? [0x81 | (tag << 2), length >> 8, length] : [0xc0 | tag, ...modern]), ...body]);
}

const body = fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' });
const key = fc
  .tuple(body, body, fc.boolean())
  .map(([own, signature, isOld]) => Buffer.concat([packet(6, own, isOld), packet(2, signature, isOld)]));

test('a keyring is split into its keys, and reads the same in armour', () => {
  const agrees = fc.property(fc.array(key, { minLength: 1, maxLength: 4 }), (files) => {
    const keys = keysIn(Buffer.concat(files));
    expect(keys.map(({ bytes }) => bytes)).toEqual(files);
    expect(keysIn(keyringContent(keys, 'a.asc'))).toEqual(keys);
    expect(withKeys(keys, keys)).toEqual(keys);
  });
  fc.assert(agrees, { seed: 1, numRuns: 15 });
});

test('a file that is cut short holds no keys', () => {
  const whole = packet(6, Buffer.from('a key'), true);
  for (let length = 0; length < whole.length; length++) expect(keysIn(whole.subarray(0, length))).toEqual([]);
});
