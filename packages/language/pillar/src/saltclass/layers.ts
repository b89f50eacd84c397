import { clone, keyIn, type Mapping, type Value } from '@saltern/values';
import type { Sections } from './sections.ts';

/** One file's part in a node. */
export interface Layer {
  readonly path: string;
  readonly sections: Sections;
}

export const startsAfresh = (list: readonly Value[]): boolean => list[0] === '^';

/** `later` laid over `earlier`, which it may change. The result shares nothing with `later`. */
export function overlay(earlier: Value | undefined, later: Value): Value {
  if (later instanceof Map) {
    const target: Mapping = earlier instanceof Map ? earlier : new Map();
    later.forEach((value, written) => {
      const key = keyIn(target, written);
      target.set(key, overlay(target.get(key), value));
    });
    return target;
  }
  if (!Array.isArray(later)) return later;
  const skipped = startsAfresh(later) ? 1 : 0;
  const target = Array.isArray(earlier) && skipped === 0 ? earlier : [];
  for (let index = skipped; index < later.length; index++) target.push(clone(later[index] as Value));
  return target;
}

/** The layers' pillars merged, with references unexpanded. */
export function mergePillars(layers: readonly Layer[]): Mapping {
  const merged: Mapping = new Map();
  for (const { sections } of layers) overlay(merged, sections.pillars);
  return merged;
}

export function mergeStates(layers: readonly Layer[]): string[] {
  const states = new Set<string>();
  for (const state of layers.flatMap(({ sections }) => sections.states)) {
    if (state.startsWith('~')) states.delete(state.slice(1));
    else states.add(state);
  }
  return [...states];
}
