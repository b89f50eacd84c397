import { FROM_DATA, type Mapping, mapping, str, type Value } from '@saltern/values';
import { type Marks, PLACEHOLDER } from './marks.ts';
import { foreignSigns } from './masks.ts';
import type { Provenance } from './provenance.ts';
import { textsIn } from './texts.ts';

// Marks and masks do not leave a process, so a compiled pillar carries what they said under `FROM_DATA`.

/** Blanks, and the signs of addresses and versions, are in many texts and add to no document. */
const RISKY_SIGN = /[^ :@+=-]/;

const placeholdersIn = (value: Value): string[] => textsIn(value).flatMap((text) => text.match(PLACEHOLDER) ?? []);
const positions = <T>(items: readonly T[], picks: (item: T) => boolean): number[] =>
  items.flatMap((item, index) => (picks(item) ? [index] : []));

function keysOfPendingWork(value: Value, marks: Marks, path: readonly Value[] = []): string[] {
  if (typeof value === 'string') return marks.holdsPendingWork(value) ? [path.map(str).join(':')] : [];
  if (!(value instanceof Map || Array.isArray(value))) return [];
  return [...value.entries()].flatMap(([key, item]) => keysOfPendingWork(item, marks, [...path, key]));
}

/** A compiled pillar as it is stored and sent. `ownWords` are the minion's grains and the caller's `pillar=`. */
export function exportPillar(compiled: Mapping, { marks, masks }: Provenance, ownWords: Value): Mapping {
  compiled.delete(FROM_DATA);
  const faults = (marks.areInUse ? keysOfPendingWork(compiled, marks) : []).map(
    (key) =>
      `Pillar key '${key}' holds a sealed value that a filter has changed. Apply the filter first, and then seal.`,
  );
  if (faults.length > 0) compiled.set('_errors', [...[compiled.get('_errors') ?? []].flat(), ...faults]);

  let known: Set<string> | undefined;
  const isRisky = (text: string): boolean => {
    if (masks.originOf(text) !== 'foreign' || marks.holdsSlot(text)) return false;
    known ??= new Set(textsIn(ownWords));
    return !known.has(text) && (RISKY_SIGN.test(foreignSigns(masks.maskedOf(text))) || /[:-] /.test(text));
  };
  const pillar = marks.plain(compiled);
  const all = textsIn(compiled);
  const texts = positions(all, isRisky);
  const placeholders = positions(placeholdersIn(all), (found) => !marks.isMarked(found));
  if (texts.length + placeholders.length === 0) return pillar;
  // Two keys that differ only in their marks have become one.
  if (textsIn(pillar).length !== all.length) return mapping({ _errors: ['A pillar key is given twice'] });
  return pillar.set(FROM_DATA, mapping({ placeholders, texts }));
}

/** An exported pillar as templates and functions see it. For a state run, its own slots and tokens are marked. */
export function importPillar(exported: Mapping, provenance?: Provenance): Mapping {
  const fromData = exported.get(FROM_DATA);
  const pillar = fromData === undefined ? exported : new Map([...exported].filter(([key]) => key !== FROM_DATA));
  if (!provenance) return pillar;
  const listed = (name: string): Value[] => (fromData instanceof Map ? [fromData.get(name) ?? []].flat() : []);
  const placeholders = new Set(listed('placeholders'));
  let position = 0;
  const marked = provenance.marks.trust(pillar, () => !placeholders.has(position++));
  const all = fromData === undefined ? [] : textsIn(marked);
  for (const index of listed('texts')) provenance.masks.add(all[Number(index)] ?? null, 'foreign');
  return marked;
}
