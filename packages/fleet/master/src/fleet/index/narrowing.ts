import { pack } from '@saltern/codecs';
import type { DataTerm } from '@saltern/targeting';

// Takes parts out of msgpack that the master has packed itself, a hundred times as fast as unpacking all of it.

const NIL = Buffer.of(0xc0);
const isMappingAt = (bytes: Buffer, at: number): boolean =>
  (bytes[at] as number) >> 4 === 8 || bytes[at] === 0xde || bytes[at] === 0xdf;

/** Where the value that begins here ends. */
function endOf(bytes: Buffer, start: number): number {
  let at = start;
  for (let owed = 1; owed > 0; owed--) {
    const head = bytes[at++] as number;
    if (head < 0x80 || head >= 0xe0) continue;
    if (head < 0xa0) owed += head < 0x90 ? 2 * (head - 0x80) : head - 0x90;
    else if (head < 0xc0) at += head - 0xa0;
    else if (head < 0xc4) continue;
    else if (head < 0xca) {
      // Bytes, and then extensions, which have a type too.
      const width = 1 << ((head - 0xc4) % 3);
      at += width + bytes.readUIntBE(at, width) + (head < 0xc7 ? 0 : 1);
    } else if (head < 0xcc) at += head === 0xca ? 4 : 8;
    else if (head < 0xd4) at += 1 << (head & 3);
    else if (head < 0xd9) at += 1 + (1 << (head - 0xd4));
    else if (head === 0xd9) at += 1 + (bytes[at] as number);
    else {
      const width = head & 1 ? 4 : 2;
      const length = bytes.readUIntBE(at, width);
      at += width;
      if (head < 0xdc) at += length;
      else owed += head < 0xde ? length : 2 * length;
    }
  }
  return at;
}

/** Where the characters of a text begin, or -1 for any other value. */
function charactersAt(bytes: Buffer, at: number): number {
  const head = bytes[at] as number;
  if (head >> 5 === 5) return at + 1;
  return head >= 0xd9 && head <= 0xdb ? at + 1 + (1 << (head - 0xd9)) : -1;
}

function hasAt(bytes: Buffer, at: number, wanted: Buffer, length: number): boolean {
  for (let index = 0; index < length; index++) if (bytes[at + index] !== wanted[index]) return false;
  return true;
}

export function mappingHead(size: number): Buffer {
  if (size < 16) return Buffer.of(0x80 + size);
  return Buffer.of(0xdf, size >>> 24, size >>> 16, size >>> 8, size);
}

/** A mapping with those entries for which `keep` gives a value, in parts. */
function filtered(
  bytes: Buffer,
  start: number,
  keep: (keyAt: number, valueAt: number, end: number) => Buffer[] | undefined,
): Buffer[] {
  const head = bytes[start] as number;
  const width = head < 0x90 ? 0 : head === 0xde ? 2 : 4;
  const entries: Buffer[][] = [];
  let at = start + 1 + width;
  for (let left = width === 0 ? head - 0x80 : bytes.readUIntBE(start + 1, width); left > 0; left--) {
    const valueAt = endOf(bytes, at);
    const end = endOf(bytes, valueAt);
    const value = keep(at, valueAt, end);
    if (value) entries.push([bytes.subarray(at, valueAt)].concat(value));
    at = end;
  }
  const parts = [mappingHead(entries.length)];
  for (const entry of entries) for (const part of entry) parts.push(part);
  return parts;
}

/** Leaves of a packed mapping only what a term with this path can look at. */
export function narrowerTo({ path, delimiter }: Pick<DataTerm, 'path' | 'delimiter'>): (bytes: Buffer) => Buffer {
  const steps = path.map((key) => ({ length: Buffer.byteLength(key), start: Buffer.from(key + delimiter) }));
  function narrow(bytes: Buffer, start: number, end: number, depth: number): Buffer[] {
    const step = steps[depth];
    if (!step || !isMappingAt(bytes, start)) return [bytes.subarray(start, end)];
    return filtered(bytes, start, (keyAt, valueAt, valueEnd) => {
      const at = charactersAt(bytes, keyAt);
      if (at < 0 || (valueAt - at === step.length && hasAt(bytes, at, step.start, step.length)))
        return narrow(bytes, valueAt, valueEnd, depth + 1);
      return valueAt - at >= step.start.length && hasAt(bytes, at, step.start, step.start.length) ? [NIL] : undefined;
    });
  }
  return (bytes) => Buffer.concat(narrow(bytes, 0, bytes.length, 0));
}

/** A packed mapping with another value under one of its keys, and the value that was there. */
export function exchanged(bytes: Buffer, name: string, value: Buffer = NIL): { mapping: Buffer; old: Buffer } {
  const key = pack(name);
  let old: Buffer = NIL;
  const parts = filtered(bytes, 0, (keyAt, valueAt, end) => {
    if (!key.equals(bytes.subarray(keyAt, valueAt))) return [bytes.subarray(valueAt, end)];
    old = bytes.subarray(valueAt, end);
    return [value];
  });
  return { mapping: Buffer.concat(parts), old };
}

/** Leaves of a packed mapping only these keys. */
export function pickerOf(names: readonly string[]): (bytes: Buffer) => Buffer {
  const keys = names.map((name) => pack(name));
  return (bytes) =>
    Buffer.concat(
      filtered(bytes, 0, (keyAt, valueAt, end) =>
        keys.some((key) => valueAt - keyAt === key.length && hasAt(bytes, keyAt, key, key.length))
          ? [bytes.subarray(valueAt, end)]
          : undefined,
      ),
    );
}
