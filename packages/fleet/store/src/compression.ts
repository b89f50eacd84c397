import { randomInt } from 'node:crypto';
import { applyDelta, DeltaBase, pack, unpack } from '@saltern/codecs';

/** The one byte that msgpack never begins with. */
const MARK = 0xc1;
/** Less is stored as it is, so the size of a lone secret says nothing of its content. */
const LEAST_BYTES = 1024;
/** How well a text compresses tells something of it. So a size gets up to this much at random, and is rounded up to it. */
const PADDING_BYTES = 256;

/** The return that another is stored as a difference from, known by its minion and the tag of its encrypted value. */
export type BaseName = [minion: string, tag: Uint8Array];

const isCompressed = (clear: Uint8Array): boolean => clear[0] === MARK;

export const isWorthCompressing = (clear: Uint8Array): boolean => clear.length >= LEAST_BYTES || isCompressed(clear);

/** What to encrypt in the place of these bytes. */
export const compressed = (clear: Uint8Array): Uint8Array =>
  isWorthCompressing(clear) ? padded(new DeltaBase().deltaTo(clear), null) : clear;

export function padded(delta: Uint8Array, base: BaseName | null): Uint8Array {
  const body = pack([base, delta]);
  const stored = Buffer.alloc(Math.ceil((5 + body.length + randomInt(PADDING_BYTES)) / PADDING_BYTES) * PADDING_BYTES);
  stored[0] = MARK;
  body.copy(stored, stored.writeUInt32BE(body.length, 1));
  return stored;
}

/** Reads what those made, or a value of an older format. */
export function opened(stored: Uint8Array): { needs: BaseName | null; expanded(base?: Uint8Array): Uint8Array } {
  if (!isCompressed(stored)) return { needs: null, expanded: () => stored };
  const length = Buffer.from(stored.subarray(1, 5)).readUInt32BE();
  const [needs, delta] = unpack(stored.subarray(5, 5 + length)) as [BaseName | null, Uint8Array];
  return { needs, expanded: (base) => applyDelta(delta, base) };
}
