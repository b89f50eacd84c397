import { isUtf8 } from 'node:buffer';
import { float, integer, isInteger, isNumeric, type Loose, toNumber, UserError, type Value } from '@saltern/values';

// Salt's msgpack is not that of our bus, and no library keeps what a tree relies on in it: bytes travel as strings and
// are text where they are UTF-8, a whole float stays a float, and times and huge integers become text.

/** Less than our bus takes, so that a value still fits when the master wraps it. */
const MAX_NESTING = 400;
const MAX_VALUES = 4_000_000;
const DATETIME = 78;

const malformed = (why: string): UserError => new UserError(`it is not valid msgpack: ${why}`);

const textOrBytes = (bytes: Buffer): Value => (isUtf8(bytes) ? bytes.toString() : Buffer.from(bytes));

class Reader {
  private at = 0;

  constructor(
    private readonly bytes: Buffer,
    private valuesLeft: number,
  ) {}

  whole(): Value {
    const value = this.value(0);
    if (this.at < this.bytes.length) throw malformed('bytes follow its end');
    return value;
  }

  private take(length: number): Buffer {
    if (this.at + length > this.bytes.length) throw malformed('it is cut short');
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  private unsigned(width: number): number {
    return this.take(width).readUIntBE(0, width);
  }

  private value(depth: number): Value {
    if (depth > MAX_NESTING) throw malformed('it is nested too deeply');
    if (--this.valuesLeft < 0) throw malformed('it holds too many values');
    const head = this.unsigned(1);
    if (head < 0x80) return head;
    if (head < 0x90) return this.mapping(head - 0x80, depth);
    if (head < 0xa0) return this.list(head - 0x90, depth);
    if (head < 0xc0) return textOrBytes(this.take(head - 0xa0));
    if (head === 0xc0) return null;
    if (head === 0xc1) throw malformed('it holds the reserved byte');
    if (head <= 0xc3) return head === 0xc3;
    if (head <= 0xc6) return textOrBytes(this.take(this.unsigned(2 ** (head - 0xc4))));
    if (head <= 0xc9) return this.extension(this.unsigned(2 ** (head - 0xc7)));
    if (head === 0xca) return float(this.take(4).readFloatBE());
    if (head === 0xcb) return float(this.take(8).readDoubleBE());
    if (head <= 0xce) return this.unsigned(2 ** (head - 0xcc));
    if (head === 0xcf) return integer(this.take(8).readBigUInt64BE());
    if (head <= 0xd2) return this.take(2 ** (head - 0xd0)).readIntBE(0, 2 ** (head - 0xd0));
    if (head === 0xd3) return integer(this.take(8).readBigInt64BE());
    if (head <= 0xd8) return this.extension(2 ** (head - 0xd4));
    if (head <= 0xdb) return textOrBytes(this.take(this.unsigned(2 ** (head - 0xd9))));
    if (head <= 0xdd) return this.list(this.unsigned(2 ** (head - 0xdb)), depth);
    if (head <= 0xdf) return this.mapping(this.unsigned(2 ** (head - 0xdd)), depth);
    return head - 0x100;
  }

  private list(length: number, depth: number): Value {
    const items: Value[] = [];
    while (items.length < length) items.push(this.value(depth + 1));
    return items;
  }

  private mapping(size: number, depth: number): Value {
    const entries = new Map<Value, Value>();
    for (let left = size; left > 0; left--) entries.set(this.value(depth + 1), this.value(depth + 1));
    return entries;
  }

  private extension(length: number): Value {
    const type = this.unsigned(1);
    const body = this.take(length);
    return type === DATETIME ? body.toString().replace(/^(\d{4})(\d\d)(\d\d)T/, '$1-$2-$3 ') : Buffer.from(body);
  }
}

export const decode = (bytes: Buffer, maxValues = MAX_VALUES): Value => new Reader(bytes, maxValues).whole();

/** `short` is the first byte of the form that holds the length itself; `long`, of that with two bytes for it. */
function headOf(length: number, short: number, shortest: number, long: number): Buffer {
  if (length < shortest) return Buffer.of(short + length);
  const width = length < 2 ** 16 ? 2 : 4;
  const head = Buffer.alloc(1 + width, width === 2 ? long : long + 1);
  head.writeUIntBE(length, 1, width);
  return head;
}

function writeInteger(value: bigint, parts: Uint8Array[]): void {
  if (value >= -32n && value < 128n) parts.push(Buffer.of(Number(BigInt.asUintN(8, value))));
  else if (value < -(2n ** 63n) || value >= 2n ** 64n) write(String(value), parts);
  else {
    const bytes = Buffer.alloc(9, value < 0n ? 0xd3 : 0xcf);
    bytes.writeBigUInt64BE(BigInt.asUintN(64, value), 1);
    parts.push(bytes);
  }
}

function write(value: Loose | undefined, parts: Uint8Array[]): void {
  if (value === null || value === undefined) parts.push(Buffer.of(0xc0));
  else if (typeof value === 'boolean') parts.push(Buffer.of(value ? 0xc3 : 0xc2));
  else if (typeof value === 'string') write(Buffer.from(value), parts);
  else if (value instanceof Uint8Array) parts.push(headOf(value.length, 0xa0, 32, 0xda), value);
  else if (isInteger(value)) writeInteger(BigInt(value), parts);
  else if (isNumeric(value)) {
    const bytes = Buffer.alloc(9, 0xcb);
    bytes.writeDoubleBE(toNumber(value), 1);
    parts.push(bytes);
  } else if (Array.isArray(value)) {
    parts.push(headOf(value.length, 0x90, 16, 0xdc));
    for (const item of value) write(item, parts);
  } else {
    const entries = value instanceof Map ? [...value] : Object.entries(value).filter(([, item]) => item !== undefined);
    parts.push(headOf(entries.length, 0x80, 16, 0xde));
    for (const [key, item] of entries) {
      write(key, parts);
      write(item, parts);
    }
  }
}

export function encode(value: Loose): Buffer {
  const parts: Uint8Array[] = [];
  write(value, parts);
  return Buffer.concat(parts);
}
