import type { Codec } from '@saltern/channel';
import { float, integer, isFloat, isMapping, Tuple, toNumber, tuple, type Value } from '@saltern/values';

// Values as JSON that keeps their kinds: an object is a tag with its content. child/values.py is the other side.

type Tagged = null | boolean | number | string | Tagged[] | { readonly [kind: string]: Tagged };

function tagged(value: Value): Tagged {
  if (isFloat(value)) return { float: Object.is(toNumber(value), -0) ? '-0' : String(toNumber(value)) };
  if (typeof value === 'bigint') return { int: value.toString(16) };
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString('base64') };
  if (isMapping(value)) return { dict: [...value].flatMap(([key, item]) => [taggedKey(key), tagged(item)]) };
  const items = (value as Value[]).map(tagged);
  return value instanceof Tuple ? { tuple: items } : items;
}

/** A tuple that has been through the bus is a list, which Python takes for no key. */
const taggedKey = (key: Value): Tagged => (Array.isArray(key) ? { tuple: key.map(taggedKey) } : tagged(key));

function untagged(item: Tagged): Value {
  if (typeof item !== 'object' || item === null) return item;
  if (Array.isArray(item)) return item.map(untagged);
  if (typeof item.float === 'string') return float(Number(item.float));
  if (typeof item.bytes === 'string') return Buffer.from(item.bytes, 'base64');
  if (typeof item.int === 'string') {
    const size = BigInt(`0x${item.int.replace('-', '')}`);
    return integer(item.int.startsWith('-') ? -size : size);
  }
  const parts = untagged(item.dict ?? item.tuple ?? []) as Value[];
  if (item.tuple) return tuple(parts);
  const entries = new Map<Value, Value>();
  for (let index = 0; index < parts.length; index += 2) entries.set(parts[index] as Value, parts[index + 1] as Value);
  return entries;
}

export const TAGGED_JSON: Codec = {
  encode: (message) => Buffer.from(JSON.stringify(tagged(message as Value[]))),
  decode: (bytes) => untagged(JSON.parse(bytes.toString())) as Value[],
};
