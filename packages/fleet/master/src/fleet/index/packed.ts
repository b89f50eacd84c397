// Finds its way in msgpack that the master has packed itself, a hundred times as fast as unpacking it.

export const isMappingAt = (bytes: Buffer, at: number): boolean =>
  (bytes[at] as number) >> 4 === 8 || bytes[at] === 0xde || bytes[at] === 0xdf;

/** Of the mapping that begins here: the bytes that its size takes after the first, and the number of its entries. */
export const widthAt = (bytes: Buffer, at: number): number => (bytes[at] === 0xde ? 2 : bytes[at] === 0xdf ? 4 : 0);
export const sizeAt = (bytes: Buffer, at: number): number =>
  (bytes[at] as number) < 0x90 ? (bytes[at] as number) - 0x80 : bytes.readUIntBE(at + 1, widthAt(bytes, at));

/** Where the value that begins here ends. */
export function endOf(bytes: Buffer, start: number): number {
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
export function charactersAt(bytes: Buffer, at: number): number {
  const head = bytes[at] as number;
  if (head >> 5 === 5) return at + 1;
  return head >= 0xd9 && head <= 0xdb ? at + 1 + (1 << (head - 0xd9)) : -1;
}

export function mappingHead(size: number): Buffer {
  if (size < 16) return Buffer.of(0x80 + size);
  return Buffer.of(0xdf, size >>> 24, size >>> 16, size >>> 8, size);
}

export interface PackedEntry {
  readonly keyAt: number;
  readonly valueAt: number;
  readonly end: number;
}

/** Of the mapping that begins here. */
export function entriesAt(bytes: Buffer, start: number): PackedEntry[] {
  const entries: PackedEntry[] = [];
  for (let keyAt = start + 1 + widthAt(bytes, start), left = sizeAt(bytes, start); left > 0; left--) {
    const valueAt = endOf(bytes, keyAt);
    const end = endOf(bytes, valueAt);
    entries.push({ keyAt, valueAt, end });
    keyAt = end;
  }
  return entries;
}
