import { float, integer, type Numeric, toNumber, tuple } from '@saltern/values';
import { fail } from '../faults.ts';
import { bitLength, signed } from './arithmetic.ts';
import { isIndex } from './conversion.ts';
import { ratioOf } from './decimal.ts';
import type { Item } from './item.ts';
import { type BuiltinTable, builtinsOf, methodOf } from './signature.ts';

const integerMethod = builtinsOf<bigint>();
const floatMethod = builtinsOf<number>();

const INTEGER_METHODS: BuiltinTable<bigint> = {
  bit_length: integerMethod({}, bitLength),
  bit_count: integerMethod({}, (value) => value.toString(2).replace(/[-0]/g, '').length),
  conjugate: integerMethod({}, integer),
  as_integer_ratio: integerMethod({}, (value) => tuple([integer(value), 1])),
};

const FLOAT_METHODS: BuiltinTable<number> = {
  is_integer: floatMethod({}, Number.isInteger),
  conjugate: floatMethod({}, float),
  as_integer_ratio: floatMethod({}, (value) =>
    Number.isFinite(value)
      ? tuple(ratioOf(value).map(integer))
      : fail('cannot convert an infinity or a NaN to integer ratio'),
  ),
};

export function numberMember(number: Numeric | boolean, name: string): Item | undefined {
  if (name === 'real') return signed('+', number);
  if (name === 'imag') return isIndex(number) ? 0 : float(0);
  if (!isIndex(number)) return methodOf(FLOAT_METHODS, toNumber(number), name);
  if (name === 'numerator') return signed('+', number);
  return name === 'denominator' ? 1 : methodOf(INTEGER_METHODS, BigInt(number), name);
}
