import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { unpack } from '@saltern/codecs';
import { isTruthy, type Mapping, type Value } from '@saltern/values';
import { pickerOf } from './index/narrowing.ts';
import { outlineOf } from './index/outline.ts';
import { endOf } from './index/packed.ts';

// A pillar is kept packed, in memory as in the store. One that is good and not small is deflated too, behind a mark
// and, if it has one, its outline.

/** No packed mapping begins with these. */
const [DEFLATED, OUTLINED] = [0, 1];
export const OUTLINE_AT = 1;
const LEAST_BYTES_TO_DEFLATE = 1024;

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** An empty mapping, known by its identity. */
export const NOT_COMPILED: Uint8Array = Buffer.alloc(1, 0x80);

export function errorsIn(packed: Uint8Array): Value {
  const bytes = asBuffer(packed);
  // Few pillars hold the word at all.
  if (!bytes.includes('_errors')) return null;
  return (unpack(pickerOf(['_errors'])(bytes)) as Mapping).get('_errors') ?? null;
}

export const hasOutline = (pillar: Uint8Array): boolean => pillar[0] === OUTLINED;
const isDeflated = (pillar: Uint8Array): boolean => pillar[0] === DEFLATED || hasOutline(pillar);

/** In any form. */
export const isGood = (pillar: Uint8Array): boolean =>
  isDeflated(pillar) || (pillar !== NOT_COMPILED && !isTruthy(errorsIn(pillar)));

export function deflated(pillar: Uint8Array): Uint8Array {
  if (isDeflated(pillar) || pillar.length < LEAST_BYTES_TO_DEFLATE || !isGood(pillar)) return pillar;
  const outline = outlineOf(asBuffer(pillar));
  const head = outline ? [Buffer.of(OUTLINED), outline] : [Buffer.of(DEFLATED)];
  return Buffer.concat([...head, deflateRawSync(pillar, { level: 1 })]);
}

export function inflated(pillar: Uint8Array): Buffer {
  const bytes = asBuffer(pillar);
  if (!isDeflated(bytes)) return bytes;
  const stream = bytes.subarray(hasOutline(bytes) ? endOf(bytes, OUTLINE_AT) : 1);
  return inflateRawSync(stream, { chunkSize: 5 * stream.length + 64 });
}
