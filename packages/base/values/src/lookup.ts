import { keyIn } from './compare.ts';
import { float, integer, type Mapping, type Value } from './value.ts';

const WHOLE_NUMBER = /^[-+]?\d+$/;

/** The key other than text that a part of a path may stand for, as `443` does in `ports:443`. */
function typedKey(part: string): Value | undefined {
  if (WHOLE_NUMBER.test(part)) return integer(BigInt(part));
  if (/^[-+]?\d+\.\d*$/.test(part)) return float(Number(part));
  if (/^(true|yes|on)$/i.test(part)) return true;
  if (/^(false|no|off)$/i.test(part)) return false;
  return /^(None|null|~)$/.test(part) ? null : undefined;
}

function entryOf(mapping: Mapping, part: string): Value | undefined {
  const found = mapping.get(part);
  if (found !== undefined) return found;
  const key = typedKey(part);
  return key === undefined ? undefined : mapping.get(keyIn(mapping, key));
}

/** A list is searched for a mapping with that key before a number is taken as an index. */
function memberOf(list: readonly Value[], part: string): Value | undefined {
  const key = WHOLE_NUMBER.test(part) ? Number(part) : part;
  for (const item of list) if (item instanceof Map && item.has(key)) return item.get(key);
  return typeof key === 'number' ? list.at(key) : undefined;
}

/** The value that a list of keys leads to, or `undefined`. It is the value itself, not a copy. */
export function lookupParts(root: Value, parts: readonly string[]): Value | undefined {
  let at: Value | undefined = root;
  for (const part of parts) {
    if (at instanceof Map) at = entryOf(at, part);
    else if (Array.isArray(at)) at = memberOf(at, part);
    else return undefined;
  }
  return at;
}

/** The value at a path such as `db:hosts:0`, or `undefined`. */
export function lookup(root: Value, path: string, delimiter = ':'): Value | undefined {
  return lookupParts(root, delimiter === '' ? [path] : path.split(delimiter));
}

/** `value` inside one mapping for each part: `{a: {b: value}}` for `['a', 'b']`. */
export function nestUnder(parts: readonly Value[], value: Value): Value {
  return parts.reduceRight<Value>((inner, key) => new Map([[key, inner]]), value);
}
