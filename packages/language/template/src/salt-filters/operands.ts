import { isInteger, typeName, UserError, type Value } from '@saltern/values';

export function textOf(value: Value): string {
  if (typeof value === 'string') return value;
  throw new UserError(`expected string or bytes-like object, got '${typeName(value)}'`);
}

export const bytesOf = (value: Value): Buffer =>
  Buffer.from(value instanceof Uint8Array ? value : Buffer.from(textOf(value)));

export function wholeOf(value: Value): number {
  if (isInteger(value) || typeof value === 'boolean') return Number(value);
  throw new UserError(`'${typeName(value)}' object cannot be interpreted as an integer`);
}

export const isIterable = (value: Value): boolean =>
  typeof value === 'string' || Array.isArray(value) || value instanceof Map || value instanceof Uint8Array;

/** What a loop over the value would visit: a list's items, a mapping's keys, a text's characters. */
export function itemsOf(value: Value): readonly Value[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Map) return [...value.keys()];
  if (typeof value === 'string' || value instanceof Uint8Array) return [...value];
  throw new UserError(`'${typeName(value)}' object is not iterable`);
}

export function mappingOf(value: Value): Map<Value, Value> {
  if (value instanceof Map) return value;
  throw new UserError(`expected a dict, got '${typeName(value)}'`);
}

/** The most items or characters that a filter makes out of a small input. */
const MAX_GENERATED = 1_000_000;

export function checkGenerated(count: number | bigint): void {
  if (count > MAX_GENERATED) throw new UserError(`the result would have more than ${MAX_GENERATED} items`);
}
