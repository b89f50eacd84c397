import { emptyLike, Tuple, tuple, type Value } from '@saltern/values';

/** The value with each text changed, keys too. Only the lists and mappings in which something changes are copied. */
export function mapTexts<T extends Value>(value: T, change: (text: string) => string): T;
export function mapTexts(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) {
    const items = Array.from(value, (item) => mapTexts(item, change));
    if (items.every((item, index) => item === value[index])) return value;
    return value instanceof Tuple ? tuple(items) : items;
  }
  if (!(value instanceof Map)) return value;
  const copy = emptyLike(value);
  let differs = false;
  for (const [key, item] of value) {
    const [newKey, newItem] = [mapTexts(key, change), mapTexts(item, change)];
    differs ||= newKey !== key || newItem !== item;
    copy.set(newKey, newItem);
  }
  return differs ? copy : value;
}

/** Every text in a value, keys too, in the order in which `mapTexts` meets them. */
export function textsIn(value: Value, found: string[] = []): string[] {
  if (typeof value === 'string') found.push(value);
  else if (Array.isArray(value)) for (const item of value) textsIn(item, found);
  else if (value instanceof Map) for (const [key, item] of value) textsIn(item, textsIn(key, found));
  return found;
}

/** Whether any text in a value, or any key, passes the test. */
export function someText(value: Value, test: (text: string) => boolean): boolean {
  if (typeof value === 'string') return test(value);
  if (Array.isArray(value)) return value.some((item) => someText(item, test));
  if (!(value instanceof Map)) return false;
  for (const [key, item] of value) if (someText(key, test) || someText(item, test)) return true;
  return false;
}
