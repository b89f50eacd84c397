import { floatText } from '@saltern/values';
import { fail } from '../faults.ts';

const MOST_DIGITS = 1100;

/** The exact value of a finite float that is not negative, as a fraction. */
export function ratioOf(value: number): [numerator: bigint, denominator: bigint] {
  let [scaled, denominator] = [value, 1n];
  for (; !Number.isInteger(scaled); scaled *= 2) denominator *= 2n;
  return [BigInt(scaled), denominator];
}

export function divideHalfEven(numerator: bigint, denominator: bigint): bigint {
  const [quotient, twiceRest] = [numerator / denominator, (numerator % denominator) * 2n];
  return twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** `value * 10 ** places`, rounded half to even. JavaScript's `toFixed` rounds a tie away from zero. */
export function scaledDigits(value: number, places: number): string {
  const [numerator, denominator] = ratioOf(value);
  const scale = 10n ** BigInt(Math.abs(places));
  return String(
    places < 0 ? divideHalfEven(numerator, denominator * scale) : divideHalfEven(numerator * scale, denominator),
  );
}

function withPoint(digits: string, places: number, alwaysPoint: boolean): string {
  if (places === 0) return alwaysPoint ? `${digits}.` : digits;
  const padded = digits.padStart(places + 1, '0');
  return `${padded.slice(0, -places)}.${padded.slice(-places)}`;
}

function significant(value: number, count: number): { digits: string; exponent: number } {
  if (value === 0) return { digits: '0', exponent: 0 };
  const exponent = Number(value.toExponential(100).split('e')[1]);
  const digits = scaledDigits(value, count - 1 - exponent);
  return digits.length > count ? { digits: digits.slice(0, count), exponent: exponent + 1 } : { digits, exponent };
}

const exponentText = (exponent: number): string =>
  `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;

/** The `g` style or, with `keepFloat`, the one that `format` uses when it is given a precision and no type. */
function general(value: number, precision: number, alternate: boolean, keepFloat: boolean): string {
  const { digits, exponent } = significant(value, precision);
  const isScientific = exponent < -4 || exponent >= (keepFloat ? precision - 1 : precision);
  const full = withPoint(digits, isScientific ? precision - 1 : precision - 1 - exponent, alternate);
  const short = alternate || !full.includes('.') ? full : full.replace(/\.?0*$/, '');
  if (isScientific) return short + exponentText(exponent);
  return keepFloat && !short.includes('.') ? `${short}.0` : short;
}

/** A float's digits, without its sign, in one of the styles `e`, `f`, `g`, their capitals, or none. */
export function floatDigits(signed: number, style: string, precision: number | undefined, alternate = false): string {
  const value = Math.abs(signed);
  if (style !== style.toLowerCase()) return floatDigits(value, style.toLowerCase(), precision, alternate).toUpperCase();
  if (!Number.isFinite(value) || (style === '' && precision === undefined))
    return alternate ? floatText(value).replace(/^(\d)e/, '$1.e') : floatText(value);
  const places = precision ?? 6;
  if (places > MOST_DIGITS) fail('precision too big');
  if (style === 'f') return withPoint(scaledDigits(value, places), places, alternate);
  if (style !== 'e') return general(value, Math.max(1, places), alternate, style === '');
  const { digits, exponent } = significant(value, places + 1);
  return withPoint(digits, places, alternate) + exponentText(exponent);
}

export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);

export function truncated(value: number): bigint {
  if (Number.isFinite(value)) return BigInt(Math.trunc(value));
  return fail(`cannot convert float ${Number.isNaN(value) ? 'NaN' : 'infinity'} to integer`);
}

const RADIXES: Record<string, number> = { b: 2, o: 8, x: 16, X: 16 };

/** An integer's digits, without its sign, and the prefix that the `#` flag adds. */
export function integerDigits(value: bigint, style: string): { prefix: string; digits: string } {
  const radix = RADIXES[style];
  const digits = (value < 0n ? -value : value).toString(radix);
  return { prefix: radix ? `0${style}` : '', digits: style === 'X' ? digits.toUpperCase() : digits };
}
