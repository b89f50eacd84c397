import { isNumeric, repr, Tuple, toNumber, type Value } from '@saltern/values';

/** Text that is the same for values that are equal: `1`, `1.0` and `True`, or mappings in another order. */
function fingerprint(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'boolean' || (isNumeric(value) && typeof value !== 'bigint')) {
    const number = toNumber(value);
    return String(Number.isInteger(number) ? BigInt(number) : number);
  }
  if (value instanceof Map) {
    return `{${Array.from(value, ([key, item]) => `${fingerprint(key)}:${fingerprint(item)}`).sort()}}`;
  }
  return Array.isArray(value) ? `${value instanceof Tuple ? '(' : '['}${value.map(fingerprint)}]` : repr(value);
}

/** Tests for membership in constant time, so that the filters over two lists stay linear. */
export function memberTest(items: readonly Value[]): (value: Value) => boolean {
  const members = new Set(items.map(fingerprint));
  return (value) => members.has(fingerprint(value));
}

/** The first of each group of equal items, in their order. */
export function distinct(items: readonly Value[]): Value[] {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(fingerprint(item)).size);
}
