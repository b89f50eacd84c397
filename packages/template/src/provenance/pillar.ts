import { type Mapping, str, type Value } from '@saltern/data';
import { type Marks, PLACEHOLDER } from './marks.ts';
import { textsIn } from './texts.ts';

/**
 * Marks do not leave a process, so a compiled pillar counts its slots and tokens in order, and lists here those that
 * data spelled. Nearly every pillar has none, and no such key.
 */
const SPELLED_BY_DATA = '__spelled_by_data__';

function keysOfPendingWork(value: Value, marks: Marks, path: readonly Value[] = []): string[] {
  if (typeof value === 'string') return marks.holdsPendingWork(value) ? [path.map(str).join(':')] : [];
  if (!(value instanceof Map || Array.isArray(value))) return [];
  return [...value.entries()].flatMap(([key, item]) => keysOfPendingWork(item, marks, [...path, key]));
}

/** A pillar that was compiled with these marks, as it is stored and sent. */
export function exportPillar(compiled: Mapping, marks: Marks): Mapping {
  compiled.delete(SPELLED_BY_DATA);
  const faults = (marks.areInUse ? keysOfPendingWork(compiled, marks) : []).map(
    (key) =>
      `Pillar key '${key}' holds a sealed value that a filter has changed. Apply the filter first, and then seal.`,
  );
  if (faults.length > 0) compiled.set('_errors', [...[compiled.get('_errors') ?? []].flat(), ...faults]);
  const pillar = marks.plain(compiled);
  const found = textsIn(compiled).flatMap((text) => text.match(PLACEHOLDER) ?? []);
  const byData = found.flatMap((placeholder, index) => (marks.isMarked(placeholder) ? [] : [index]));
  if (byData.length === 0) return pillar;
  // Two keys that differ only in their marks become one, which upsets the count. Then nothing is trusted.
  const count = textsIn(pillar).flatMap((text) => text.match(PLACEHOLDER) ?? []).length;
  return pillar.set(SPELLED_BY_DATA, count === found.length ? byData : Array.from({ length: count }, (_, at) => at));
}

/** An exported pillar as templates and functions see it: with `marks`, its own slots and tokens are marked. */
export function importPillar(exported: Mapping, marks?: Marks): Mapping {
  const byData = new Set([exported.get(SPELLED_BY_DATA) ?? []].flat());
  const pillar = byData.size === 0 ? exported : new Map([...exported].filter(([key]) => key !== SPELLED_BY_DATA));
  let index = 0;
  return marks?.trust(pillar, () => !byData.has(index++)) ?? pillar;
}
