import { float, integer, isArithmetic, type Numeric, Tuple, toNumber, tuple } from '@saltern/values';
import { fail } from '../faults.ts';
import { checkItemCount, checkTextLength, grouped, LIMITS } from '../limits.ts';
import type { ArithmeticOperator } from '../syntax/tree.ts';
import { ItemSet, isSetLike } from './collections.ts';
import { escaped, isIndex, isIterable, itemsOf, repeatText, survey } from './conversion.ts';
import { type Item, Markup, typeOf, unmarked } from './item.ts';
import { percentFormat } from './percent-format.ts';
import { defined } from './undefined.ts';

export const bitLength = (value: bigint): number =>
  value === 0n ? 0 : (value < 0n ? -value : value).toString(2).length;

function checkBits(bits: number): void {
  if (bits > LIMITS.integerBits) fail(`an integer is larger than the limit of ${grouped(LIMITS.integerBits)} bits`);
}

export function asFloat(value: Numeric | boolean): number {
  const number = toNumber(value);
  return typeof value === 'bigint' && !Number.isFinite(number) ? fail('int too large to convert to float') : number;
}

/** A remainder with the sign of the divisor. */
function floatModulo(a: number, b: number): number {
  const rest = a % b;
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 !== b < 0 ? rest + b : rest;
}

function floatPower(a: number, b: number): number {
  if (a === 0 && b < 0) fail('0.0 cannot be raised to a negative power');
  if (a < 0 && Number.isFinite(b) && !Number.isInteger(b)) fail('complex numbers are not supported');
  // V8's `**` misses some powers of ten by a digit.
  const result = a === 10 && Number.isSafeInteger(b) ? Number(`1e${b}`) : a === 1 ? 1 : a ** b;
  const overflowed = !Number.isFinite(result) && Number.isFinite(a) && Number.isFinite(b);
  return overflowed ? fail("(34, 'Numerical result out of range')") : result;
}

const FLOAT_OPERATIONS: Record<ArithmeticOperator, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => (b === 0 ? fail('float division by zero') : a / b),
  '//': (a, b) =>
    b === 0 ? fail('float floor division by zero') : Math.round((a - floatModulo(a, b)) / b) || 0 * (a / b),
  '%': (a, b) => (b === 0 ? fail('float modulo by zero') : floatModulo(a, b)),
  '**': floatPower,
};

function bigOperation(operator: Exclude<ArithmeticOperator, '/'>, a: bigint, b: bigint): bigint {
  if (operator === '+') return a + b;
  if (operator === '-') return a - b;
  if (operator === '*') {
    checkBits(bitLength(a) + bitLength(b) - 1);
    return a * b;
  }
  if (operator === '**') {
    if (a >= -1n && a <= 1n) return a ** (b === 0n ? 0n : 2n + (b % 2n));
    checkBits((bitLength(a) - 1) * Number(b));
    return a ** b;
  }
  const rest = ((a % b) + b) % b;
  return operator === '%' ? rest : (a - rest) / b;
}

/** Rounds once, where turning each side into a float first would round three times. */
function bigQuotient(a: bigint, b: bigint): Item {
  const places = 60 + Math.ceil(bitLength(b) / 3);
  const quotient = Number(`${(a * 10n ** BigInt(places)) / b}e-${places}`);
  return Number.isFinite(quotient) ? float(quotient) : fail('integer division result too large for a float');
}

function integerOperation(
  operator: ArithmeticOperator,
  a: number | bigint | boolean,
  b: number | bigint | boolean,
): Item {
  if (!b && operator === '/') fail('division by zero');
  if (!b && operator === '//') fail('integer division or modulo by zero');
  if (!b && operator === '%') fail('integer modulo by zero');
  if (operator === '/' && a && (typeof a === 'bigint' || typeof b === 'bigint'))
    return bigQuotient(BigInt(a), BigInt(b));
  if (operator === '/' || (operator === '**' && Number(b) < 0))
    return float(FLOAT_OPERATIONS[operator](asFloat(a), asFloat(b)));
  if (typeof a === 'number' && typeof b === 'number' && operator !== '**' && operator !== '//') {
    const result = FLOAT_OPERATIONS[operator](a, b);
    // An integer has no negative zero.
    if (Number.isSafeInteger(result)) return result + 0;
  }
  return integer(bigOperation(operator, BigInt(a), BigInt(b)));
}

function concatenate(left: Item, right: Item): Item | undefined {
  if (typeof left === 'string' && typeof right === 'string') {
    checkTextLength(left.length + right.length);
    return left + right;
  }
  if (typeof unmarked(left) === 'string' && typeof unmarked(right) === 'string') {
    return new Markup(concatenate(escaped(left), escaped(right)) as string);
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) {
    checkTextLength(left.length + right.length);
    return Buffer.concat([left, right]);
  }
  if (Array.isArray(left) && typeOf(left) === typeOf(right)) {
    checkItemCount(left.length + (right as Item[]).length);
    const items = left.concat(right as Item[]);
    return left instanceof Tuple ? tuple(items) : items;
  }
  if (typeof left !== 'string' && !Array.isArray(left)) return undefined;
  const hint = typeof left === 'string' ? 'Join text and other values with ~.' : undefined;
  return fail(`can only concatenate ${typeOf(left)} (not "${typeOf(right)}") to ${typeOf(left)}`, hint);
}

function repeat(sequence: Item, times: Item): Item | undefined {
  if (sequence instanceof Markup) return new Markup(repeat(sequence.value, times) as string);
  if (typeof sequence !== 'string' && !Array.isArray(sequence)) return undefined;
  if (!isIndex(times)) fail(`can't multiply sequence by non-int of type '${typeOf(times)}'`);
  if (typeof sequence === 'string') return repeatText(sequence, Number(times));
  const length = Math.max(0, sequence.length * Number(times)) || 0;
  checkItemCount(length);
  const items = Array.from({ length }, (_, index) => sequence[index % sequence.length] as Item);
  survey(items);
  return sequence instanceof Tuple ? tuple(items) : items;
}

function sequenceOperation(operator: ArithmeticOperator, left: Item, right: Item): Item | undefined {
  if (operator === '+') return concatenate(left, right);
  if (operator === '*') return repeat(left, right) ?? repeat(right, left);
  if (operator !== '-' || !(isSetLike(left) || isSetLike(right)) || !isIterable(left) || !isIterable(right))
    return undefined;
  return new ItemSet(new ItemSet(itemsOf(left)).sift([right], false));
}

export function calculate(operator: ArithmeticOperator, left: Item, right: Item): Item {
  if (isIndex(left) && isIndex(right)) return integerOperation(operator, left, right);
  if (isArithmetic(left) && isArithmetic(right))
    return float(FLOAT_OPERATIONS[operator](asFloat(left), asFloat(right)));
  const format = unmarked(left);
  if (operator === '%' && typeof format === 'string') return percentFormat(format, right);
  const shown = operator === '**' ? '** or pow()' : operator;
  return (
    sequenceOperation(operator, defined(left), defined(right)) ??
    fail(`unsupported operand type(s) for ${shown}: '${typeOf(left)}' and '${typeOf(right)}'`)
  );
}

export function signed(sign: '+' | '-', operand: Item): Item {
  if (!isArithmetic(operand)) return fail(`bad operand type for unary ${sign}: '${typeOf(defined(operand))}'`);
  return calculate('*', operand, sign === '-' ? -1 : 1);
}
