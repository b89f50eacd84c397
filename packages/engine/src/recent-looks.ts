import type { ReadContext } from './context.ts';

/** Other processes change the machine too, and tell nobody. */
const VALID_MS = 100;

/**
 * What states have just learnt from the disk, so that a hundred of them with one source need not each look at it.
 * Nothing is kept across or during whatever may change something: a step, a function, a failed state, or a retry's wait.
 */
export class RecentLooks {
  readonly #results = new Map<unknown, unknown>();
  #validUntil = 0;
  /** Other states run meanwhile: beside a `parallel` one, or called by Python's. */
  #changesUnderWay = 0;

  constructor(private readonly nowMs: () => number = () => performance.now()) {}

  recall<T>(key: unknown, look: () => T): T {
    if (this.#changesUnderWay > 0) return look();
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

  async suspendedFor<T>(work: () => T | Promise<T>): Promise<T> {
    this.forget();
    this.#changesUnderWay++;
    try {
      return await work();
    } finally {
      this.#changesUnderWay--;
    }
  }
}

const create = (): RecentLooks => new RecentLooks();

export const recentLooks = (context: ReadContext): RecentLooks => context.shared(create);

/** Awaits work that may change the machine. */
export const changing = <T>(context: ReadContext, work: () => T | Promise<T>): Promise<T> =>
  recentLooks(context).suspendedFor(work);
