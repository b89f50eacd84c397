import { AsnConvert } from '@peculiar/asn1-schema';
import { isInteger, str, UserError, type Value } from '@saltern/values';
import { type BaseBlock, Constructed, fromBER, Integer, ObjectIdentifier, Sequence } from 'asn1js';

export type Bytes = ArrayBufferLike | Uint8Array;

/** The library's own limit of 10,000 values is reached by a revocation list with a thousand entries. */
const LIMITS = { maxNodes: 2_000_000 };

export const bufferOf = (bytes: Bytes): Buffer => Buffer.from(bytes as Uint8Array);
export const arrayBufferOf = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

export const encode = (value: unknown): Buffer => Buffer.from(AsnConvert.serialize(value));
export const decode = <T>(bytes: Bytes, type: new () => T): T =>
  AsnConvert.parse(arrayBufferOf(bufferOf(bytes)), type, { berOptions: LIMITS });

/** The libraries throw plain errors for data that is not what was asked for. */
export function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) throw error;
    return undefined;
  }
}

// Values without a schema, for containers whose contents must keep their bytes and their order.

export function nodeOf(bytes: Bytes): BaseBlock {
  const { result, offset } = fromBER(bufferOf(bytes), LIMITS);
  if (offset === -1) throw new Error(result.error);
  return result;
}

export const partsOf = (node: BaseBlock | undefined): BaseBlock[] =>
  node instanceof Constructed ? node.valueBlock.value : [];

/** The part that these positions lead to. */
export function partAt(node: BaseBlock, ...path: number[]): BaseBlock {
  const found = path.reduce<BaseBlock | undefined>((outer, index) => partsOf(outer)[index], node);
  if (found === undefined) throw new Error('A part is missing');
  return found;
}

export const oidIn = (node: BaseBlock): string => (node as ObjectIdentifier).getValue();
export const numberIn = (node: BaseBlock): number => Number((node as Integer).toBigInt());
export const bytesOfNode = (node: BaseBlock): Buffer => Buffer.from(node.valueBeforeDecodeView);
export const written = (node: BaseBlock): Buffer => Buffer.from(node.toBER());

export const sequence = (...value: BaseBlock[]): BaseBlock => new Sequence({ value });
export const oid = (value: string): BaseBlock => new ObjectIdentifier({ value });
export const whole = (value: number | bigint): BaseBlock => Integer.fromBigInt(BigInt(value));
export const tagged = (...value: BaseBlock[]): BaseBlock =>
  new Constructed({ idBlock: { tagClass: 3, tagNumber: 0 }, value });

export const integerBytes = (value: number | bigint): ArrayBuffer =>
  arrayBufferOf(Integer.fromBigInt(BigInt(value)).valueBlock.valueHexView);
export const integerOf = (bytes: Bytes): bigint => BigInt(`0x0${bufferOf(bytes).toString('hex')}`);

/** As in `0C:F5:41`. */
export function hexPairs(value: Bytes | bigint): string {
  const hex = typeof value === 'bigint' ? value.toString(16) : bufferOf(value).toString('hex');
  return (hex.length % 2 ? `0${hex}` : hex).toUpperCase().replace(/..(?!$)/g, '$&:');
}

export function checkedOid(text: string): string {
  if (/^[012](\.\d+)+$/.test(text)) return text;
  throw new UserError(`Invalid oid: ${text}`);
}

/** A number, or hexadecimal text. */
export function serialOf(value: Value): bigint {
  const hex = str(value).replaceAll(':', '');
  const serial = isInteger(value) ? BigInt(value) : /^[\da-f]+$/i.test(hex) ? BigInt(`0x${hex}`) : 0n;
  if (serial > 0n && serial < 2n ** 159n) return serial;
  throw new UserError(`Could not parse serial number ${str(value)}`);
}

export const timeText = (date: Date): string => date.toISOString().slice(0, 19).replace('T', ' ');

export function timeOf(text: string): Date {
  const date = new Date(`${text.replace(' ', 'T')}Z`);
  if (date.getUTCFullYear() >= 1950 && timeText(date) === text) return date;
  throw new UserError(`'${text}' is not a time in UTC such as 2030-01-31 23:59:00`);
}

export const inDays = (days: number): Date => new Date(Date.now() + days * 86_400_000);
