import { emptyLike, Tuple, tuple } from '@saltern/values';
import { DictView, ItemSet, Stream } from './collections.ts';
import { isContainer, survey } from './conversion.ts';
import { type Dict, type Item, Markup, TemplateObject } from './item.ts';

/** Every text and every string of bytes in an item, keys too. */
export function leavesOf(root: Item): (string | Uint8Array)[] {
  if (isContainer(root)) survey(root);
  const found: (string | Uint8Array)[] = [];
  const visit = (item: Item): void => {
    if (typeof item === 'string' || item instanceof Uint8Array) found.push(item);
    else if (item instanceof TemplateObject) visit(item.contents?.() ?? null);
    else if (Array.isArray(item)) item.forEach(visit);
    else if (item instanceof Map) {
      for (const [key, child] of item) {
        visit(key);
        visit(child);
      }
    }
  };
  visit(root);
  return found;
}

export const textsOf = (item: Item): string[] => leavesOf(item).filter((leaf) => typeof leaf === 'string');

/** A copy with each text changed, and with what `keySuffix` gives for a dict after each of its keys. */
export function mapLeaves(root: Item, change: (text: string) => string, keySuffix?: (dict: Dict) => string): Item {
  const copy = (item: Item): Item => {
    if (typeof item === 'string') return change(item);
    if (item instanceof Markup) return new Markup(change(item.value));
    if (item instanceof Stream) return new Stream(item.contents().map(copy));
    if (item instanceof DictView) return new DictView(item.type, copy(item.dict) as Dict);
    if (item instanceof ItemSet) return new ItemSet(item.iterate().map(copy));
    if (item instanceof TemplateObject) return typeof item.contents?.() === 'string' ? change(item.text()) : item;
    if (Array.isArray(item)) return item instanceof Tuple ? tuple(Array.from(item, copy)) : item.map(copy);
    if (!(item instanceof Map)) return item;
    const [dict, suffix] = [emptyLike(item as Map<unknown, unknown>) as Dict, keySuffix?.(item) ?? ''];
    for (const [key, child] of item) dict.set(typeof key === 'string' ? change(key) + suffix : copy(key), copy(child));
    return dict;
  };
  return copy(root);
}
