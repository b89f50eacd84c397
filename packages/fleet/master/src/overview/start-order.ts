import type { Target } from '../rollout/machine.ts';

const WITHOUT_A_TURN: readonly Target['condition'][] = ['waiting', 'parked', 'skipped'];

/** The places of those that have started, as they did, and then of the others, whose groups take turns. */
export function startOrderOf(targets: readonly Target[]): number[] | undefined {
  const counts = new Map<string, number>();
  const ranked = targets.map(({ condition, group, turn = 0 }, place) => {
    const round = counts.get(group) ?? 0;
    counts.set(group, round + 1);
    return { place, round, turn: WITHOUT_A_TURN.includes(condition) ? Number.MAX_SAFE_INTEGER : turn };
  });
  const order = ranked.sort((a, b) => a.turn - b.turn || a.round - b.round).map(({ place }) => place);
  return order.every((place, index) => place === index) ? undefined : order;
}
