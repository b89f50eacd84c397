import { str } from './print.ts';
import { type Mapping, type Value, WholeFloat } from './value.ts';

/** A value in which object literals may stand for mappings. Properties that are `undefined` are left out. */
export type Loose = Value | readonly Loose[] | LooseRecord;
export type LooseRecord = { readonly [key: string]: Loose | undefined };

/** Ordinary JavaScript data, as the library hands it to programs. */
export type Plain = null | boolean | number | bigint | string | Uint8Array | Plain[] | { [key: string]: Plain };

/** Turns object literals into mappings. What is a value already keeps its identity, so templates can change it. */
export function toValue(loose: Loose | undefined): Value {
  if (loose === undefined) return null;
  if (loose === null || typeof loose !== 'object') return loose;
  if (loose instanceof Map || loose instanceof WholeFloat || loose instanceof Uint8Array) return loose;
  if (!Array.isArray(loose)) return mapping(loose as LooseRecord);
  if (!loose.some(needsChange)) return loose as Value[];
  const items = loose.map(toValue);
  return items.every((item, index) => item === loose[index]) ? loose : items;
}

const needsChange = (item: Loose | undefined): boolean =>
  item === undefined || (typeof item === 'object' && item !== null && !(item instanceof Map));

export function mapping(record: LooseRecord = {}): Mapping {
  const result: Mapping = new Map();
  for (const key of Object.keys(record)) {
    if (record[key] !== undefined) result.set(key, toValue(record[key]));
  }
  return result;
}

/** Loses what JavaScript cannot hold: the types and order of numeric keys, and the `.0` of whole floats. */
export function toPlain(value: Value): Plain {
  if (value instanceof WholeFloat) return value.value;
  if (Array.isArray(value)) return value.map(toPlain);
  if (!(value instanceof Map)) return value;
  return Object.fromEntries(Array.from(value, ([key, item]) => [str(key), toPlain(item)]));
}
