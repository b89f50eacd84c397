import type { ReadContext } from './context.ts';

/** Other processes change the machine too, and tell nobody. */
const VALID_MS = 100;

/**
 * What states have just learnt from the disk, so that a hundred of them with one source need not each look at it.
 * All is forgotten whenever the job may have changed something: after a step, a function, or a failed state.
 */
export class RecentLooks {
  readonly #results = new Map<unknown, unknown>();
  #validUntil = 0;

  constructor(private readonly nowMs: () => number = () => performance.now()) {}

  recall<T>(key: unknown, look: () => T): T {
    const now = this.nowMs();
    if (now >= this.#validUntil) {
      this.forget();
      this.#validUntil = now + VALID_MS;
    }
    if (!this.#results.has(key)) this.#results.set(key, look());
    return this.#results.get(key) as T;
  }

  forget(): void {
    if (this.#results.size > 0) this.#results.clear();
  }
}

const create = (): RecentLooks => new RecentLooks();

export const recentLooks = (context: ReadContext): RecentLooks => context.shared(create);

/** Awaits work that may change the machine. */
export async function changing<T>(context: ReadContext, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } finally {
    recentLooks(context).forget();
  }
}
