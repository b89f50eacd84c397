import { fail } from './faults.ts';

const MEBI = 1024 * 1024;

/** What one render may use. docs/templates.md lists these. */
export const LIMITS = {
  sourceCharacters: 16 * MEBI,
  tokens: 2_000_000,
  textCharacters: 64 * MEBI,
  items: 2_000_000,
  itemsWithin: 10_000_000,
  integerBits: 65_536,
  syntaxDepth: 100,
  dataDepth: 200,
  callDepth: 200,
  files: 100_000,
  rendersOfOneText: 1000,
  workSeconds: 10,
  heapGrowthBytes: 512 * MEBI,
} as const;

export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export function checkTextLength(length: number): void {
  if (length > LIMITS.textCharacters)
    fail(`text is longer than the limit of ${grouped(LIMITS.textCharacters)} characters`);
}

export function checkItemCount(count: number, most: number = LIMITS.items): void {
  if (count > most) fail(`a value has more items than the limit of ${grouped(most)}`);
}

const HEAP_CHECK_SECONDS = 0.1;
/** Reading the clock takes as long as several turns of a loop. */
const STEPS_BETWEEN_CHECKS = 128;
const SHORT_TEXT = 1000;

/**
 * Stops a render that runs away, by the clock and the heap. Time spent waiting for functions and files is not counted.
 * Whatever may take long tells it first.
 */
export class Budget {
  private steps = 0;
  private startedAt = process.uptime();
  private nextCheckAt = this.startedAt + HEAP_CHECK_SECONDS;
  /** Taken at the first look, which a quick render never reaches. */
  private first: { readonly heapBytes: number; readonly cpuSeconds: number } | undefined;

  /** Work that is known to be slight, such as a turn of a loop or the call of a macro. */
  step(count = 1): void {
    this.steps += count;
    if (this.steps >= STEPS_BETWEEN_CHECKS) this.check();
  }

  /** Before a filter or a call. Most are quick, and a few slow ones in a row do no harm. */
  beforeCall(): void {
    this.step(STEPS_BETWEEN_CHECKS / 4);
  }

  /** Before work that takes as long as this value is large. */
  workOn(item: unknown): void {
    if (typeof item === 'string' ? item.length > SHORT_TEXT : typeof item === 'object' || typeof item === 'bigint')
      this.check();
  }

  check(): void {
    this.steps = 0;
    const now = process.uptime();
    if (now < this.nextCheckAt) return;
    this.nextCheckAt = now + HEAP_CHECK_SECONDS;

    const { heapUsed, arrayBuffers } = process.memoryUsage();
    const { user, system } = process.cpuUsage();
    const [heapBytes, cpuSeconds] = [heapUsed + arrayBuffers, (user + system) / 1e6];
    this.first ??= { heapBytes, cpuSeconds };
    // The clock alone would blame a template for a busy machine, and processor time alone for other threads.
    if (Math.min(now - this.startedAt, cpuSeconds - this.first.cpuSeconds) > LIMITS.workSeconds) {
      fail(
        `the template computed for longer than the limit of ${LIMITS.workSeconds} seconds`,
        'Look for an endless loop.',
      );
    }
    if (heapBytes - this.first.heapBytes > LIMITS.heapGrowthBytes) {
      fail(`the template used more memory than the limit of ${LIMITS.heapGrowthBytes / MEBI} MiB`);
    }
  }

  async waitFor<T>(start: () => Promise<T>): Promise<T> {
    const since = process.uptime();
    const result = await start();
    const waited = process.uptime() - since;
    this.startedAt += waited;
    this.nextCheckAt += waited;
    return result;
  }
}
