import { borrowSecret, type ReadContext } from '@saltern/kit';
import type { Mapping, Value } from '@saltern/values';

export interface Accumulator {
  /** Each by its printed form, so that none is there twice. */
  readonly items: Map<string, Value>;
  /** The ids of the states that wait for it. */
  readonly consumers: Set<string>;
  holdsSecret?: boolean;
}

const createAccumulators = (): Map<string, Map<string, Accumulator>> => new Map();

/** What `file.accumulated` has gathered for a file during this job, by the accumulators' names. */
export function accumulatorsOf(context: ReadContext, path: string): Map<string, Accumulator> {
  const byPath = context.shared(createAccumulators);
  const accumulators = byPath.get(path) ?? new Map<string, Accumulator>();
  byPath.set(path, accumulators);
  return accumulators;
}

/** For the state that writes them, and so handles the secrets among them. */
export function takeItems(context: ReadContext, { items, holdsSecret }: Accumulator): Value[] {
  if (holdsSecret) borrowSecret(context);
  return [...items.values()];
}

/** The `accumulator` variable of a file's template, which is undefined while nothing has been gathered. */
export function accumulatorVariable(context: ReadContext, path: string): Mapping | undefined {
  const accumulators = accumulatorsOf(context, path);
  if (accumulators.size === 0) return undefined;
  return new Map(Array.from(accumulators, ([name, accumulator]) => [name, takeItems(context, accumulator)]));
}
