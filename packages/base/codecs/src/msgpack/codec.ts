import type { Loose, LooseRecord, Mapping } from '@saltern/values';
import { float, integer, messageOf, UserError, type Value, WholeFloat } from '@saltern/values';
import type * as Msgpackr from 'msgpackr';
import {
  BIG_INTEGER,
  inspectMessage,
  MAX_MESSAGE_NESTING,
  MESSAGE_TOO_DEEP,
  malformed,
  WHOLE_FLOAT,
} from './inspect.ts';

const DECIMAL = /^-?\d{1,10000}$/;

/** msgpackr would read 2^53 back as a float, and refuses what exceeds 64 bits. */
class BigInteger {
  constructor(readonly value: bigint) {}
}

function createCodec(): Msgpackr.Packr {
  // Loaded on first use, as a masterless call packs nothing. This build has no `eval` and no native part.
  const { addExtension, Packr }: typeof Msgpackr = require('msgpackr/index-no-eval');
  addExtension({
    Class: WholeFloat,
    type: WHOLE_FLOAT,
    pack({ value }: WholeFloat) {
      const bytes = Buffer.alloc(8);
      bytes.writeDoubleBE(value);
      return bytes;
    },
    unpack: (bytes: Uint8Array) => float(Buffer.from(bytes).readDoubleBE()),
  });
  addExtension({
    Class: BigInteger,
    type: BIG_INTEGER,
    pack: ({ value }: BigInteger) => Buffer.from(String(value)),
    unpack(bytes: Uint8Array) {
      const digits = Buffer.from(bytes).toString('latin1');
      if (!DECIMAL.test(digits)) throw new UserError('an integer is not up to 10,000 decimal digits');
      return integer(BigInt(digits));
    },
  });
  // msgpackr documents 'auto' (a number where that is exact), but its types leave it out.
  const int64AsType = 'auto' as Msgpackr.Options['int64AsType'];
  return new Packr({ useRecords: false, mapsAsObjects: false, int64AsType, copyBuffers: true });
}

let codec: Msgpackr.Packr | undefined;

/** Whether msgpackr would write it as we mean it. Most large values are so, and need no copy. */
function isPackable(loose: Loose | undefined, depth: number): boolean {
  if (typeof loose !== 'object') return loose !== undefined && typeof loose !== 'bigint';
  if (loose === null || loose instanceof WholeFloat || loose instanceof Uint8Array) return true;
  if (depth >= MAX_MESSAGE_NESTING) throw new UserError(MESSAGE_TOO_DEEP);
  if (loose.constructor === Array) {
    for (const item of loose as Loose[]) if (!isPackable(item, depth + 1)) return false;
    return true;
  }
  if (loose.constructor !== Map) return false;
  for (const [key, item] of loose as Mapping)
    if (!isPackable(key, depth + 1) || !isPackable(item, depth + 1)) return false;
  return true;
}

/** `isChecked` within a mapping that failed the check, so that nothing is walked once for each level above it. */
function packable(loose: Loose | undefined, depth: number, isChecked = false): unknown {
  if (typeof loose === 'bigint') return new BigInteger(loose);
  if (typeof loose !== 'object' || loose === null) return loose ?? null;
  if (loose instanceof WholeFloat || loose instanceof Uint8Array) return loose;
  if (depth >= MAX_MESSAGE_NESTING) throw new UserError(MESSAGE_TOO_DEEP);
  if (Array.isArray(loose)) return loose.map((item) => packable(item, depth + 1, isChecked));
  if (loose instanceof Map && !isChecked && isPackable(loose, depth)) return loose;
  const entries = new Map<unknown, unknown>();
  if (loose instanceof Map) {
    for (const [key, item] of loose)
      if (item !== undefined) entries.set(packable(key, depth + 1, true), packable(item, depth + 1, true));
  } else {
    for (const key of Object.keys(loose)) {
      const item = (loose as LooseRecord)[key];
      if (item !== undefined) entries.set(key, packable(item, depth + 1, isChecked));
    }
  }
  return entries;
}

/** A value as msgpack. Tuples come back as lists; everything else comes back as it was. */
export function pack(value: Loose): Buffer {
  codec ??= createCodec();
  // msgpackr's result is a view of a large buffer, which a queued message would keep alive.
  return Buffer.from(codec.pack(packable(value, 0)));
}

/** Reads one message from a peer that need not be trusted. The result shares no memory with `bytes`. */
export function unpack(bytes: Uint8Array): Value {
  const message = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  inspectMessage(message);
  codec ??= createCodec();
  try {
    return codec.unpack(message);
  } catch (cause) {
    throw malformed(messageOf(cause), cause);
  }
}
