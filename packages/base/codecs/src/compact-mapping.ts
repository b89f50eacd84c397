import { compareText, type Mapping, type Value } from '@saltern/values';
import { COMPRESSED_FROM_BYTES, Compactor, Packed } from './compactor.ts';
import { pack, unpack } from './msgpack/codec.ts';

/** So much is kept as it is. Unpacked, it takes several times this. */
const LOOSE_BYTES = 2 * 2 ** 20;
const PART_BYTES = 2 ** 19;

const opened = (held: Value | Packed): Value => (held instanceof Packed ? unpack(held.bytes()) : held);

/**
 * A mapping for a fleet's returns. Beyond the first few it keeps its values compressed, and each read makes a new
 * copy. Code that takes it for any mapping works, and may need room for all: `textInParts` does not.
 */
export class CompactMapping extends Map<Value, Value> {
  /** In a list, `textInParts` writes each entry of a large one as an item of that list. */
  isSpread = false;
  private readonly compactor = new Compactor();
  private packedBytes = 0;

  get isLarge(): boolean {
    return this.packedBytes > LOOSE_BYTES;
  }

  override set(key: Value, value: Value): this {
    if (typeof value !== 'object' && (typeof value !== 'string' || value.length < COMPRESSED_FROM_BYTES))
      return super.set(key, value);
    return this.setPacked(key, pack(value), value);
  }

  setPacked(key: Value, bytes: Buffer, value?: Value): this {
    this.packedBytes += bytes.length;
    return super.set(key, this.isLarge ? (this.compactor.held(bytes) as never) : (value ?? unpack(bytes)));
  }

  override get(key: Value): Value | undefined {
    return opened(super.get(key) as Value);
  }

  override *entries(): MapIterator<[Value, Value]> {
    for (const [key, held] of super.entries()) yield [key, opened(held)];
  }

  override *values(): MapIterator<Value> {
    for (const held of super.values()) yield opened(held);
  }

  override [Symbol.iterator](): MapIterator<[Value, Value]> {
    return this.entries();
  }

  override forEach(visit: (value: Value, key: Value, all: Mapping) => void): void {
    for (const [key, value] of this) visit(value, key, this);
  }

  /** Puts its keys, which must be text, in order. */
  sort(): this {
    for (const key of this.sortedKeys()) {
      const held = super.get(key) as Value;
      super.delete(key);
      super.set(key, held);
    }
    return this;
  }

  /** A few entries at a time. */
  *parts(isSorted = false): Generator<Mapping> {
    let [part, bytes]: [Mapping, number] = [new Map(), 0];
    for (const key of isSorted ? this.sortedKeys() : this.keys()) {
      const held = super.get(key) as Value | Packed;
      part.set(key, opened(held));
      bytes += held instanceof Packed ? held.size : 0;
      if (bytes < PART_BYTES) continue;
      yield part;
      [part, bytes] = [new Map(), 0];
    }
    if (part.size > 0) yield part;
  }

  private sortedKeys(): string[] {
    return ([...this.keys()] as string[]).sort(compareText);
  }
}
