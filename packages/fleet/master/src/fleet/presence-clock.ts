const TICK_MS = 500;
/** A longer gap between two ticks is a stall: the process was frozen, swapped out or too busy to read its sockets. */
const LONGEST_GAP_MS = 2000;

/** Counts only the time in which the master was listening, by which alone a minion's silence can be judged. */
export class ListeningClock {
  private listenedMs = 0;
  private lastMs = performance.now();
  /** The steady clock stands still while the machine is suspended. */
  private lastWallMs = Date.now();

  constructor(private readonly onStall: () => void) {
    setInterval(() => this.now(), TICK_MS).unref();
  }

  /** After a stall, whatever runs first notices it: a timer that is overdue must not act before the tick has come. */
  now(): number {
    const [steadyMs, wallMs] = [performance.now(), Date.now()];
    const gapMs = steadyMs - this.lastMs;
    const hasStalled = Math.max(gapMs, wallMs - this.lastWallMs) > LONGEST_GAP_MS;
    [this.lastMs, this.lastWallMs] = [steadyMs, wallMs];
    if (hasStalled) this.onStall();
    else this.listenedMs += gapMs;
    return this.listenedMs;
  }
}
