const SHORTEST_REST_MS = 400;
/** A slow master gets this many times as long to rest as it took to answer. */
const REST_FACTOR = 4;

/** Runs a piece of work when it is asked for, and at an interval: never two at once, however often it is asked. */
export class Pacer {
  private timer?: ReturnType<typeof setTimeout>;
  private restsUntil = 0;
  private isWanted = false;
  private isWorking = false;
  private isStopped = false;

  constructor(
    private readonly work: () => Promise<void>,
    /** Read after each run; `undefined` is never. */
    private readonly intervalMs: () => number | undefined,
  ) {}

  soon(): void {
    if (this.isWanted) return;
    this.isWanted = true;
    this.plan();
  }

  /** Without the rest, for what the user waits on. */
  now(): void {
    this.isWanted = true;
    this.restsUntil = 0;
    this.plan();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private plan(): void {
    clearTimeout(this.timer);
    const waitMs = this.isWanted ? 0 : this.intervalMs();
    if (this.isWorking || this.isStopped || waitMs === undefined) return;
    this.timer = setTimeout(() => this.run(), Math.max(waitMs, this.restsUntil - Date.now()));
  }

  private async run(): Promise<void> {
    const startedAt = Date.now();
    [this.isWanted, this.isWorking] = [false, true];
    await this.work();
    this.isWorking = false;
    this.restsUntil = Date.now() + Math.max(SHORTEST_REST_MS, REST_FACTOR * (Date.now() - startedAt));
    this.plan();
  }
}
