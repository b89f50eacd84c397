import { fail } from './faults.ts';

const MEBI = 1024 * 1024;

/** What one render may use. The reference lists these, with their comments. */
export const LIMITS = {
  /** Characters in one template file. */
  sourceCharacters: 16 * MEBI,
  /** Tokens in one template file. */
  tokens: 2_000_000,
  /** Characters in the output, or in any other text. */
  textCharacters: 64 * MEBI,
  /** Items in a list, dict or range. */
  items: 2_000_000,
  /** Items at any depth of a value that is printed, compared or passed on. */
  itemsWithin: 10_000_000,
  /** Bits in an integer. */
  integerBits: 65_536,
  /** Levels of tags and brackets. */
  syntaxDepth: 100,
  /** Levels of a value that is printed, compared or passed on. */
  dataDepth: 200,
  /** Macros, includes and imports within each other. */
  callDepth: 200,
  /** Files asked for in one render. */
  files: 100_000,
  /** Renders of one text at once, as when it renders itself through a function. */
  rendersOfOneText: 1000,
  /** Seconds of computing, without waits for functions and files. One slow filter is not cut short. */
  workSeconds: 10,
  /** Bytes by which the heap may grow during one render. */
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
