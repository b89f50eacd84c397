/** All that follows from one event that no reaction caused. */
interface Chain {
  /** By kind of reaction and minion, how often it has set itself off. */
  readonly repeats: Map<string, number>;
  readonly stopped: Set<string>;
}

/** The reactions that led to a job, a run or an event. A kind of reaction is a file with a function that it calls. */
export interface Lineage {
  readonly chain: Chain;
  readonly kinds: ReadonlySet<string>;
}

export const newLineage = (): Lineage => ({ chain: { repeats: new Map(), stopped: new Set() }, kinds: new Set() });

/**
 * Judges a reaction to an event, and gives the lineage of what it starts. Only one that descends from its own kind
 * counts, and that for each minion apart, so that neither a burst nor a job's thousands of returns look like a loop.
 * `loop` is answered once, and `stopped` for the rest of that chain.
 */
export function descend(from: Lineage, kind: string, minion: string, maxRepeats: number): Lineage | 'loop' | 'stopped' {
  const { chain, kinds } = from;
  if (chain.stopped.has(kind)) return 'stopped';
  if (!kinds.has(kind)) return { chain, kinds: new Set([...kinds, kind]) };
  const key = `${minion} ${kind}`;
  const repeats = (chain.repeats.get(key) ?? 0) + 1;
  chain.repeats.set(key, repeats);
  if (repeats <= maxRepeats) return from;
  chain.stopped.add(kind);
  return 'loop';
}
