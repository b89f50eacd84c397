import fc from 'fast-check';
import { Packr } from 'msgpackr';
import { expect, test } from 'vitest';
import { anyScalar, nestedValues } from '../../../../../test/support/arbitrary-values.ts';
import { UserError } from '../../../values/src/errors.ts';
import { repr } from '../../../values/src/print.ts';
import { tuple, type Value } from '../../../values/src/value.ts';
import { pack, unpack } from './codec.ts';

test('records become mappings, without what is undefined, and tuples lists', () => {
  expect(repr(unpack(pack({ a: tuple([1]), b: undefined, c: [{ d: null }] })))).toBe("{'a': [1], 'c': [{'d': None}]}");
});

test('bytes share no memory with the message', () => {
  const message = pack(Buffer.from('hi'));
  const bytes = unpack(message);
  message.fill(0);
  expect(repr(bytes)).toBe("b'hi'");
});

test.each<[string, Uint8Array, string]>([
  ['nothing', Buffer.alloc(0), 'cut short'],
  ['a false length', Buffer.from('ddffffffff00', 'hex'), 'cut short'],
  ['two values', Buffer.from('0101', 'hex'), 'bytes follow its end'],
  ['the reserved byte', Buffer.from('c1', 'hex'), 'reserved byte'],
  ['a record', new Packr().pack({ a: 1 }), 'unknown extension'],
  ['a regular expression', new Packr({ moreTypes: true }).pack(/a/), 'unknown extension'],
  ['a date', new Packr().pack(new Date(0)), 'unknown extension'],
  ['a float of one byte', Buffer.from('d40100', 'hex'), 'not valid msgpack'],
  ['an integer without digits', Buffer.from('d40241', 'hex'), 'not valid msgpack'],
  ['deep nesting', Buffer.alloc(100_000, 0x91), 'nested more than 512 deep'],
])('refuses %s', (_name, bytes, expected) => {
  expect(() => unpack(bytes)).toThrow(UserError);
  expect(() => unpack(bytes)).toThrow(expected);
});

test('a list that holds itself is not packed', () => {
  const list: Value[] = [];
  list.push(list);
  expect(() => pack(list)).toThrow('nested more than 512 deep');
});

const values = nestedValues(anyScalar, anyScalar);

test('what is packed unpacks the same', () => {
  fc.assert(
    fc.property(values, (value) => {
      expect(repr(unpack(pack(value)))).toBe(repr(value));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a damaged message is refused, or is a value that can be sent on', () => {
  fc.assert(
    fc.property(values, fc.nat(), fc.nat(255), (value, at, byte) => {
      const message = pack(value);
      message[at % message.length] = byte;
      try {
        const damaged = unpack(message);
        expect(unpack(pack(damaged))).toEqual(damaged);
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
