import { float, integer, isFloat, isInteger, isTruthy, str, type Value } from '@saltern/values';
import { COMPARISONS } from '../loop/operators.ts';

export interface Assertion {
  /** How `output_details` shows it. */
  readonly sign: string;
  /** `converted` takes `expected_return` as the type of the result. */
  readonly expects?: 'converted' | 'as written';
  holds(expected: Value, result: Value): boolean;
  /** Salt's words for a failure, and those that show no value. */
  readonly says: (expected: string, result: string) => string;
  readonly saysBlindly: string;
}

const { eq, ne, gt, ge, lt, le, contains } = COMPARISONS;

const between = (sign: string, holds: Assertion['holds'], words: string, blindly: string): Assertion => ({
  sign,
  expects: sign.endsWith('IN') ? 'as written' : 'converted',
  holds,
  says: (expected, result) => `${expected} ${words} ${result}`,
  saysBlindly: `Result ${blindly}`,
});

const ofResult = (sign: string, holds: (result: Value) => boolean, words: string): Assertion => ({
  sign,
  holds: (_expected, result) => holds(result),
  says: (_expected, result) => `${result} ${words}`,
  saysBlindly: `Result ${words}`,
});

const ordering = (sign: string, holds: Assertion['holds']): Assertion => ({
  ...ofResult(sign, isTruthy, 'not False'),
  expects: 'converted',
  holds,
});

export const ASSERTIONS: ReadonlyMap<Value | undefined, Assertion> = new Map(
  Object.entries({
    assertEqual: between('==', eq, 'is not equal to', 'is not equal'),
    assertNotEqual: between('!=', ne, 'is equal to', 'is equal'),
    assertIn: between('IN', (part, whole) => contains(whole, part), 'not found in', 'not found'),
    assertNotIn: between('NOT IN', (part, whole) => !contains(whole, part), 'was found in', 'was found'),
    assertTrue: ofResult('True is', (result) => result === true, 'not True'),
    assertFalse: ofResult('False is', (result) => result === false || result === '', 'not False'),
    assertEmpty: ofResult('IS EMPTY', (result) => !isTruthy(result), 'is not empty'),
    assertNotEmpty: { ...ofResult('IS NOT EMPTY', isTruthy, 'is empty'), says: () => 'value is empty' },
    assertGreater: ordering('>', gt),
    assertGreaterEqual: ordering('>=', ge),
    assertLess: ordering('<', lt),
    assertLessEqual: ordering('<=', le),
  }),
);

/** Only where nothing is lost. Salt also takes any text for True, and 1.5 for 1. */
export function convertedLike(result: Value, expected: Value): Value {
  if (typeof result === 'string') return str(expected);
  if (typeof expected !== 'string') return expected;
  if (typeof result === 'boolean' && /^(true|false)$/i.test(expected)) return /^t/i.test(expected);
  if (isInteger(result) && /^\s*-?\d+\s*$/.test(expected)) return integer(BigInt(expected));
  return isFloat(result) && /^\s*-?\d+(\.\d*)?\s*$/.test(expected) ? float(Number(expected)) : expected;
}
