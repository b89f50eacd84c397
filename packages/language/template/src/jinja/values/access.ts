import { isArithmetic, Tuple, tuple } from '@saltern/values';
import { after, type Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import { Group, keyFor, Range } from './collections.ts';
import { DICT_METHODS, LIST_METHODS, TUPLE_METHODS } from './container-methods.ts';
import { isContainer, isIndex } from './conversion.ts';
import { characters, type Item, TemplateObject, typeOf, unmarked } from './item.ts';
import { numberMember } from './number-members.ts';
import { methodOf } from './signature.ts';
import { BYTES_METHODS, STRING_METHODS } from './string-methods.ts';
import { defined, missingMember } from './undefined.ts';

/** Python's `getattr`: methods, and never the keys of a dict. */
function memberOf(owner: Item, name: string): Eventually<Item | undefined> {
  if (owner instanceof Map) return methodOf(DICT_METHODS, owner, name);
  if (typeof owner === 'string') return methodOf(STRING_METHODS, owner, name);
  if (owner instanceof TemplateObject && !(owner instanceof Range)) return owner.attribute(name);
  if (owner instanceof Group && (name === 'grouper' || name === 'list')) return owner[name === 'grouper' ? 0 : 1];
  if (Array.isArray(owner)) return methodOf(owner instanceof Tuple ? TUPLE_METHODS : LIST_METHODS, owner, name);
  if (owner instanceof Range && Object.hasOwn(TUPLE_METHODS, name)) return memberOf(owner.toData(), name);
  if (owner instanceof Uint8Array) return methodOf(BYTES_METHODS, owner, name);
  if (isArithmetic(owner)) return numberMember(owner, name);
  return owner?.attribute(name);
}

function namesIn(owner: Item): Iterable<Item> {
  if (owner instanceof Map) return [...owner.keys(), ...Object.keys(DICT_METHODS)];
  if (typeof owner === 'string') return Object.keys(STRING_METHODS);
  return Array.isArray(owner) ? Object.keys(LIST_METHODS) : [];
}

const orMissing = (
  found: Eventually<Item | undefined>,
  owner: Item,
  name: string,
  lenient: boolean,
): Eventually<Item> =>
  after(found, (item) => (item === undefined ? missingMember(lenient, owner, name, () => namesIn(owner)) : item));

export function ownAttributeOf(original: Item, name: string, lenient: boolean): Eventually<Item> {
  const owner = unmarked(defined(original));
  const found = memberOf(owner, name);
  return found === undefined || found instanceof Promise ? orMissing(found, owner, name, lenient) : found;
}

export const isDictMethod = (name: string): boolean => Object.hasOwn(DICT_METHODS, name);

function elementOf(owner: Item, key: Item): Item | undefined {
  if (owner instanceof Map) {
    if (typeof key === 'string') return owner.get(key);
    return isContainer(key) && !(key instanceof Tuple) ? undefined : owner.get(keyFor(owner, key));
  }
  if (!isIndex(key)) return undefined;
  if (Array.isArray(owner) || owner instanceof Uint8Array) return owner.at(Number(key));
  if (typeof owner === 'string') return characters(owner).at(Number(key));
  return owner instanceof Range ? owner.at(Number(key)) : undefined;
}

/** `owner[key]`: a key comes before a method. */
export function itemOf(original: Item, originalKey: Item, lenient: boolean): Eventually<Item> {
  const owner = unmarked(defined(original));
  const key = unmarked(originalKey);
  const found = elementOf(owner, key);
  if (found !== undefined) return found;
  return typeof key === 'string' ? ownAttributeOf(owner, key, lenient) : missingMember(lenient, owner, key);
}

function sliceBounds(length: number, bounds: readonly Item[]): Range {
  const [start, stop, step = 1] = bounds.map((bound) => {
    if (bound === null) return undefined;
    return isIndex(defined(bound))
      ? Number(bound)
      : fail('slice indices must be integers or None or have an __index__ method');
  });
  if (step === 0) fail('slice step cannot be zero');
  const [low, high] = step > 0 ? [0, length] : [-1, length - 1];
  const clamped = (index: number): number => Math.min(high, Math.max(low, index < 0 ? index + length : index));
  const [first, last] = step > 0 ? [low, high] : [high, low];
  return new Range(start === undefined ? first : clamped(start), stop === undefined ? last : clamped(stop), step);
}

/** `owner[start:stop:step]`. */
export function sliceOf(original: Item, bounds: readonly Item[]): Item {
  const owner = unmarked(defined(original));
  if (owner instanceof Range) {
    const { start, stop, step } = sliceBounds(owner.size(), bounds);
    return new Range(owner.start + start * owner.step, owner.start + stop * owner.step, owner.step * step);
  }
  if (typeof owner !== 'string' && !Array.isArray(owner) && !(owner instanceof Uint8Array)) {
    return fail(owner instanceof Map ? "unhashable type: 'slice'" : `'${typeOf(owner)}' object is not subscriptable`);
  }
  const all = typeof owner === 'string' ? characters(owner) : owner;
  const range = sliceBounds(all.length, bounds);
  if (typeof all === 'string' && range.step === 1) return all.slice(range.start, range.stop);
  const items = range.iterate().map((index) => all[index] as Item);
  if (typeof owner === 'string') return items.join('');
  if (owner instanceof Uint8Array) return Buffer.from(items as number[]);
  return owner instanceof Tuple ? tuple(items) : items;
}
