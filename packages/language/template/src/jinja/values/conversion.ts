import { isInteger, repr, Tuple, tuple, type Value } from '@saltern/values';
import { fail } from '../faults.ts';
import { checkItemCount, checkTextLength, LIMITS } from '../limits.ts';
import { characters, type Dict, type Item, Markup, TemplateObject, typeOf, unmarked } from './item.ts';
import { defined, Undefined } from './undefined.ts';

export const isContainer = (item: Item): item is Item[] | Dict => Array.isArray(item) || item instanceof Map;

/**
 * Refuses what would be too large once written out, as a list of shared lists can be, and tells whether any
 * template object is inside. Whatever walks a value to its depths calls this first.
 */
export function survey(root: Item): boolean {
  let count = 0;
  let length = 0;
  let holdsObjects = false;
  const visit = (item: Item, depth: number): void => {
    if (typeof item === 'string' || item instanceof Uint8Array) length += item.length;
    else if (typeof item === 'bigint') length += item.toString(16).length;
    checkTextLength(length);
    if (typeof item !== 'object' || item === null) return;
    if (item instanceof TemplateObject) {
      holdsObjects = true;
      visit(item.contents?.() ?? null, depth);
    }
    if (!isContainer(item)) return;
    if (depth > LIMITS.dataDepth) fail(`a value is nested deeper than the limit of ${LIMITS.dataDepth} levels`);
    count += item instanceof Map ? item.size : item.length;
    checkItemCount(count, LIMITS.itemsWithin);
    if (item instanceof Map) {
      for (const key of item.keys()) visit(key, depth + 1);
      for (const child of item.values()) visit(child, depth + 1);
    } else for (let index = 0; index < item.length; index++) visit(item[index] as Item, depth + 1);
  };
  visit(root, 1);
  return holdsObjects;
}

/** Python's `repr`. */
export function reprOf(item: Item): string {
  if (isContainer(item)) survey(item);
  return repr(item as Value);
}

/** Python's `str`. */
export function textOf(item: Item): string {
  if (typeof item === 'string') return item;
  if (Number.isSafeInteger(item)) return String(item);
  return item instanceof TemplateObject ? item.text() : reprOf(item);
}

/** The `Value` for an item. Lists and dicts keep their identity unless they hold a template object. */
export const dataOf = (item: Item): Value => converted(item, dataOf);

/** The same, with None for whatever is undefined. */
export const dataOrNone = (item: Item): Value => (item instanceof Undefined ? null : converted(item, dataOrNone));

let plain = new WeakSet<Item[] | Dict>();

/** For a mapping that makes its entries when they are asked for, and so had better not be walked. */
export const notePlain = (dict: Dict): void => void plain.add(dict);

/** Called whenever a template object is put into a list or a dict, which any other may hold. */
export function forgetPlain(): void {
  plain = new WeakSet();
}

/**
 * Whether it holds no template object. The yes is remembered while the value grows, and says nothing of its size, so
 * this is for work that touches only a part of the value.
 */
export function isPlain(item: Item): item is Item & Value {
  if (!isContainer(item)) return !(item instanceof TemplateObject);
  if (plain.has(item)) return true;
  if (survey(item)) return false;
  if (sizeOf(item) > 0) plain.add(item);
  return true;
}

function converted(item: Item, convert: (item: Item) => Value): Value {
  if (item instanceof TemplateObject) return convert(item.toData());
  if (!isContainer(item) || !survey(item)) return item as Value;
  if (item instanceof Map) return new Map(Array.from(item, ([key, child]) => [convert(key), convert(child)]));
  return item instanceof Tuple ? tuple(item.map(convert)) : item.map(convert);
}

export const isIterable = (item: Item): boolean =>
  typeof item === 'string' ||
  isContainer(item) ||
  item instanceof Uint8Array ||
  (item instanceof TemplateObject && item.iterate !== undefined);

/** What a loop would go over. A list is given as it is, not copied. */
export function itemsOf(item: Item): readonly Item[] {
  if (Array.isArray(item)) return item;
  if (item instanceof Map) return [...item.keys()];
  if (typeof item === 'string' || item instanceof Uint8Array) {
    checkItemCount(item.length);
    return [...item];
  }
  return item instanceof TemplateObject && item.iterate
    ? item.iterate()
    : fail(`'${typeOf(item)}' object is not iterable`);
}

export function sizeOf(item: Item): number {
  if (typeof item === 'string') return characters(item).length;
  if (Array.isArray(item) || item instanceof Uint8Array) return item.length;
  if (item instanceof Map) return item.size;
  return item instanceof TemplateObject && item.size
    ? item.size()
    : fail(`object of type '${typeOf(item)}' has no len()`);
}

export const isIndex = (item: Item): item is number | bigint | boolean => isInteger(item) || typeof item === 'boolean';

/** An argument that must be an integer. */
export const indexOf = (item: Item): number =>
  isIndex(item) ? Number(item) : fail(`'${typeOf(defined(item))}' object cannot be interpreted as an integer`);

/** An argument that must be text. */
export function stringOf(item: Item): string {
  const text = unmarked(item);
  return typeof text === 'string' ? text : fail(`must be str, not ${typeOf(defined(item))}`);
}

export function repeatText(text: string, times: number): string {
  if (times <= 0 || text === '') return '';
  checkTextLength(text.length * times);
  return text.repeat(times);
}

export function joinText(parts: readonly string[], separator: string): string {
  let length = 0;
  for (const part of parts) length += part.length + separator.length;
  checkTextLength(length - separator.length);
  return parts.join(separator);
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' };

export const escapeHtml = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => ENTITIES[character] as string);

export const escaped = (item: Item): string => (item instanceof Markup ? item.value : escapeHtml(textOf(item)));
