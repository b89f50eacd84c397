import { float, integer, type Value } from '@saltern/values';
import fc from 'fast-check';

const AWKWARD = [
  ...' \n\t\r:#-?,[]{}"\'\\*&!|>%@é😀\x00\x85\u2028\ufeff',
  '  ',
  'yes',
  '~',
  '010',
  '1.5',
  '---',
  '<<',
  'word',
];

/** Text that is rich in what has a meaning in YAML or JSON. */
export const awkwardText = fc.oneof(
  fc.array(fc.constantFrom(...AWKWARD), { maxLength: 12 }).map((pieces) => pieces.join('')),
  fc
    .array(fc.constantFrom('word', 'longer-word', ' ', ' ', "'", '\n'), { maxLength: 80, size: 'max' })
    .map((pieces) => pieces.join('')),
  fc.string({ unit: 'binary' }),
);

export const jsonScalar: fc.Arbitrary<Value> = fc.oneof(
  awkwardText,
  fc.constantFrom(null, true, false, float(0), float(-0), float(3), 2n ** 53n),
  fc.maxSafeInteger(),
  fc.bigInt().map(integer),
  fc.double().map(float),
);

export const anyScalar: fc.Arbitrary<Value> = fc.oneof(jsonScalar, jsonScalar, fc.uint8Array());

export const scalarKey: fc.Arbitrary<Value> = fc.oneof(awkwardText, fc.integer(), fc.boolean(), fc.constant(null));

export function nestedValues(scalar: fc.Arbitrary<Value>, key: fc.Arbitrary<Value>): fc.Arbitrary<Value> {
  return fc.letrec<{ value: Value }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      scalar,
      fc.array(tie('value'), { maxLength: 4 }),
      fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }).map((entries) => new Map(entries)),
    ),
  })).value;
}
