// A loop by way of a beacon, a restart or a `salt-call` leaves no trace of its cause: it looks like a steady stream of
// one minion's events. Only an experiment tells them apart. When a reaction is held back, a stream goes on; a loop falls
// silent, and starts again when the reaction is let go.

/** One reactor file's run of reactions to one minion's events. */
export interface Streak {
  /** When the last reaction was started. */
  readonly actedMs: number;
  readonly length: number;
  /** The length at which it is suspected. It doubles whenever a suspicion proves wrong. */
  readonly threshold: number;
  /** How many holds in a row have met with silence. */
  readonly silences: number;
  /** How long the last event took to follow a reaction. */
  readonly paceMs: number;
  readonly isHolding: boolean;
}

export type Verdict = 'act' | 'loop' | { readonly holdMs: number };

export const LONGEST_PACE_MS = 30_000;
const SHORTEST_HOLD_MS = 2000;
const SLACK_MS = 1000;
const SILENCES_OF_A_LOOP = 3;

/** Decides on the reaction to a new event. One that is being held is to be started first. */
export function heard(streak: Streak | undefined, nowMs: number, threshold: number): [Streak | undefined, Verdict] {
  const afresh = { actedMs: nowMs, length: 1, threshold, silences: 0, paceMs: 0, isHolding: false };
  if (!streak) return [afresh, 'act'];
  const paceMs = nowMs - streak.actedMs;
  const isLate = streak.silences > 0 && paceMs > 2 * streak.paceMs + SLACK_MS;
  if (streak.isHolding || isLate) return [{ ...afresh, threshold: 2 * streak.threshold }, 'act'];
  if (paceMs > LONGEST_PACE_MS) return [afresh, 'act'];
  if (streak.length <= streak.threshold) return [{ ...streak, actedMs: nowMs, length: streak.length + 1 }, 'act'];
  if (streak.silences >= SILENCES_OF_A_LOOP) return [undefined, 'loop'];
  return [{ ...streak, paceMs, isHolding: true }, { holdMs: Math.max(SHORTEST_HOLD_MS, 3 * paceMs) }];
}

/** A hold has ended without another event, and its reaction is started. */
export const fellSilent = (streak: Streak, nowMs: number): Streak => ({
  ...streak,
  actedMs: nowMs,
  silences: streak.silences + 1,
  isHolding: false,
});
