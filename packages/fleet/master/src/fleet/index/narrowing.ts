import { pack } from '@saltern/codecs';
import type { DataTerm } from '@saltern/targeting';
import { charactersAt, endOf, entriesAt, isMappingAt, mappingHead, sizeAt, widthAt } from './packed.ts';

// Takes parts out of a packed mapping, without unpacking it.

const NIL = Buffer.of(0xc0);
/** Larger mappings are walked through, so that a list of keys stays small. */
const MOST_LISTED_BYTES = 128 * 1024;
const ANY_INITIAL = 0;
const SHORT_COPY_BYTES = 64;
const scratch = Buffer.allocUnsafeSlow(64 * 1024);

/** For each key of a mapping, 256 times where it lies plus its first byte. Finding one then reads little of the mapping. */
export type KeyList = readonly number[];

export function keyListOf(bytes: Buffer): KeyList | undefined {
  if (bytes.length > MOST_LISTED_BYTES || !isMappingAt(bytes, 0)) return undefined;
  return entriesAt(bytes, 0).map(({ keyAt, valueAt }) => {
    const at = charactersAt(bytes, keyAt);
    return 256 * keyAt + (at < 0 || at === valueAt ? ANY_INITIAL : (bytes[at] as number));
  });
}

function hasAt(bytes: Buffer, at: number, wanted: Buffer, length: number): boolean {
  for (let index = 0; index < length; index++) if (bytes[at + index] !== wanted[index]) return false;
  return true;
}

/** Leaves of a packed mapping only what a term with this path can look at. It runs for a whole fleet, and allocates little. */
export class Narrower {
  private readonly steps: readonly { readonly length: number; readonly start: Buffer }[];
  private kept = scratch;
  private length = 0;

  constructor({ path, delimiter }: Pick<DataTerm, 'path' | 'delimiter'>) {
    this.steps = path.map((key) => ({ length: Buffer.byteLength(key), start: Buffer.from(key + delimiter) }));
  }

  /** Of the mapping that begins at `start`. The bytes come as Latin-1 text, by which like ones are looked up. */
  narrow(bytes: Buffer, start = 0, keys?: KeyList): string {
    // What is kept is never longer than the whole.
    if (bytes.length > scratch.length) this.kept = Buffer.allocUnsafe(bytes.length);
    this.length = 0;
    this.keepValue(bytes, start, 0, keys);
    const text = this.kept.toString('latin1', 0, this.length);
    this.kept = scratch;
    return text;
  }

  private keepValue(bytes: Buffer, start: number, depth: number, keys?: KeyList): void {
    const step = this.steps[depth];
    if (!step || !isMappingAt(bytes, start)) {
      this.copy(bytes, start, endOf(bytes, start));
      return;
    }
    const headAt = this.length;
    const width = widthAt(bytes, start);
    let at = start + 1 + width;
    let count = 0;
    this.copy(bytes, start, at);
    if (keys) {
      const initial = step.start[0];
      for (const key of keys)
        if (((key & 255) === initial || (key & 255) === ANY_INITIAL) && this.keepEntry(bytes, key >> 8, depth)) count++;
    } else {
      for (let left = sizeAt(bytes, start); left > 0; left--) {
        if (this.keepEntry(bytes, at, depth)) count++;
        at = endOf(bytes, endOf(bytes, at));
      }
    }
    if (width === 0) this.kept[headAt] = 0x80 + count;
    else this.kept.writeUIntBE(count, headAt + 1, width);
  }

  private keepEntry(bytes: Buffer, keyAt: number, depth: number): boolean {
    const { length, start } = this.steps[depth] as Narrower['steps'][number];
    const at = charactersAt(bytes, keyAt);
    const valueAt = endOf(bytes, keyAt);
    const isOnPath = at < 0 || (valueAt - at === length && hasAt(bytes, at, start, length));
    if (!isOnPath && !(valueAt - at >= start.length && hasAt(bytes, at, start, start.length))) return false;
    this.copy(bytes, keyAt, valueAt);
    if (isOnPath) this.keepValue(bytes, valueAt, depth + 1);
    else this.copy(NIL, 0, 1);
    return true;
  }

  private copy(bytes: Buffer, start: number, end: number): void {
    if (end - start > SHORT_COPY_BYTES) this.length += bytes.copy(this.kept, this.length, start, end);
    else for (let at = start; at < end; at++) this.kept[this.length++] = bytes[at] as number;
  }
}

/** A packed mapping with another value under one of its keys, and the value that was there. */
export function exchanged(bytes: Buffer, name: string, value: Buffer = NIL): { mapping: Buffer; old: Buffer } {
  const key = pack(name);
  const entry = entriesAt(bytes, 0).find(({ keyAt, valueAt }) => key.equals(bytes.subarray(keyAt, valueAt)));
  if (!entry) return { mapping: Buffer.from(bytes), old: NIL };
  const { valueAt, end } = entry;
  const mapping = Buffer.concat([bytes.subarray(0, valueAt), value, bytes.subarray(end)]);
  return { mapping, old: bytes.subarray(valueAt, end) };
}

/** Leaves of a packed mapping only these keys. */
export function pickerOf(names: readonly string[]): (bytes: Buffer) => Buffer {
  const keys = names.map((name) => pack(name));
  return (bytes) => {
    const picked = entriesAt(bytes, 0).filter(({ keyAt, valueAt }) =>
      keys.some((key) => valueAt - keyAt === key.length && hasAt(bytes, keyAt, key, key.length)),
    );
    return Buffer.concat([mappingHead(picked.length), ...picked.map(({ keyAt, end }) => bytes.subarray(keyAt, end))]);
  };
}
