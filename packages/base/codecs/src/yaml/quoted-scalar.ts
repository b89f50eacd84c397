import type { Cursor } from './cursor.ts';
import { NAMED_ESCAPES } from './escapes.ts';
import { foldedBreaks } from './plain-scalar.ts';

const SINGLE_RUN = /[^'\n]*/y;
const DOUBLE_RUN = /[^"\\\n]*/y;
const HEX_ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y;
const LOW_SURROGATE = /\\u([dD][c-fC-F][\da-fA-F]{2})/y;
const ESCAPES = new Map([...NAMED_ESCAPES, [' ', ' '], ['\t', '\t'], ['/', '/']]);
const BACKSLASH_HINT = 'Within double quotes a backslash starts an escape: double it, or use single quotes.';
const UNCLOSED_HINT = 'The quote that opens here is never closed.';

function readEscape(cursor: Cursor): string {
  const { at } = cursor;
  const letter = cursor.text.charAt(at + 1);
  const named = ESCAPES.get(letter);
  if (named !== undefined) {
    cursor.at += 2;
    return named;
  }
  const hex = cursor.take(HEX_ESCAPE);
  if (!hex) {
    const problem = /[xuU]/.test(letter) ? 'did not find expected hexdecimal number' : 'found unknown escape character';
    throw cursor.badToken(problem, { hint: BACKSLASH_HINT });
  }
  const code = Number.parseInt(hex[0].slice(2), 16);
  // `tojson` writes a character beyond U+FFFF as two escapes.
  const low = code >= 0xd800 && code <= 0xdbff ? cursor.take(LOW_SURROGATE) : null;
  if (low) return String.fromCharCode(code, Number.parseInt(low[1] as string, 16));
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
    throw cursor.badToken('found invalid Unicode character escape code', { at });
  }
  return String.fromCodePoint(code);
}

/** Moves to the text of the next line that has any, and counts the line breaks on the way. */
function skipBreaks(cursor: Cursor, start: number): number {
  let breaks = 0;
  for (; cursor.next === '\n'; breaks++) {
    cursor.lineStart = cursor.at + 1;
    if (cursor.isDocumentMarker(cursor.lineStart)) {
      throw cursor.badToken('found unexpected document indicator', { at: start, hint: UNCLOSED_HINT });
    }
    cursor.at = cursor.endOfBlanks(cursor.lineStart);
  }
  return breaks;
}

/** Reads text in single or double quotes. Its later lines may have any indentation. */
export function readQuoted(cursor: Cursor): string {
  const { text, at: start } = cursor;
  const quote = text[cursor.at++];
  let result = '';
  for (;;) {
    const from = cursor.at;
    let end = cursor.endOf(quote === '"' ? DOUBLE_RUN : SINGLE_RUN);
    cursor.at = end;
    const stop = text[end];
    if (stop === '\n') while (end > from && (text[end - 1] === ' ' || text[end - 1] === '\t')) end--;
    result += text.slice(from, end);
    if (stop === quote) {
      cursor.at++;
      if (quote === '"' || text[cursor.at] !== "'") return result;
      result += text[cursor.at++];
    } else if (stop === '\n') {
      result += foldedBreaks(skipBreaks(cursor, start));
    } else if (stop === undefined) {
      throw cursor.badToken('found unexpected end of stream', { at: start, hint: UNCLOSED_HINT });
    } else if (text[end + 1] === '\n') {
      cursor.at++;
      result += '\n'.repeat(skipBreaks(cursor, start) - 1);
    } else result += readEscape(cursor);
  }
}
