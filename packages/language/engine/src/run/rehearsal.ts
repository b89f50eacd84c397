import type { Chunk } from '../chunks/chunk.ts';
import type { StateGraph } from '../graph/graph.ts';
import { passed } from './result.ts';
import { Scheduler } from './scheduler.ts';

interface Rehearsal {
  /** In the order in which a run would start them. */
  readonly turns: readonly Chunk[];
  /** A message with its place for each ring of states that wait for each other. */
  readonly cycles: readonly string[];
}

/** Schedules the states as a run would, and calls none. */
export async function rehearse(graph: StateGraph): Promise<Rehearsal> {
  const [turns, cycles]: [Chunk[], string[]] = [[], []];
  const result = passed('');
  await new Scheduler(graph, {
    halted: false,
    preview: async () => result,
    async start(chunk, verdict) {
      turns.push(chunk);
      if ('instead' in verdict && graph.missingOf(chunk).length === 0) cycles.push(...(verdict.instead.warnings ?? []));
      return { result };
    },
  }).run(graph.states.map(({ chunk }) => chunk));
  return { turns, cycles };
}
