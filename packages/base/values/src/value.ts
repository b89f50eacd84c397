/**
 * The one value model, from YAML through Jinja, states and the wire to the outputters. It follows Python's:
 * a `number` is an int when it is a safe integer and a float otherwise, a `bigint` is an int beyond that range,
 * and a float that happens to be whole is a `WholeFloat`.
 */
export type Value = null | boolean | number | bigint | WholeFloat | string | Uint8Array | Value[] | Mapping;

/** Ordered, with keys of any kind and no prototype to reach. */
export type Mapping = Map<Value, Value>;

/** A mapping whose keys the `yaml` filter does not sort. Salt has such from the `yaml` renderer and from `odict`. */
export class OrderedMapping extends Map<Value, Value> {}

/** An empty mapping of the same kind, to hold a copy. */
export const emptyLike = (mapping: ReadonlyMap<unknown, unknown>): Mapping =>
  mapping instanceof OrderedMapping ? new OrderedMapping() : new Map();

/** Keeps `1.0` from turning into `1`. Made by `float`. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

/** A list that prints in round brackets and equals only other tuples. Made by `tuple`. */
export class Tuple<T = Value> extends Array<T> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

export type Numeric = number | bigint | WholeFloat;

export function float(value: number): number | WholeFloat {
  return Number.isSafeInteger(value) ? new WholeFloat(value) : value;
}

export function integer(value: bigint): number | bigint {
  const narrowed = Number(value);
  return Number.isSafeInteger(narrowed) ? narrowed : value;
}

export function tuple<T = Value>(items: Iterable<T>): Tuple<T> {
  const result = new Tuple<T>();
  for (const item of items) result.push(item);
  return result;
}

export const isMapping = (value: unknown): value is Mapping => value instanceof Map;

export const isList = (value: unknown): value is Value[] => Array.isArray(value) && !(value instanceof Tuple);

/** For what may be written as a list, as one item, or not at all. */
export const listOf = (value: Value | undefined): Value[] => [value ?? []].flat();

export const isCollection = (value: unknown): value is Value[] | Mapping =>
  value instanceof Map || Array.isArray(value);

export const isInteger = (value: unknown): value is number | bigint =>
  Number.isSafeInteger(value) || typeof value === 'bigint';

export const isFloat = (value: unknown): value is number | WholeFloat =>
  value instanceof WholeFloat || (typeof value === 'number' && !Number.isSafeInteger(value));

export const isNumeric = (value: unknown): value is Numeric =>
  typeof value === 'number' || typeof value === 'bigint' || value instanceof WholeFloat;

/** Python's `bool` is a kind of `int`, so it takes part in arithmetic. */
export const isArithmetic = (value: unknown): value is Numeric | boolean =>
  isNumeric(value) || typeof value === 'boolean';

export const toNumber = (value: Numeric | boolean): number =>
  value instanceof WholeFloat ? value.value : Number(value);

export function isTruthy(value: Value | undefined): boolean {
  if (typeof value === 'number') return value !== 0;
  if (value === null || typeof value !== 'object') return Boolean(value);
  if (value instanceof WholeFloat) return value.value !== 0;
  return (value instanceof Map ? value.size : value.length) > 0;
}

/** Python's name for the value's type, which error messages quote. */
export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'string') return 'str';
  if (isNumeric(value)) return isInteger(value) ? 'int' : 'float';
  if (value instanceof Uint8Array) return 'bytes';
  if (value instanceof Map) return 'dict';
  return value instanceof Tuple ? 'tuple' : 'list';
}

/** A copy that shares no list or mapping with the original. */
export function clone<T extends Value>(value: T): T;
export function clone(value: Value): Value {
  if (typeof value !== 'object') return value;
  if (value instanceof Map) {
    const copy = emptyLike(value);
    value.forEach((item, key) => void copy.set(key, clone(item)));
    return copy;
  }
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => clone(item));
  return value instanceof Tuple ? tuple(items) : items;
}
