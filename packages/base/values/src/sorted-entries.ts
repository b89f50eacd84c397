import { compare } from './compare.ts';
import { unlessUserError } from './errors.ts';
import type { Mapping, Value } from './value.ts';

/** Entries by key. Keys that have no order among them, such as text and numbers, stay as they are. */
export function sortedEntries(mapping: Mapping): [Value, Value][] {
  return unlessUserError(() => [...mapping].sort((left, right) => compare(left[0], right[0]))) ?? [...mapping];
}
