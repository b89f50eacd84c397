import type { Mapping, Value } from '@saltern/values';
import { type Chunk, type OrderedChunk, showChunk } from '../chunks/chunk.ts';
import type { RequisiteKind } from '../high/keywords.ts';
import type { Reference } from './references.ts';

/** One item of a requisite, with the states that it matches. */
export interface Requisite {
  readonly kind: RequisiteKind;
  /** Shared by all requisites that are written alike, so that what is learnt of the list is learnt once. */
  readonly targets: readonly Chunk[];
  /** Set when it was written on the other state, with `_in`. */
  readonly isReversed?: boolean;
}

export interface MissingRequisite {
  readonly kind: RequisiteKind;
  readonly reference: Reference;
}

export interface Listening {
  /** The states that react, or the reference to them that matched nothing. */
  readonly listeners: readonly Chunk[] | Reference;
  readonly sources: readonly Chunk[] | Reference;
}

/** The states of a run, and what ties them together. */
export interface StateGraph {
  /** In the order in which they run, unless a requisite pulls one forward. */
  readonly states: readonly OrderedChunk[];
  readonly listenings: readonly Listening[];
  /** In the order in which their targets are brought to run. */
  requisitesOf(chunk: Chunk): readonly Requisite[];
  missingOf(chunk: Chunk): readonly MissingRequisite[];
  suggest(reference: Reference): string | undefined;
}

const REQUIRING: ReadonlySet<RequisiteKind> = new Set(['require', 'require_any', 'watch', 'watch_any']);

/** The states that a state requires or watches. */
export function requiredBy(graph: StateGraph, chunk: Chunk): Chunk[] {
  return [...new Set(graph.requisitesOf(chunk).flatMap(({ kind, targets }) => (REQUIRING.has(kind) ? targets : [])))];
}

/** For each state, those that require or watch it. */
export function indexDependents(graph: StateGraph): Map<Chunk, Chunk[]> {
  const dependents = new Map<Chunk, Chunk[]>(graph.states.map(({ chunk }) => [chunk, []]));
  for (const { chunk } of graph.states) {
    for (const target of requiredBy(graph, chunk)) dependents.get(target)?.push(chunk);
  }
  return dependents;
}

/** The chunks as `state.show_lowstate` prints them, each `_in` requisite added to the list of the state it names. */
export function showGraph(graph: StateGraph): Mapping[] {
  return graph.states.map((state) => {
    const shown = showChunk(state);
    const added = new Map<RequisiteKind, Map<string, Value>>();
    for (const { kind, targets, isReversed } of graph.requisitesOf(state.chunk)) {
      if (!isReversed && kind !== 'prerequired') continue;
      const references = added.get(kind) ?? new Map<string, Value>();
      added.set(kind, references);
      for (const { module, id } of targets) references.set(`${module} ${id}`, new Map([[module, id]]));
    }
    for (const [kind, references] of added) shown.set(kind, [shown.get(kind) ?? [], [...references.values()]].flat());
    return shown;
  });
}
