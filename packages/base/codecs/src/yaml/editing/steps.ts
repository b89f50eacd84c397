// Which entries of a written list or mapping stay, which go, and where new ones belong.
import { isCollection, isMapping, keyIn, type Mapping, repr, type Value } from '@saltern/values';

/** Stricter than Python's `==`, to which `1`, `1.0` and `True` are the same. The order of keys does not count. */
export function isSame(left: Value | undefined, right: Value | undefined): boolean {
  if (left === right) return true;
  if (left === undefined || right === undefined) return false;
  if (isMapping(left))
    return (
      isMapping(right) &&
      left.size === right.size &&
      [...left].every(([key, item]) => isSame(item, right.get(keyIn(right, key))))
    );
  if (!Array.isArray(left)) return !isCollection(right) && repr(left) === repr(right);
  return Array.isArray(right) && left.length === right.length && left.every((item, at) => isSame(item, right[at]));
}

/** Each but `add` is about the next entry as written. An added entry is a list or a mapping of that one alone. */
export type Step =
  | { readonly do: 'leave' | 'remove' }
  | { readonly do: 'change'; readonly from: Value; readonly to: Value }
  | { readonly do: 'add'; readonly entry: Value };

/** Finds the items that stay without comparing each with each, so that they keep their comments. */
export function listSteps(before: readonly Value[], after: readonly Value[]): Step[] {
  const [olds, news] = [before.map((item) => repr(item)), after.map((item) => repr(item))];
  const lastPlaces = (items: string[]) => new Map(items.map((item, at) => [item as string | undefined, at]));
  const [lastOld, lastNew] = [lastPlaces(olds), lastPlaces(news)];
  const steps: Step[] = [];
  for (let [old, next] = [0, 0]; old < olds.length || next < news.length; ) {
    const oldComesLater = old === olds.length || (lastNew.get(olds[old]) ?? -1) > next;
    const newComesLater = next === news.length || (lastOld.get(news[next]) ?? -1) > old;
    const isReplaced = olds.length - old === news.length - next && olds[old + 1] === news[next + 1];
    if (olds[old] === news[next] || isReplaced || !(oldComesLater || newComesLater))
      steps.push({ do: 'change', from: before[old++] as Value, to: after[next++] as Value });
    else if (oldComesLater && (!newComesLater || olds.length - old < news.length - next))
      steps.push({ do: 'add', entry: [after[next++] as Value] });
    else {
      steps.push({ do: 'remove' });
      old++;
    }
  }
  return steps;
}

/** `keys` are those written, with `undefined` for `<<`. Of two equal ones, which Salt refuses, the last stays. */
export function mappingSteps(keys: readonly (Value | undefined)[], before: Mapping, after: Mapping): Step[] {
  const places = new Map(keys.flatMap((key, at) => (key === undefined ? [] : [[key, at] as const])));
  const at = (mapping: Mapping, key: Value) => mapping.get(keyIn(mapping, key));
  // A key that `<<` brings can be removed only by writing out the others.
  const unmerges = [...before.keys()].some((key) => at(places, key) === undefined && at(after, key) === undefined);
  const written = keys.map((key, place): Step => {
    if (key === undefined) return { do: unmerges ? 'remove' : 'leave' };
    const [from = null, to] = [at(before, key), at(after, key)];
    if (to === undefined) return { do: 'remove' };
    return places.get(key) === place ? { do: 'change', from, to } : { do: 'remove' };
  });
  const added = [...after].filter(
    ([key, value]) => at(places, key) === undefined && (unmerges || !isSame(at(before, key), value)),
  );
  return [...written, ...added.map((entry): Step => ({ do: 'add', entry: new Map([entry]) }))];
}
