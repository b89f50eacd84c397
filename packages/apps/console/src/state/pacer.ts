const SHORTEST_REST_MS = 400;
/** A slow master gets this many times as long to rest as it took to answer. */
const REST_FACTOR = 4;
/** An answer that took longer met a stall, and the page must catch up after it. */
const LONGEST_REST_MS = 4000;

/** Runs a piece of work when it is asked for, and at an interval: never two at once, however often it is asked. */
export class Pacer {
  private timer?: ReturnType<typeof setTimeout>;
  private restsUntil = 0;
  private wanted?: 'soon' | 'now';
  private isWorking = false;
  private isStopped = false;

  constructor(
    private readonly work: () => Promise<void>,
    /** Read after each run; `undefined` is never. */
    private readonly intervalMs: () => number | undefined,
    private readonly restFactor = REST_FACTOR,
  ) {}

  soon(): void {
    if (this.wanted) return;
    this.wanted = 'soon';
    this.plan();
  }

  /** Without the rest, for what the user waits on. */
  now(): void {
    this.wanted = 'now';
    this.plan();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private plan(): void {
    clearTimeout(this.timer);
    const waitMs = this.wanted ? 0 : this.intervalMs();
    if (this.isWorking || this.isStopped || waitMs === undefined) return;
    const restMs = this.wanted === 'now' ? 0 : this.restsUntil - performance.now();
    this.timer = setTimeout(() => this.run(), Math.max(waitMs, restMs));
  }

  private async run(): Promise<void> {
    const startedAt = performance.now();
    [this.wanted, this.isWorking] = [undefined, true];
    await this.work();
    this.isWorking = false;
    const earnedMs = this.restFactor * (performance.now() - startedAt);
    this.restsUntil = performance.now() + Math.min(Math.max(SHORTEST_REST_MS, earnedMs), LONGEST_REST_MS);
    this.plan();
  }
}
