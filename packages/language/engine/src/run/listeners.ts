import { oncePer } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { StateGraph } from '../graph/graph.ts';
import type { Reference } from '../graph/references.ts';
import { failed, type StateResult } from './result.ts';

interface Reactions {
  /** The states whose reaction is due, each once. */
  readonly listeners: ReadonlySet<Chunk>;
  /** A result for each reference that matches nothing, under a made-up state, as Salt reports it. */
  readonly faults: readonly (readonly [Chunk, StateResult])[];
}

function faultOf(graph: StateGraph, reference: Reference): [Chunk, StateResult] {
  const { type, target } = reference;
  const chunk: Chunk = {
    module: 'Listen_Error',
    id: `listen_${target}`,
    name: `listen_${type}`,
    fun: 'Listen_Error',
    args: new Map(),
    position: 0,
    warnings: [],
    locate: () => undefined,
  };
  const hint = graph.suggest(reference);
  const result = failed(`Referenced state ${type}: ${target} does not exist`);
  return [chunk, { ...result, name: `listen_${type}:${target}`, warnings: hint ? [hint] : [] }];
}

/** What `listen` asks for at the end of a run. A state that changed something counts even if it then failed. */
export function dueReactions(graph: StateGraph, hasChanged: (chunk: Chunk) => boolean): Reactions {
  const due = new Set<readonly Chunk[]>();
  const anyChanged = oncePer((sources: readonly Chunk[]) => sources.some(hasChanged));
  const unmatched = new Map<string, Reference>();
  const note = (reference: Reference): unknown => unmatched.set(`${reference.type}:${reference.target}`, reference);
  for (const listening of graph.listenings) {
    if ('target' in listening.sources) note(listening.sources);
    else if (!anyChanged(listening.sources)) continue;
    else if ('target' in listening.listeners) note(listening.listeners);
    else due.add(listening.listeners);
  }
  return {
    listeners: new Set([...due].flat()),
    faults: Array.from(unmatched.values(), (reference) => faultOf(graph, reference)),
  };
}
