import { CONTROL_ESCAPES } from '@saltern/text';
import { float, integer, type Value } from '@saltern/values';
import { syntaxFault } from '../faults.ts';
import { LIMITS } from '../limits.ts';

const SIMPLE_INTEGER = /(?:0|[1-9]\d{0,14})(?![\w.])/y;
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;

export function matchAt(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.test(source) ? source.slice(at, pattern.lastIndex) : undefined;
}

/** The number that starts with the digit at `at`. */
export function readNumber(
  source: string,
  at: number,
  line: number,
): { type: 'float' | 'integer'; text: string; value: Value } {
  const simple = matchAt(SIMPLE_INTEGER, source, at);
  if (simple) return { type: 'integer', text: simple, value: Number(simple) };
  const decimal = matchAt(FLOAT, source, at);
  if (decimal) return { type: 'float', text: decimal, value: float(Number(decimal.replaceAll('_', ''))) };
  const text = matchAt(INTEGER, source, at) as string;
  if (text.length > LIMITS.integerBits / 4) throw syntaxFault('the integer has too many digits', line);
  return { type: 'integer', text, value: integer(BigInt(text.replaceAll('_', ''))) };
}

/** The index of the quote that closes the string at `at`, or -1. */
export function endOfString(source: string, at: number): number {
  const quote = source[at];
  for (let index = at + 1; index < source.length; index++) {
    if (source[index] === quote) return index;
    if (source[index] === '\\') index++;
  }
  return -1;
}

const ESCAPES = new Map(Object.entries({ ...CONTROL_ESCAPES, '\n': '', "'": "'", '"': '"' }));
const TRUNCATED = new Map(Object.entries({ x: '\\xXX', u: '\\uXXXX', U: '\\UXXXXXXXX' }));

/** Python's escapes. One that Python does not know, such as `\d`, keeps its backslash. */
export function unescapeString(body: string, line: number): string {
  if (!body.includes('\\')) return body;
  return body.replace(
    /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))/gs,
    (whole, octal?: string, hex?: string, letter = '') => {
      if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
      if (hex) {
        const code = Number.parseInt(hex.slice(1), 16);
        if (code > 0x10ffff) throw syntaxFault('illegal Unicode character', line);
        return String.fromCodePoint(code);
      }
      const hint = 'Double the backslash to keep it.';
      if (TRUNCATED.has(letter)) throw syntaxFault(`truncated ${TRUNCATED.get(letter)} escape`, line, hint);
      if (letter === 'N')
        throw syntaxFault('\\N character escapes are not supported', line, `Write \\uXXXX for a character. ${hint}`);
      return ESCAPES.get(letter) ?? whole;
    },
  );
}
