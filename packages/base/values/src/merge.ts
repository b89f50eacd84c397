import { equals, keyIn } from './compare.ts';
import { clone, isList, type Mapping, type Value } from './value.ts';

export const MERGE_STRATEGIES = ['smart', 'recurse', 'aggregate', 'overwrite', 'list', 'none'] as const;
type MergeStrategy = (typeof MERGE_STRATEGIES)[number];

export interface MergeOptions {
  /**
   * `recurse`, which `smart` and `none` stand for, merges mappings at every depth. `overwrite` and `aggregate`
   * replace whole top-level values. `list` keeps the base's keys only, and pairs the values of those in both.
   */
  readonly strategy?: MergeStrategy;
  /** Two lists are joined, without the later one's items that the earlier has. Else the later replaces it. */
  readonly mergeLists?: boolean;
}

/** A new list: the earlier items, then those of the later list that are not among them. */
export function joinLists(earlier: readonly Value[], later: readonly Value[]): Value[] {
  const texts = new Set(earlier.filter((item) => typeof item === 'string'));
  const others = earlier.filter((item) => typeof item !== 'string');
  const isKnown = (item: Value): boolean =>
    typeof item === 'string' ? texts.has(item) : others.some((other) => equals(other, item));
  return [...earlier, ...later.filter((item) => !isKnown(item))];
}

/**
 * Merges `over` into `target` at every depth, and returns `target`. What is taken from `over` is shared with it,
 * as in Salt, whose templates rely on that; pass a clone where a later change must not reach `over`.
 */
export function mergeInto(target: Mapping, over: Mapping, options: Pick<MergeOptions, 'mergeLists'> = {}): Mapping {
  for (const [written, later] of over) {
    const key = keyIn(target, written);
    const earlier = target.get(key);
    if (earlier instanceof Map && later instanceof Map) mergeInto(earlier, later, options);
    else if (options.mergeLists && isList(earlier) && isList(later)) target.set(key, joinLists(earlier, later));
    else target.set(key, later);
  }
  return target;
}

/** `merge` in place, for a caller that owns both mappings and folds many of them into one. */
export function absorb(target: Mapping, over: Mapping, { strategy, mergeLists }: MergeOptions = {}): Mapping {
  if (strategy === 'overwrite' || strategy === 'aggregate') {
    for (const [key, value] of over) target.set(keyIn(target, key), value);
  } else if (strategy === 'list') {
    for (const [key, earlier] of target) {
      const later = over.get(keyIn(over, key));
      if (later !== undefined) target.set(key, [earlier, later]);
    }
  } else mergeInto(target, over, { mergeLists: mergeLists && strategy !== 'none' });
  return target;
}

/** A new mapping in which `over` wins. It shares nothing with either argument. */
export function merge(base: Mapping, over: Mapping, options: MergeOptions = {}): Mapping {
  return absorb(clone(base), clone(over), options);
}
