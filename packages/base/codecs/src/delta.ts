import { deflateRawSync, inflateRawSync } from 'node:zlib';

// Bytes as their difference from a base, compressed. The store keeps returns so: what `applyDelta` reads never changes.
// It is the raw deflate of: the size of the result and that of the steps (32 bits each, big-endian), the steps, and the
// new bytes. A step is three varints: how many new bytes, how many of the base, and how far those have shifted (zigzag).

const HEADER_BYTES = 8;
/** What is hashed. Less would mostly find the field names of another state. */
const WINDOW_BYTES = 24;
const INDEX_EVERY_BYTES = 4;
/** After a time or a number that differs, the rest usually goes on in step. */
const SHORTEST_IN_STEP = 4;
/** So soon after a match, a short one elsewhere would only lose the step. */
const SHORTEST_LEAP = 64;
const QUICK_ABOVE_BYTES = 2 ** 18;

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function hashAt(view: DataView, at: number): number {
  let hash = 0;
  for (let word = at; word < at + WINDOW_BYTES; word += 4) hash = Math.imul(hash ^ view.getInt32(word), 0x9e3779b1);
  return hash;
}

export class DeltaBase {
  private readonly view: DataView;
  private readonly shift: number;
  private readonly places: Int32Array;
  private ratio?: number;

  constructor(readonly bytes: Uint8Array = new Uint8Array(0)) {
    this.view = viewOf(bytes);
    this.shift = Math.clz32(1 + (2 * bytes.length) / INDEX_EVERY_BYTES);
    this.places = new Int32Array(2 ** (32 - this.shift));
    for (let at = 0; at + WINDOW_BYTES <= bytes.length; at += INDEX_EVERY_BYTES)
      this.places[hashAt(this.view, at) >>> this.shift] = at;
  }

  /** What compression alone leaves of it. */
  ratioAlone(): number {
    this.ratio ??= new DeltaBase().deltaTo(this.bytes).length / this.bytes.length;
    return this.ratio;
  }

  /** The share of these bytes that the base seems to have, from a sample. */
  likeness(other: Uint8Array): number {
    const [view, samples] = [viewOf(other), 128];
    const stride = Math.floor((other.length - WINDOW_BYTES - INDEX_EVERY_BYTES) / samples);
    let found = 0;
    for (let sample = 0; stride > 0 && sample < samples; sample++)
      if (this.placeFor(view, sample * stride, INDEX_EVERY_BYTES) < this.bytes.length) found++;
    return found / samples;
  }

  deltaTo(other: Uint8Array): Buffer {
    const view = viewOf(other);
    const steps: number[] = [];
    const fresh = Buffer.allocUnsafe(other.length);
    let [freshBytes, done, offset] = [0, 0, 0];
    const addStep = (start: number, copied: number, shifted: number): void => {
      for (let number of [start - done, copied, (shifted << 1) ^ (shifted >> 31)]) {
        for (; number > 127; number >>>= 7) steps.push((number & 127) | 128);
        steps.push(number);
      }
      while (done < start) fresh[freshBytes++] = other[done++] as number;
      done += copied;
      offset += shifted;
    };
    for (let at = 0; this.bytes.length > 0 && at < other.length; ) {
      let from = at + offset;
      let length = this.sharedFrom(view, at, from);
      if (length < SHORTEST_IN_STEP) {
        from = this.placeFor(view, at, at === done ? INDEX_EVERY_BYTES : 1);
        length = this.sharedFrom(view, at, from);
        if (length < (at - done < WINDOW_BYTES ? SHORTEST_LEAP : WINDOW_BYTES)) {
          // Where nothing matches for long, it looks less closely. The stride is odd, to meet the indexed places.
          at += ((at - done) >> 8) | 1;
          continue;
        }
      }
      for (; at > done && from > 0 && other[at - 1] === this.bytes[from - 1]; length++) [at, from] = [at - 1, from - 1];
      addStep(at, length, from - at - offset);
      at = done;
    }
    addStep(other.length, 0, 0);
    const header = Buffer.allocUnsafe(HEADER_BYTES);
    header.writeUInt32BE(other.length);
    header.writeUInt32BE(steps.length, 4);
    const plain = Buffer.concat([header, Buffer.from(steps), fresh.subarray(0, freshBytes)]);
    // A copy, since zlib gives a view of a larger buffer.
    return Buffer.from(deflateRawSync(plain, { level: plain.length > QUICK_ABOVE_BYTES ? 1 : 4 }));
  }

  /** Where the base may have these bytes, or else its end. Only some places are indexed, so it may take several tries. */
  private placeFor(view: DataView, at: number, tries: number): number {
    for (let ahead = 0; ahead < tries && at + ahead + WINDOW_BYTES <= view.byteLength; ahead++) {
      const from = (this.places[hashAt(view, at + ahead) >>> this.shift] as number) - ahead;
      if (from >= 0 && this.sharedFrom(view, at, from, WINDOW_BYTES) === WINDOW_BYTES) return from;
    }
    return this.bytes.length;
  }

  private sharedFrom(other: DataView, at: number, from: number, limit = other.byteLength): number {
    const { view } = this;
    const most = Math.min(other.byteLength - at, view.byteLength - from, limit);
    let length = 0;
    while (length + 4 <= most && other.getInt32(at + length, true) === view.getInt32(from + length, true)) length += 4;
    while (length < most && other.getUint8(at + length) === view.getUint8(from + length)) length++;
    return length;
  }
}

/** For a delta of our own making, and the very base that it was made from. */
export function applyDelta(delta: Uint8Array, base: Uint8Array = new Uint8Array(0)): Buffer {
  const plain = inflateRawSync(delta);
  const result = Buffer.alloc(plain.readUInt32BE());
  const stepsEnd = HEADER_BYTES + plain.readUInt32BE(4);
  let [step, fresh, at, offset] = [HEADER_BYTES, stepsEnd, 0, 0];
  const next = (): number => {
    for (let number = 0, bits = 0; ; bits += 7) {
      const byte = plain[step++] ?? 0;
      number |= (byte & 127) << bits;
      if (byte < 128) return number;
    }
  };
  while (step < stepsEnd) {
    const [added, copied, shifted] = [next(), next(), next()];
    for (const end = at + added; at < end; ) result[at++] = plain[fresh++] as number;
    offset += (shifted >>> 1) ^ -(shifted & 1);
    result.set(base.subarray(at + offset, at + offset + copied), at);
    at += copied;
  }
  return result;
}

const MOST_BASES = 32;
const MOST_BASE_BYTES = 32 * 2 ** 20;
/** A delta that saves less against compression alone is of another kind, such as another role's highstate. */
const LEAST_SAVING = 0.2;

/** The bases of one series, such as a job's returns, each under a name. */
export class DeltaBases<Name> {
  bytes = 0;
  private readonly bases = new Map<Name, DeltaBase>();

  /** The delta from the closest base. Nothing if the bytes had better become a base themselves. */
  deltaTo(other: Uint8Array): { name: Name; base: DeltaBase; delta: Buffer } | undefined {
    let [best, most]: [[Name, DeltaBase] | undefined, number] = [undefined, 0];
    for (const entry of this.bases) {
      const likeness = entry[1].likeness(other);
      if (likeness > most) [best, most] = [entry, likeness];
    }
    if (!best) return undefined;
    const [name, base] = best;
    const delta = base.deltaTo(other);
    const isPoor = delta.length > (1 - LEAST_SAVING) * base.ratioAlone() * other.length;
    return isPoor && this.hasRoomFor(other) ? undefined : { name, base, delta };
  }

  /** Nothing when there is no room. */
  add(name: Name, bytes: Uint8Array): DeltaBase | undefined {
    if (!this.hasRoomFor(bytes)) return undefined;
    this.bytes += bytes.length;
    return this.bases.set(name, new DeltaBase(bytes)).get(name);
  }

  delete(name: Name): void {
    this.bytes -= this.bases.get(name)?.bytes.length ?? 0;
    this.bases.delete(name);
  }

  private hasRoomFor({ length }: Uint8Array): boolean {
    return this.bases.size < MOST_BASES && this.bytes + length <= MOST_BASE_BYTES;
  }
}
