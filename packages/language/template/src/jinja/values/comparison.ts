import { compare, compareText, equals, type Value } from '@saltern/values';
import { fail } from '../faults.ts';
import type { ComparisonOperator } from '../syntax/tree.ts';
import { DictView, ItemSet, isSetLike, keyFor, Range } from './collections.ts';
import { dataOf, isContainer, isIterable, itemsOf, survey } from './conversion.ts';
import { type Item, TemplateObject, typeOf, unmarked } from './item.ts';
import { defined, Undefined } from './undefined.ts';

const isWithin = (inner: Item, outer: Item): boolean => itemsOf(inner).every((item) => contains(outer, item));

function sameObjects(left: Item, right: Item): boolean {
  for (const side of [left, right]) if (side instanceof Undefined && !side.lenient) side.raise();
  if (left instanceof Undefined) return right instanceof Undefined;
  if (left instanceof Range && right instanceof Range) return same(left.toData(), right.toData());
  if (isSetLike(left) && isSetLike(right)) return isWithin(left, right) && isWithin(right, left);
  return left === right;
}

/** Python's `==`. */
export function same(first: Item, second: Item): boolean {
  if (typeof first === 'string' && typeof second === 'string') return first === second;
  if (typeof first === 'number' && typeof second === 'number') return first === second;
  const left = unmarked(first);
  const right = unmarked(second);
  if (left instanceof TemplateObject || right instanceof TemplateObject) return sameObjects(left, right);
  if (left === right) return true;
  if (isContainer(left) && isContainer(right)) return equals(dataOf(left), dataOf(right));
  return equals(left as Value, right as Value);
}

/** Negative, zero or positive, or NaN when neither comes first. */
function order(first: Item, second: Item, operator = '<'): number {
  if (typeof first === 'string' && typeof second === 'string') return compareText(first, second);
  const left = unmarked(defined(first));
  const right = unmarked(defined(second));
  if (isSetLike(left) && isSetLike(right)) {
    const [within, around] = [isWithin(left, right), isWithin(right, left)];
    return within || around ? Number(around) - Number(within) : Number.NaN;
  }
  if (family(left) === undefined || family(left) !== family(right)) {
    fail(`'${operator}' not supported between instances of '${typeOf(left)}' and '${typeOf(right)}'`);
  }
  return Array.isArray(left) ? compare(dataOf(left), dataOf(right)) : compare(left as Value, right as Value);
}

/** Only values of one family can be ordered. */
function family(item: Item): string | undefined {
  if (item === null || item instanceof Map || item instanceof TemplateObject) return undefined;
  return typeof item === 'string' || Array.isArray(item) || item instanceof Uint8Array ? typeOf(item) : 'number';
}

/** Where the first equal item is, or -1. */
export function positionOf(item: Item, items: readonly Item[]): number {
  for (let index = 0; index < items.length; index++) if (same(items[index] as Item, item)) return index;
  return -1;
}

function contains(owner: Item, wanted: Item): boolean {
  const container = unmarked(owner);
  const item = unmarked(wanted);
  if (container instanceof Map) return container.has(keyFor(container, item));
  if (typeof container === 'string') {
    return typeof item === 'string'
      ? container.includes(item)
      : fail(`'in <string>' requires string as left operand, not ${typeOf(defined(item))}`);
  }
  if (container instanceof ItemSet) return container.has(item);
  if (container instanceof DictView && container.type === 'dict_keys') return contains(container.dict, item);
  if (container instanceof Uint8Array && item instanceof Uint8Array)
    return Buffer.from(container).includes(Buffer.from(item));
  if (!isIterable(container)) fail(`argument of type '${typeOf(container)}' is not iterable`);
  if (isContainer(item)) survey(container);
  return positionOf(item, itemsOf(container)) >= 0;
}

export function holds(operator: ComparisonOperator, left: Item, right: Item): boolean {
  switch (operator) {
    case '==':
      return same(left, right);
    case '!=':
      return !same(left, right);
    case 'in':
      return contains(right, left);
    case 'not in':
      return !contains(right, left);
    case '<':
      return order(left, right, operator) < 0;
    case '<=':
      return order(left, right, operator) <= 0;
    case '>':
      return order(left, right, operator) > 0;
    case '>=':
      return order(left, right, operator) >= 0;
  }
}

/** A stable sort by one key an item. Reversing keeps equal items in their order, as Python does. */
export function sortedBy(items: readonly Item[], keys: readonly Item[], reverse: boolean): Item[] {
  const direction = reverse ? -1 : 1;
  const plain = keys.map((key) => (Array.isArray(key) ? dataOf(key) : key));
  const positions = items.map((_, index) => index);
  positions.sort((a, b) => {
    const [left, right] = [plain[a] as Item, plain[b] as Item];
    return (
      direction *
      (Array.isArray(left) && Array.isArray(right) ? compare(left as Value, right as Value) : order(left, right))
    );
  });
  return positions.map((index) => items[index] as Item);
}
