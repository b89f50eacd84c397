import { float, integer, type Value } from '@saltern/values';

const spellings = (value: Value, ...words: string[]): [string, Value][] =>
  words.flatMap((word) =>
    [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)].map((form): [string, Value] => [
      form,
      value,
    ]),
  );

const WORDS = new Map<string, Value>([
  ...spellings(true, 'true', 'yes', 'on'),
  ...spellings(false, 'false', 'no', 'off'),
  ...spellings(null, 'null', '~', ''),
]);

/** Longer runs of digits stay text, as converting them takes more than linear time. Python has the same limit. */
const LONGEST_NUMBER = 4300;
const SLASH = 0x2f;
const NINE = 0x39;
const SMALL_DECIMAL = /^[1-9]\d{0,14}$/;
const INTEGER = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

/** Salt drops leading zeros, so that `mode: 0644` is 644. It misses those after a sign, which stay octal. */
export function readInteger(text: string, octal = false): number | bigint | undefined {
  const parts = /^([-+]?)(0b[01]+|0x[\da-fA-F]+|\d+(?::\d+)*)$/.exec(text.replaceAll('_', ''));
  if (!parts || text.length > LONGEST_NUMBER) return undefined;
  const [, sign, digits = ''] = parts;
  const magnitude =
    (sign || octal) && /^0[0-7]+$/.test(digits)
      ? BigInt(`0o${digits}`)
      : digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return integer(sign === '-' ? -magnitude : magnitude);
}

export function readFloat(text: string): Value | undefined {
  const parts = /^([-+]?)(\.?inf|\.?nan|(?:\d+:)*(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)$/.exec(
    text.replaceAll('_', '').toLowerCase(),
  );
  if (!parts) return undefined;
  const [, sign, digits = ''] = parts;
  const magnitude = digits.endsWith('inf')
    ? Number.POSITIVE_INFINITY
    : digits.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  return float(sign === '-' ? -magnitude : magnitude);
}

export function readBoolean(text: string): boolean | undefined {
  const value = WORDS.get(text.toLowerCase());
  return typeof value === 'boolean' ? value : undefined;
}

/** What text without quotes means in YAML 1.1 as Salt reads it. Dates stay text. */
export function typePlain(text: string, octal = false): Value {
  if (text.length <= 5) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
  }
  const first = text.charCodeAt(0);
  if (first > NINE || first === SLASH || text.length > LONGEST_NUMBER) return text;
  if (SMALL_DECIMAL.test(text)) return Number(text);
  if (INTEGER.test(text)) return readInteger(text, octal) ?? text;
  return FLOAT.test(text) ? (readFloat(text) ?? text) : text;
}

const DATE =
  /^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;

/** Whether some reader of YAML 1.1 would take this for anything but text, were it written without quotes. */
export function looksTyped(text: string): boolean {
  if (WORDS.has(text) || text === '<<' || text === '=') return true;
  return text.charCodeAt(0) <= NINE && (INTEGER.test(text) || FLOAT.test(text) || DATE.test(text));
}
