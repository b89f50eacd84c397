import { UserError } from '@saltern/values';

/** Twice a document's limit, since a message wraps the documents that it carries. */
export const MAX_MESSAGE_NESTING = 512;
export const MESSAGE_TOO_DEEP = `The message is nested more than ${MAX_MESSAGE_NESTING} deep`;

/** Our two extension types: a float without a fraction, and an integer beyond 2^53 in decimal digits. */
export const WHOLE_FLOAT = 1;
export const BIG_INTEGER = 2;

type Kind = 'data' | 'extension' | 'list' | 'mapping';

/** For the heads 0xc4 to 0xdf: what follows, the width of its length field, and its length where there is no field. */
const FORMATS: readonly (readonly [kind: Kind, width: number, length?: number])[] = [
  ...[1, 2, 4].map((width) => ['data', width] as const),
  ...[1, 2, 4].map((width) => ['extension', width] as const),
  ...[4, 8, 1, 2, 4, 8, 1, 2, 4, 8].map((length) => ['data', 0, length] as const),
  ...[1, 2, 4, 8, 16].map((length) => ['extension', 0, length] as const),
  ...[1, 2, 4].map((width) => ['data', width] as const),
  ...[2, 4].map((width) => ['list', width] as const),
  ...[2, 4].map((width) => ['mapping', width] as const),
];

export const malformed = (why: string, cause?: unknown): UserError =>
  new UserError(`The message is not valid msgpack: ${why}`, { cause });

/**
 * Walks a message without building anything. msgpackr cannot be told to leave out its own extensions,
 * which make records, cycles and regular expressions, so it is given only what passed here.
 */
export function inspectMessage(bytes: Buffer): void {
  const owedAbove: number[] = [];
  let owed = 1;
  let at = 0;
  while (owed > 0) {
    const head = bytes[at++];
    if (head === undefined) throw malformed('it is cut short');
    if (head === 0xc1) throw malformed('it holds the reserved byte 0xc1');
    owed--;
    let children = -1;
    const format = head >= 0xc4 ? FORMATS[head - 0xc4] : undefined;
    if (format) {
      const [kind, width] = format;
      if (at + width > bytes.length) throw malformed('it is cut short');
      const length = format[2] ?? bytes.readUIntBE(at, width);
      at += width;
      if (kind === 'extension') {
        const type = bytes[at++];
        if (type !== WHOLE_FLOAT && type !== BIG_INTEGER) throw malformed('it holds an unknown extension');
      }
      if (kind === 'list' || kind === 'mapping') children = kind === 'list' ? length : length * 2;
      else at += length;
    } else if (head >= 0x80 && head < 0xc0) {
      if (head >= 0xa0) at += head - 0xa0;
      else children = head >= 0x90 ? head - 0x90 : (head - 0x80) * 2;
    }
    if (children >= 0) {
      if (owedAbove.push(owed) > MAX_MESSAGE_NESTING) throw new UserError(MESSAGE_TOO_DEEP);
      owed = children;
    }
    while (owed === 0 && owedAbove.length > 0) owed = owedAbove.pop() as number;
  }
  if (at !== bytes.length) throw malformed(at > bytes.length ? 'it is cut short' : 'bytes follow its end');
}
