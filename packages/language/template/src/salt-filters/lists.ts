import {
  compare,
  float,
  isArithmetic,
  isTruthy,
  type Mapping,
  Tuple,
  toNumber,
  typeName,
  UserError,
  type Value,
} from '@saltern/values';
import { defineFilter, type FilterDefinition, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { isIterable, itemsOf, textOf, wholeOf } from './operands.ts';
import { distinct, memberTest } from './value-set.ts';

const MAX_FLATTENED_DEPTH = 256;

/** Python's `in`, which within text looks for a part of it. */
function within(container: Value): (item: Value) => boolean {
  return typeof container === 'string' ? (item) => container.includes(textOf(item)) : memberTest(itemsOf(container));
}

function missingFrom(container: Value, candidates: Value): Value[] {
  const isMember = within(container);
  return itemsOf(candidates).filter((item) => !isMember(item));
}

function setFilter(combine: (left: Value, right: Value) => Value[]): FilterDefinition {
  return defineFilter({ lst2: REQUIRED }, (left, { lst2 }) => distinct(combine(left, lst2)));
}

function extreme(name: string, sign: number): FilterDefinition {
  return defineFilter({}, (value) => {
    const items = itemsOf(value);
    if (items.length === 0) throw new UserError(`${name}() arg is an empty sequence`);
    return items.reduce((best, item) => (compare(item, best) * sign > 0 ? item : best));
  });
}

function average(value: Value): Value {
  const numbers = (Array.isArray(value) || value instanceof Map ? itemsOf(value) : [value]).map((item) => {
    if (isArithmetic(item)) return toNumber(item);
    throw new UserError(`avg takes numbers, not '${typeName(item)}'`);
  });
  if (numbers.length === 0) throw new UserError('division by zero');
  return float(numbers.reduce((sum, number) => sum + number) / numbers.length);
}

/** The words `None` and `null` count as nulls, and a mapping as its keys, as in Salt. */
function flatten(items: readonly Value[], levels: number, keepsNulls: boolean, depth = 0): Value[] {
  if (depth > MAX_FLATTENED_DEPTH) throw new UserError('Reference cycle detected. Check input list.');
  return items.flatMap((item) => {
    if (!keepsNulls && (item === null || item === 'None' || item === 'null')) return [];
    const opens = depth < levels && (Array.isArray(item) || item instanceof Map);
    return opens ? flatten(itemsOf(item), levels, keepsNulls, depth + 1) : [item];
  });
}

function compareLists(old: Value, current: Value): Mapping {
  const changes: [Value, Value[]][] = [
    ['new', missingFrom(old ?? [], current ?? [])],
    ['old', missingFrom(current ?? [], old ?? [])],
  ];
  return new Map(changes.filter(([, items]) => items.length > 0));
}

const countTrue = (value: Value): number => itemsOf(value).filter(isTruthy).length;

/** `unique`, `union` and the other set operations always give a list, in order. */
export const listFilters: FilterTable = {
  unique: defineFilter({}, (value) => distinct(itemsOf(value))),
  union: setFilter((left, right) => [...itemsOf(left), ...itemsOf(right)]),
  intersect: setFilter((left, right) => itemsOf(left).filter(within(right))),
  difference: setFilter((left, right) => missingFrom(right, left)),
  symmetric_difference: setFilter((left, right) => [...missingFrom(right, left), ...missingFrom(left, right)]),
  min: extreme('min', -1),
  max: extreme('max', 1),
  avg: defineFilter({}, average),
  flatten: defineFilter({ levels: null, preserve_nulls: false }, (value, { levels, preserve_nulls }) =>
    flatten(itemsOf(value), levels === null ? Number.POSITIVE_INFINITY : wholeOf(levels), isTruthy(preserve_nulls)),
  ),
  sequence: defineFilter({}, (value) => (Array.isArray(value) || value instanceof Map ? value : [value]), 'reads'),
  is_list: defineFilter({}, (value) => Array.isArray(value) && !(value instanceof Tuple), 'reads'),
  is_iter: defineFilter({}, (value) => typeof value !== 'string' && isIterable(value), 'reads'),
  exactly_one_true: defineFilter({}, (value) => countTrue(value) === 1),
  exactly_n_true: defineFilter({ amount: 1 }, (value, { amount }) => countTrue(value) === wholeOf(amount)),
  compare_lists: defineFilter({ new: null }, (old, args) => compareLists(old, args.new)),
};
