import { UserError } from '@saltern/values';

export interface Rate {
  readonly atOnce: number;
  readonly perSecond: number;
}

/** Limits how much of one thing each minion sends unasked, over all of its sessions. */
export class RateLimit {
  /** When each minion has its whole allowance again. The one that spent last comes last. */
  private readonly wholeAtMs = new Map<string, number>();

  constructor(
    private readonly things: string,
    private readonly rate: Rate,
  ) {}

  /** What is refused costs nothing. */
  spend(minion: string, count: number, nowMs: number = performance.now()): void {
    const { atOnce, perSecond } = this.rate;
    for (const [id, atMs] of this.wholeAtMs) {
      if (atMs > nowMs) break;
      this.wholeAtMs.delete(id);
    }
    const eachMs = 1000 / perSecond;
    const owedMs = Math.max(0, (this.wholeAtMs.get(minion) ?? 0) - nowMs) + count * eachMs;
    if (owedMs > atOnce * eachMs)
      throw new UserError(`A minion may send ${atOnce} ${this.things} at once, and then ${perSecond} a second`);
    this.wholeAtMs.delete(minion);
    this.wholeAtMs.set(minion, nowMs + owedMs);
  }
}
