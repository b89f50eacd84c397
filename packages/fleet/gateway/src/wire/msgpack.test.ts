import { float, UserError } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from './msgpack.ts';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, false, 2n ** 63n, -(2n ** 63n), Buffer.of(0xff, 0), 'x'.repeat(70_000)),
    fc.maxSafeInteger(),
    fc.double().map(float),
    fc.string({ unit: 'grapheme', maxLength: 40 }),
    fc.array(tie('value'), { maxLength: 18 }),
    fc.array(fc.tuple(fc.oneof(fc.string(), fc.integer()), tie('value')), { maxLength: 18 }).map((all) => new Map(all)),
  ),
}));

test('a value comes back as it was', () => {
  fc.assert(
    fc.property(value, (given) => void expect(decode(encode(given))).toEqual(given)),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  ['cb3ff0000000000000', float(1)],
  ['d1ff00', -256],
  ['ce00010000', 65_536],
  ['a2fffe', Buffer.of(0xff, 0xfe)],
  ['c4026869', 'hi'],
  [`c7184e${Buffer.from('20260307T09:15:02.000001').toString('hex')}`, '2026-03-07 09:15:02.000001'],
])("Python's %s is read", (hex, expected) => {
  expect(decode(Buffer.from(hex, 'hex'))).toEqual(expected);
});

test.each([
  ['ddffffffff', 'cut short'],
  ['91'.repeat(100_000), 'nested too deeply'],
  [`dc1000${'80'.repeat(4096)}`, 'too many values'],
  ['0101', 'bytes follow'],
])('what is not one bounded message is refused: %#', (hex, cause) => {
  expect(() => decode(Buffer.from(hex, 'hex'), 1000)).toThrow(cause);
});

test('any bytes give a value or a clear error', () => {
  const outcomeOf = (bytes) => {
    try {
      return decode(Buffer.from(bytes)) !== undefined;
    } catch (error) {
      return error instanceof UserError;
    }
  };
  fc.assert(fc.property(fc.uint8Array(), outcomeOf), { seed: 1, numRuns: 2000 });
});
