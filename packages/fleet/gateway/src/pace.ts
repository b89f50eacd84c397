import { setTimeout as sleep } from 'node:timers/promises';

const MAX_ADDRESSES = 10_000;

/** Spaces out work that anyone can cause and that costs the master an RSA signature, for each address apart. */
export class Pace {
  private readonly freeAt = new Map<string, number>();

  constructor(
    private readonly perSecond: number,
    private readonly longestWaitMs: number,
  ) {}

  /** Resolves when it is this address's turn; at once, to false, if that is too far off. */
  async turn(address: string): Promise<boolean> {
    const now = performance.now();
    const waitMs = Math.max((this.freeAt.get(address) ?? now) - now, 0);
    if (waitMs > this.longestWaitMs) return false;
    if (this.freeAt.size >= MAX_ADDRESSES) this.freeAt.clear();
    this.freeAt.set(address, now + waitMs + 1000 / this.perSecond);
    if (waitMs > 0) await sleep(waitMs, undefined, { ref: false });
    return true;
  }
}
