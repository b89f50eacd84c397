import { durationOf, hasChanges, type StateResult } from '@saltern/jobs';
import { append, float } from '@saltern/values';

function joined(group: readonly StateResult[]): StateResult {
  const first = group[0] as StateResult;
  if (group.length === 1) return first;
  const label = `${first.id} (${group.length})`;
  const changed = new Map(group.filter(hasChanges).map((state) => [state.name, state.changes]));
  return {
    ...first,
    id: label,
    name: label,
    changes: changed.size > 0 ? new Map([['compressed changes', changed]]) : null,
    warnings: group.flatMap((state) => state.warnings),
    duration: float(Number(group.reduce((sum, state) => sum + durationOf(state), 0).toFixed(3))),
  };
}

/** Joins the states that `names` made of one ID, as far as they ended alike. */
export function compressIds(states: readonly StateResult[]): StateResult[] {
  const groups = new Map<string, StateResult[]>();
  for (const state of states) {
    const key = JSON.stringify([state.sls, state.id, state.fun, state.result]);
    append(groups, key, state);
  }
  return [...groups.values()].map(joined);
}
