import type { ReadContext } from './context.ts';

/** A look may hold a file's contents, and states that share one mostly stand together. */
const MOST_KEPT = 64;

/**
 * What the states of one job have learnt from the host, so that a hundred of them with one source need not each look
 * at it. Nothing is kept across or during whatever may change something: a step, a function, a failed state, or a wait.
 */
export class RecentLooks {
  readonly #results = new Map<unknown, unknown>();
  /** Other states run meanwhile: beside a `parallel` one, or called by Python's. */
  #changesUnderWay = 0;

  recall<T>(key: unknown, look: () => T): T {
    if (this.#changesUnderWay > 0) return look();
    if (!this.#results.has(key)) {
      if (this.#results.size >= MOST_KEPT) this.forget();
      this.#results.set(key, look());
    }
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

/** Awaits work that may change the machine, or during which others may. */
export const changing = <T>(context: ReadContext, work: () => T | Promise<T>): Promise<T> =>
  recentLooks(context).suspendedFor(work);
