import { isTruthy, tuple, UserError, type Value } from '@saltern/values';
import { defineFilter, type FilterDefinition, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { checkGenerated, itemsOf, wholeOf } from './operands.ts';

const MAX_TUPLE_LENGTH = 100;

function tupleLength(value: Value): number {
  const length = wholeOf(value);
  if (length < 0 || length > MAX_TUPLE_LENGTH) throw new UserError(`a length must be from 0 to ${MAX_TUPLE_LENGTH}`);
  return length;
}

const productOf = (factors: readonly number[]): bigint => factors.reduce((all, factor) => all * BigInt(factor), 1n);

/** In how many orders `length` of `size` items can be drawn. */
const orders = (size: number, length: number): bigint =>
  productOf(span(0, length).map((drawn) => Math.max(size - drawn, 0)));

/** The `count` tuples of one item from each pool. `choices` gives the indexes that may follow those chosen so far. */
function arrange(
  pools: readonly (readonly Value[])[],
  count: bigint,
  choices: (chosen: readonly number[], size: number) => number[],
): Value[] {
  checkGenerated(count * BigInt(pools.length));
  const extend = (chosen: readonly number[]): Value[] => {
    const pool = pools[chosen.length];
    if (pool) return choices(chosen, pool.length).flatMap((index) => extend([...chosen, index]));
    return [tuple(chosen.map((index, place) => pools[place]?.[index] as Value))];
  };
  return count > 0n ? extend([]) : [];
}

const span = (from: number, to: number): number[] =>
  Array.from({ length: Math.max(to - from, 0) }, (_, step) => from + step);
const copies = (value: Value, length: number): (readonly Value[])[] => Array(length).fill(itemsOf(value));

function zip(lists: readonly (readonly Value[])[], length: number, filler: Value = null): Value[] {
  return span(0, length).map((index) =>
    tuple(lists.map((list) => (index < list.length ? (list[index] as Value) : filler))),
  );
}

const combinations = (repeats: boolean): FilterDefinition =>
  defineFilter({ r: REQUIRED }, (value, { r }) => {
    const length = tupleLength(r);
    const count = orders(itemsOf(value).length + (repeats ? length - 1 : 0), length) / orders(length, length);
    return arrange(copies(value, length), count, (chosen, size) =>
      repeats ? span(chosen.at(-1) ?? 0, size) : span((chosen.at(-1) ?? -1) + 1, size - length + chosen.length + 1),
    );
  });

/** Python's `zip` and the parts of its `itertools` that Salt offers. Each gives a list. */
export const combinationFilters: FilterTable = {
  zip: defineFilter({ '*': [] }, (first, { '*': others }) => {
    const lists = [first, ...others].map(itemsOf);
    return zip(lists, Math.min(...lists.map((list) => list.length)));
  }),
  zip_longest: defineFilter({ '*': [], fillvalue: null }, (first, { '*': others, fillvalue }) => {
    const lists = [first, ...others].map(itemsOf);
    return zip(lists, Math.max(...lists.map((list) => list.length)), fillvalue);
  }),
  product: defineFilter({ '*': [], repeat: 1 }, (first, { '*': others, repeat }) => {
    const lists = [first, ...others].map(itemsOf);
    const pools = span(0, tupleLength(lists.length * wholeOf(repeat))).map(
      (place) => lists[place % lists.length] ?? [],
    );
    return arrange(pools, productOf(pools.map((pool) => pool.length)), (_, size) => span(0, size));
  }),
  permutations: defineFilter({ r: null }, (value, { r }) => {
    const length = tupleLength(r ?? itemsOf(value).length);
    return arrange(copies(value, length), orders(itemsOf(value).length, length), (chosen, size) =>
      span(0, size).filter((index) => !chosen.includes(index)),
    );
  }),
  combinations: combinations(false),
  combinations_with_replacement: combinations(true),
  compress: defineFilter({ selectors: REQUIRED }, (value, { selectors }) => {
    const wanted = itemsOf(selectors);
    return itemsOf(value).filter((_, index) => isTruthy(wanted[index]));
  }),
};
