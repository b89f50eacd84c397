/**
 * Lets work start in the order in which it came, as little at once as will get it done. What ends hands its place on. A
 * further place opens only when nothing has started or ended for a while, as what runs may be waiting for what has not.
 */
export class Lane {
  private running = 0;
  private readonly waiting = new Set<() => void>();
  private opening?: NodeJS.Timeout;

  /** `patienceMs` is that while, by how many are running: 0 starts one more at once, and `Infinity` never. */
  constructor(private readonly patienceMs: (running: number) => number) {}

  get size(): number {
    return this.waiting.size;
  }

  get isFull(): boolean {
    return this.waiting.size > 0 || this.patienceMs(this.running) > 0;
  }

  async add<T>(work: () => Promise<T>): Promise<T> {
    if (!this.isFull) this.running++;
    else {
      await new Promise<void>((start) => {
        if (this.waiting.add(start).size === 1) this.watchForStall();
      });
    }
    try {
      return await work();
    } finally {
      this.running--;
      this.startNext();
    }
  }

  private startNext(): void {
    const [start] = this.waiting;
    if (start === undefined) return;
    this.waiting.delete(start);
    this.running++;
    start();
    this.watchForStall();
  }

  private watchForStall(): void {
    clearTimeout(this.opening);
    const ms = this.waiting.size > 0 ? this.patienceMs(this.running) : Infinity;
    if (ms < Infinity) this.opening = setTimeout(() => this.startNext(), ms).unref();
  }
}
