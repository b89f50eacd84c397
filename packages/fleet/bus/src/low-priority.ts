// Sign-ins and the requests of state runs cost the master milliseconds, and a fleet's come in waves. So they get only a
// part of each turn of the event loop, and a daemon's claim or return never waits for a whole wave.

const SLICE_MS = 5;

const waiting = new Set<() => void>();
let spentMs = 0;
let isTurning = false;

function timed(step: () => void): void {
  if (!isTurning) setImmediate(nextTurn);
  isTurning = true;
  const startMs = performance.now();
  step();
  spentMs += performance.now() - startMs;
}

function nextTurn(): void {
  [spentMs, isTurning] = [0, false];
  for (const step of waiting) {
    if (spentMs >= SLICE_MS) return;
    waiting.delete(step);
    timed(step);
  }
}

/** Takes the step at once if this turn has time left, and otherwise in a later one, in the order of asking. */
export function atLowPriority(step: () => void): void {
  if (waiting.size === 0 && spentMs < SLICE_MS) timed(step);
  else waiting.add(step);
}
