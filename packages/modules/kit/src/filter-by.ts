import { arg } from '@saltern/arguments';
import { matchesGlob } from '@saltern/text';
import { clone, isMapping, isTruthy, type Mapping, mergeInto, str, UserError, type Value } from '@saltern/values';

export const filterArgs = {
  merge: arg.of('mapping').default(null).describe('A mapping to merge over the entry, usually from pillar.'),
  default: arg.of('text').default('default').describe('The key of the entry to take when none fits.'),
  base: arg.of('text').default(null).describe('The key of an entry to merge the picked one over.'),
};

/** The entry of the first key that, as a glob, fits the value, or the earliest item of a list that any key fits. */
function entryFor(table: Mapping, value: Value): Value {
  for (const item of Array.isArray(value) ? value : [value]) {
    const entry = [...table].find(([pattern]) => matchesGlob(str(pattern), str(item)))?.[1] ?? null;
    if (entry !== null) return entry;
  }
  return null;
}

function overBase(base: Value, entry: Value): Value {
  if (entry === null) return base;
  if (!isMapping(base)) return entry;
  if (!isMapping(entry)) throw new UserError('filter_by default and look-up values must both be dictionaries.');
  return mergeInto(clone(base), entry);
}

/** In place, as in Salt: a formula may read the table afterwards and find the merge there. */
export function mergedOver(entry: Value, merge: Value, mergeLists = false): Value {
  if (!isTruthy(merge)) return entry;
  if (!isMapping(merge)) throw new UserError('filter_by merge argument must be a dictionary.');
  if (entry === null) return merge;
  if (!isMapping(entry)) throw new UserError('filter_by can merge only into an entry that is a dictionary.');
  return mergeInto(entry, clone(merge), { mergeLists });
}

type Filter = { readonly lookup_dict: Mapping } & Record<keyof typeof filterArgs, Value>;

/** The entry of a table that fits a grain's or a pillar key's value. */
export function filterBy({ lookup_dict: table, merge, default: fallback, base }: Filter, value?: Value): Value {
  const entry = (value === undefined ? null : entryFor(table, value)) ?? table.get(fallback) ?? null;
  return mergedOver(isTruthy(base) && table.has(base) ? overBase(table.get(base) as Value, entry) : entry, merge);
}
