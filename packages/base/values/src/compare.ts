import { UserError } from './errors.ts';
import { isArithmetic, type Mapping, type Numeric, Tuple, typeName, type Value, WholeFloat } from './value.ts';

function magnitude(value: Numeric | boolean): number | bigint {
  if (value instanceof WholeFloat) return value.value;
  return typeof value === 'boolean' ? Number(value) : value;
}

/** Python's `==`: `1`, `1.0` and `True` are equal, and mappings are compared without their order. */
export function equals(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (isArithmetic(left)) return isArithmetic(right) && compare(left, right) === 0;
  if (Array.isArray(left)) {
    if (!Array.isArray(right) || left.length !== right.length) return false;
    if (left instanceof Tuple !== right instanceof Tuple) return false;
    return left.every((item, index) => equals(item, right[index] as Value));
  }
  if (left instanceof Map) {
    if (!(right instanceof Map) || left.size !== right.size) return false;
    for (const [key, item] of left) {
      const other = right.get(keyIn(right, key));
      if (other === undefined || !equals(item, other)) return false;
    }
    return true;
  }
  return left instanceof Uint8Array && right instanceof Uint8Array && Buffer.compare(left, right) === 0;
}

/** The key by which a mapping holds `key`, or `key` itself. A `Map` alone would miss an equal tuple or float. */
export function keyIn(mapping: Mapping, key: Value): Value {
  if (key === null || typeof key !== 'object' || mapping.has(key)) return key;
  for (const candidate of mapping.keys()) if (equals(candidate, key)) return candidate;
  return key;
}

/** By code point, as Python sorts. JavaScript's `<` would put astral characters before U+E000 to U+FFFF. */
export function compareText(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    if (left.charCodeAt(index) !== right.charCodeAt(index)) {
      return (left.codePointAt(index) as number) - (right.codePointAt(index) as number);
    }
  }
  return left.length - right.length;
}

/** Python's ordering: negative, zero or positive, and NaN when a NaN leaves the two unordered. */
export function compare(left: Value, right: Value): number {
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if (isArithmetic(left) && isArithmetic(right)) {
    const [a, b] = [magnitude(left), magnitude(right)];
    if (a < b) return -1;
    if (a > b) return 1;
    return a >= b ? 0 : Number.NaN;
  }
  if (Array.isArray(left) && Array.isArray(right) && left instanceof Tuple === right instanceof Tuple) {
    const at = left.findIndex((item, index) => index < right.length && !equals(item, right[index] as Value));
    return at < 0 ? left.length - right.length : compare(left[at] as Value, right[at] as Value);
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) return Buffer.compare(left, right);
  throw new UserError(`'<' not supported between instances of '${typeName(left)}' and '${typeName(right)}'`);
}
