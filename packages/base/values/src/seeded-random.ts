import { createHash } from 'node:crypto';

const WORDS = 624;
const SHIFT = 397;

/** The seed in words of 32 bits, lowest first. Text counts as the number that it and its digest spell. */
function keyOf(seed: string | bigint): number[] {
  if (typeof seed === 'string') {
    return keyOf(BigInt(`0x${Buffer.from(seed).toString('hex')}${createHash('sha512').update(seed).digest('hex')}`));
  }
  const digits = (seed < 0n ? -seed : seed).toString(16);
  const words = digits.padStart(Math.ceil(digits.length / 8) * 8, '0').match(/.{8}/g) ?? [];
  return words.map((word) => Number.parseInt(word, 16)).reverse();
}

/** Python's generator (MT19937) as `random.Random(seed)` seeds it, so that a seeded choice is the one that Salt made. */
export class SeededRandom {
  private readonly state = new Uint32Array(WORDS);
  private index = 0;

  constructor(seed: string | bigint) {
    const key = keyOf(seed);
    const { state } = this;
    const stirred = (at: number, factor: number): number => Math.imul(this.word(at) ^ (this.word(at) >>> 30), factor);
    state[0] = 19650218;
    for (let at = 1; at < WORDS; at++) state[at] = stirred(at - 1, 1812433253) + at;
    const keyed = Math.max(WORDS, key.length);
    for (let step = 0; step < keyed + WORDS - 1; step++) {
      const at = 1 + (step % (WORDS - 1));
      const part = step % key.length;
      state[at] =
        step < keyed
          ? (this.word(at) ^ stirred(at - 1, 1664525)) + (key[part] as number) + part
          : (this.word(at) ^ stirred(at - 1, 1566083941)) - at;
      if (at === WORDS - 1) state[0] = this.word(at);
    }
    state[0] = 0x80000000;
  }

  /** A whole number from 0 up to, but not including, a positive `limit`. */
  below(limit: number): number {
    const bits = limit.toString(2).length;
    for (;;) {
      const low = this.next() >>> Math.max(32 - bits, 0);
      const candidate = bits > 32 ? low + (this.next() >>> (64 - bits)) * 2 ** 32 : low;
      if (candidate < limit) return candidate;
    }
  }

  /** `size` of the items, none twice. Python draws in two ways, by how many are wanted of how many. */
  sample<T>(items: readonly T[], size: number): T[] {
    if (items.length > 21 + (size > 5 ? 4 ** Math.ceil(Math.log(size * 3) / Math.log(4)) : 0)) {
      const chosen = new Set<number>();
      while (chosen.size < size) chosen.add(this.below(items.length));
      return Array.from(chosen, (index) => items[index] as T);
    }
    const pool = [...items];
    return Array.from({ length: size }, () => {
      const index = this.below(pool.length);
      const item = pool[index] as T;
      pool[index] = pool.at(-1) as T;
      pool.pop();
      return item;
    });
  }

  private word(at: number): number {
    return this.state[at % WORDS] as number;
  }

  private next(): number {
    const at = this.index;
    const joined = (this.word(at) & 0x80000000) | (this.word(at + 1) & 0x7fffffff);
    let bits = this.word(at + SHIFT) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    this.state[at] = bits;
    this.index = (at + 1) % WORDS;
    bits ^= bits >>> 11;
    bits ^= (bits << 7) & 0x9d2c5680;
    bits ^= (bits << 15) & 0xefc60000;
    return bits ^ (bits >>> 18);
  }
}
