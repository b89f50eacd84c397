import { emptyLike, isCollection, type Mapping, str, UserError, type Value, WholeFloat } from '@saltern/values';
import nunjucks from 'nunjucks';

/** By which the library knows a call's keyword arguments. */
const KEYWORDS_MARK = '__keywords';

const originals = new WeakMap<object, Mapping>();

/**
 * A value as a template sees it: a copy in plain objects, made as it is read, since a pillar is large and most of it is
 * not wanted. `onText` is shown each text and key that the template may have seen.
 */
export function viewOf(value: Value, onText: (text: string) => void): unknown {
  if (typeof value === 'string') onText(value);
  if (value instanceof WholeFloat) return value.value;
  if (Array.isArray(value)) return Array.from(value, (item) => viewOf(item, onText));
  if (!(value instanceof Map)) return value;
  if (value.has(KEYWORDS_MARK)) throw new UserError(`a mapping cannot have the key '${KEYWORDS_MARK}'`);
  const view = Object.create(null);
  for (const [key, item] of value) {
    let copy: unknown;
    onText(str(key));
    const get = (): unknown => {
      copy ??= viewOf(item, onText);
      return copy;
    };
    Object.defineProperty(view, str(key), { get, enumerable: true, configurable: true });
  }
  originals.set(view, value);
  return view;
}

/** The way back. A mapping that came from data gets back the order and types of its keys, and its whole floats. */
export function dataOf(item: unknown): Value {
  if (item instanceof nunjucks.runtime.SafeString) return String(item);
  if (item === undefined || typeof item === 'function') throw new UserError('the value is undefined, or a function');
  if (typeof item !== 'object' || item === null || item instanceof Uint8Array) return item as Value;
  if (Array.isArray(item)) return item.map(dataOf);
  const original = originals.get(item);
  if (!original) return new Map(Object.entries(item).map(([key, each]) => [key, dataOf(each)]));
  const copy = emptyLike(original);
  for (const [key, each] of original) {
    const seen = Reflect.get(item, str(key));
    copy.set(key, isCollection(each) ? dataOf(seen) : each);
  }
  return copy;
}

export function argumentsOf(given: readonly unknown[]): { args: Value[]; kwargs: Mapping } {
  const args = given.map(dataOf);
  const last = args.at(-1);
  return last instanceof Map && last.delete(KEYWORDS_MARK)
    ? { args: args.slice(0, -1), kwargs: last }
    : { args, kwargs: new Map() };
}
