import { arg } from '@saltern/arguments';
import { KEY_SECTIONS, KEY_STATUSES, type KeyEntry, type KeyStatus } from '@saltern/client';
import { compileGlob } from '@saltern/text';
import type { Mapping, Value } from '@saltern/values';

export const patterns = arg.list(arg.text).describe('Globs for the ids, as a list or separated by commas.');

/** As `salt-key` reads its patterns. */
export function nameTest(match: readonly string[]): (name: string) => boolean {
  const globs = match.flatMap((list) => list.split(','));
  const tests = globs.map(compileGlob);
  return (name) => globs.includes(name) || tests.some((fits) => fits(name));
}

export function keysMatching(keys: readonly KeyEntry[], match: readonly string[]): KeyEntry[] {
  const fits = nameTest(match);
  return keys.filter(({ minion }) => fits(minion));
}

/** Ids by section, each with a detail if there is one. Of the empty sections, only those in `always` appear. */
export function sectionsOf(
  keys: readonly KeyEntry[],
  { always = [], detail }: { always?: readonly KeyStatus[]; detail?: (key: KeyEntry) => string } = {},
): Mapping {
  const sections: Mapping = new Map();
  for (const status of KEY_STATUSES) {
    const own = keys.filter((key) => key.status === status);
    const shown: Value = detail ? new Map(own.map((key) => [key.minion, detail(key)])) : own.map((key) => key.minion);
    if (own.length > 0 || always.includes(status)) sections.set(KEY_SECTIONS[status], shown);
  }
  return sections;
}
