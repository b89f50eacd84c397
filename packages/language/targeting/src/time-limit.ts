import { UserError } from '@saltern/values';

export class SlowTargetError extends UserError {
  constructor(cause?: unknown) {
    super('The target takes too long to match', { cause });
  }
}

/**
 * How long the patterns of a minion's or a user's targets may take in all. Fetching a minion's data does not count.
 * Nothing is interrupted: the matchers look at it between their steps.
 */
export class TimeLimit {
  #leftMs: number;
  #endsAt = Number.POSITIVE_INFINITY;

  constructor(readonly limitMs = 2000) {
    this.#leftMs = limitMs;
  }

  spend<T>(work: () => T): T {
    this.#endsAt = performance.now() + this.#leftMs;
    try {
      this.check();
      return work();
    } finally {
      this.#leftMs = this.#endsAt - performance.now();
    }
  }

  check(): void {
    if (performance.now() >= this.#endsAt) throw new SlowTargetError();
  }
}

export const spending = <T>(limit: TimeLimit | undefined, work: () => T): T => (limit ? limit.spend(work) : work());
