const A_TURN = 50;
const TURN_MS = 5;

/**
 * Does fifty things at once, and fifty more in each later turn of the event loop. A job to a whole fleet so goes
 * out no faster than the master takes the answers, and another job's never wait behind thousands of them.
 */
export class Pace<Item> {
  private waiting: Item[] = [];
  private next = 0;
  private done = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly act: (item: Item) => void) {}

  add(item: Item): void {
    if (this.done < A_TURN && this.waiting.length === 0) {
      this.done++;
      this.act(item);
    } else {
      this.waiting.push(item);
      this.timer ??= setTimeout(() => this.turn(), TURN_MS);
    }
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private turn(): void {
    const some = this.waiting.slice(this.next, this.next + A_TURN);
    this.next += A_TURN;
    this.done = some.length;
    if (this.next < this.waiting.length) this.timer?.refresh();
    else [this.waiting, this.next, this.timer] = [[], 0, undefined];
    for (const item of some) this.act(item);
  }
}
