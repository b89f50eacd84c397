/** The members of `\d`, `\s` and `\w`, as they stand within JavaScript's brackets. */
export interface Alphabet {
  readonly d: string;
  readonly s: string;
  readonly w: string;
}

export const ASCII: Alphabet = { d: '0-9', s: '\\t-\\r ', w: '0-9A-Za-z_' };

export const UNICODE: Alphabet = {
  d: '\\p{Nd}',
  s: '\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000',
  w: '\\p{L}\\p{N}_',
};

/** Gives Unicode's results on ASCII text, and compiles many times faster. */
export const UNICODE_WITHIN_ASCII: Alphabet = { ...ASCII, s: UNICODE.s };

/** The letters after a backslash that stand for one character, in patterns and in replacements. */
export const CONTROL_ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
};

/** One character, safe anywhere in a JavaScript pattern. */
export function literal(character: string): string {
  return /[A-Za-z]/.test(character) ? character : `\\u{${(character.codePointAt(0) as number).toString(16)}}`;
}

const LAST_CASED = 0x1e943;

/** The other cases of the letters in a range, for a part of a pattern that alone ignores case. */
export function otherCases(low: string, high = low): string {
  let members = '';
  const last = Math.min(high.codePointAt(0) as number, LAST_CASED);
  for (let code = low.codePointAt(0) as number; code <= last; code++) {
    const own = String.fromCodePoint(code);
    for (const other of [own.toLowerCase(), own.toUpperCase()]) {
      if (other !== own && other.length === own.length) members += literal(other);
    }
  }
  return members;
}

/** Python's `re.escape`. */
export const escapeRegex = (text: string): string => text.replace(/[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g, '\\$&');
