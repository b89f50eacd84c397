import { float, integer, isArithmetic, toNumber } from '@saltern/values';
import { Fault, fail } from '../faults.ts';
import { LIMITS } from '../limits.ts';
import { asFloat, calculate, signed } from '../values/arithmetic.ts';
import { indexOf, isIndex, reprOf } from '../values/conversion.ts';
import { divideHalfEven, floatDigits, isNegative, scaledDigits, truncated } from '../values/decimal.ts';
import { type Item, truth, typeOf, unmarked } from '../values/item.ts';
import { type BuiltinTable, builtin } from '../values/signature.ts';
import { defined } from '../values/undefined.ts';

const PREFIXES: Record<string, number> = { '0b': 2, '0o': 8, '0x': 16 };

/** Python's `int(text, base)`. */
function readInteger(text: string, wantedBase: number): Item | undefined {
  if (text.length > LIMITS.integerBits / 4) return undefined;
  const [, sign, body = ''] = /^([-+]?)([a-z\d]+(?:_[a-z\d]+)*)$/.exec(text.trim().toLowerCase()) ?? [];
  const prefixed = PREFIXES[body.slice(0, 2)];
  const base = wantedBase || prefixed || 10;
  const digits = Array.from(body.slice(prefixed === base ? 2 : 0).replaceAll('_', ''), (digit) =>
    Number.parseInt(digit, 36),
  );
  if (base < 2 || base > 36 || digits.length === 0 || digits.some((digit) => digit >= base)) return undefined;
  const value = digits.reduce((total, digit) => total * BigInt(base) + BigInt(digit), 0n);
  return integer(sign === '-' ? -value : value);
}

/** Python's `float(item)`. */
function readFloat(original: Item): number | undefined {
  const item = unmarked(defined(original));
  if (isArithmetic(item)) return asFloat(item);
  if (typeof item !== 'string') return undefined;
  const text = item
    .trim()
    .toLowerCase()
    .replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[-+]?(?:inf|infinity|nan)$/.test(text)) return Number(text.replace(/inf.*/, 'Infinity'));
  return /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/.test(text) ? Number(text) : undefined;
}

const FARTHEST_PLACE = 400;

/** Python's `round(number, places)`: half to even, and an integer stays one. */
function round(number: Item, places: number): Item {
  if (!isArithmetic(number)) return fail(`type ${typeOf(defined(number))} doesn't define __round__ method`);
  if (isIndex(number)) {
    const [whole, unit] = [BigInt(number), 10n ** BigInt(Math.min(LIMITS.integerBits, Math.max(0, -places)))];
    return integer((whole < 0n ? -divideHalfEven(-whole, unit) : divideHalfEven(whole, unit)) * unit);
  }
  const value = toNumber(number);
  if (!Number.isFinite(value) || places > FARTHEST_PLACE) return number;
  const kept = Math.max(places, -FARTHEST_PLACE);
  return float(Number(`${isNegative(value) ? '-' : ''}${scaledDigits(Math.abs(value), kept)}e${-kept}`));
}

export const NUMBER_FILTERS: BuiltinTable = {
  abs: builtin({}, (number) => {
    if (!isArithmetic(number)) return fail(`bad operand type for abs(): '${typeOf(defined(number))}'`);
    return signed(isNegative(toNumber(number)) ? '-' : '+', number);
  }),
  int: builtin({ default: 0, base: 10 }, (original, args) => {
    const item = unmarked(original);
    if (isIndex(item)) return signed('+', item);
    const exact = typeof item === 'string' ? readInteger(item, indexOf(args.base)) : undefined;
    if (exact !== undefined) return exact;
    const value = readFloat(item);
    return value === undefined || Number.isNaN(value) ? args.default : integer(truncated(value));
  }),
  float: builtin({ default: float(0) }, (item, args) => {
    const value = readFloat(item);
    return value === undefined ? args.default : float(value);
  }),
  round: builtin({ precision: 0, method: 'common' }, (number, { precision, method }) => {
    if (method === 'common') return round(number, indexOf(precision));
    if (method !== 'ceil' && method !== 'floor') throw new Fault('syntax', 'method must be common, ceil or floor');
    if (!isArithmetic(number)) return fail(`must be real number, not ${typeOf(defined(number))}`);
    const scale = calculate('**', 10, precision);
    const scaled = calculate('*', number, scale);
    return calculate(
      '/',
      isIndex(scaled) ? scaled : integer(truncated(Math[method](readFloat(scaled) as number))),
      scale,
    );
  }),
  filesizeformat: builtin({ binary: false }, (item, { binary }) => {
    const bytes = readFloat(item) ?? fail(`could not convert ${reprOf(item)} to float`);
    const base = truth(binary) ? 1024 : 1000;
    if (bytes < base) return bytes === 1 ? '1 Byte' : `${truncated(bytes)} Bytes`;
    const letters = truth(binary) ? 'KMGTPEZY' : 'kMGTPEZY';
    let power = 1;
    while (power < letters.length && !(bytes < base ** (power + 1))) power++;
    return `${floatDigits((base * bytes) / base ** (power + 1), 'f', 1)} ${letters[power - 1]}${truth(binary) ? 'iB' : 'B'}`;
  }),
};
