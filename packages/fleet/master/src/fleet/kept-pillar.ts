import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { unpack } from '@saltern/codecs';
import { isTruthy, type Mapping, type Value } from '@saltern/values';
import { pickerOf } from './index/narrowing.ts';

// A pillar is kept packed, in memory as in the store. One that is good and not small is deflated too, behind a mark.

/** No packed mapping begins with it. */
const DEFLATED = 0;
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

/** In either form. */
export const isGood = (pillar: Uint8Array): boolean =>
  pillar[0] === DEFLATED || (pillar !== NOT_COMPILED && !isTruthy(errorsIn(pillar)));

export function deflated(pillar: Uint8Array): Uint8Array {
  if (pillar[0] === DEFLATED || pillar.length < LEAST_BYTES_TO_DEFLATE || !isGood(pillar)) return pillar;
  return Buffer.concat([Buffer.of(DEFLATED), deflateRawSync(pillar, { level: 1 })]);
}

export const inflated = (pillar: Uint8Array): Buffer =>
  pillar[0] === DEFLATED ? inflateRawSync(pillar.subarray(1), { chunkSize: 5 * pillar.length + 64 }) : asBuffer(pillar);
