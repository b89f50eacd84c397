import { entriesAt, isMappingAt, mappingHead, sizeAt } from './packed.ts';

// Targets nearly always ask for a pillar's small values. Its outline has those, and a gap in the place of each large
// one, so that they can be read without inflating the rest.

const MOST_BYTES = 1024;
const MOST_DEPTH = 4;
/** The one byte that no packed value begins with. */
const GAP = 0xc1;
const [ONLY_A_GAP, GAP_AS_TEXT] = [Buffer.of(GAP), String.fromCharCode(GAP)];

/** For a part of an outline, as Latin-1 text. The byte may also lie within a number, which only costs the short cut. */
export const mayHaveGap = (part: string): boolean => part.includes(GAP_AS_TEXT);

function shortened(bytes: Buffer, room: number, depth: number): Buffer {
  if (bytes.length <= room) return bytes;
  if (depth === MOST_DEPTH || !isMappingAt(bytes, 0) || 2 * sizeAt(bytes, 0) > room) return ONLY_A_GAP;
  const entries = entriesAt(bytes, 0).map(({ keyAt, valueAt, end }) => ({
    key: bytes.subarray(keyAt, valueAt),
    value: bytes.subarray(valueAt, end),
  }));
  const head = mappingHead(entries.length);
  let left = entries.reduce((rest, { key }) => rest - key.length, room - head.length);
  if (left < entries.length) return ONLY_A_GAP;
  // The smallest first, each with an even share of what is left.
  for (const [done, entry] of entries.toSorted((a, b) => a.value.length - b.value.length).entries()) {
    entry.value = shortened(entry.value, Math.floor(left / (entries.length - done)), depth + 1);
    left -= entry.value.length;
  }
  return Buffer.concat([head, ...entries.flatMap(({ key, value }) => [key, value])]);
}

/** Nothing for a packed mapping whose keys alone take too much. */
export function outlineOf(packed: Buffer): Buffer | undefined {
  const outline = shortened(packed, MOST_BYTES, 0);
  return outline === ONLY_A_GAP ? undefined : outline;
}
