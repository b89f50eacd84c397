export const DAY_MS = 86_400_000;

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** For a delay that a user chose. Node takes one of over 24.8 days for a millisecond, so that is the most. */
export const timerMs = (wantedMs: number): number => Math.min(wantedMs, LONGEST_TIMER_MS);
