import { type Cursor, QUOTE_HINT, TAB_HINT } from './cursor.ts';
import { foldedBreaks } from './plain-scalar.ts';

const HEADER = /([|>])(?:([+-])(\d)?|(\d)([+-])?)?[ \t]*(?:#[^\n]*)?/y;
const EMPTY_LINES = /[ \n]*/y;

/** The indentation of the first line with text, or of a wider empty line before it. */
function detectIndent(cursor: Cursor, least: number): number {
  const leading = cursor.text.slice(cursor.at, cursor.endOf(EMPTY_LINES));
  return leading.split('\n').reduce((widest, spaces) => Math.max(widest, spaces.length), least);
}

/** Reads a `|` or `>` block that belongs to a collection at `parentIndent`, and stops at the start of a line. */
export function readBlockScalar(cursor: Cursor, parentIndent: number): string {
  const { text } = cursor;
  const [, style, chompFirst, digitLast, digitFirst, chompLast] = cursor.take(HEADER) as RegExpExecArray;
  const digit = digitFirst ?? digitLast;
  if (digit === '0') throw cursor.badToken('found an indentation indicator equal to 0');
  if (cursor.next !== '\n' && cursor.next !== '') {
    throw cursor.badToken('did not find expected comment or line break', { hint: QUOTE_HINT });
  }
  const indent = digit
    ? Math.max(parentIndent, 0) + Number(digit)
    : detectIndent(cursor, Math.max(parentIndent + 1, 1));

  let result = '';
  let breaks = 0;
  let previousFolds = false;
  let at = Math.min(cursor.at + 1, text.length);
  while (at < text.length) {
    const start = Math.min(cursor.endOfSpaces(at), at + indent);
    const end = cursor.endOfLine(start);
    if (start < end && start - at < indent) {
      if (text[start] !== '\t') break;
      const problem = 'found a tab character where an indentation space is expected';
      if (cursor.endOfBlanks(start) < end) throw cursor.badToken(problem, { at: start, hint: TAB_HINT });
    } else if (start < end) {
      const folds = style === '>' && text[start] !== ' ' && text[start] !== '\t';
      result += (folds && previousFolds ? foldedBreaks(breaks) : '\n'.repeat(breaks)) + text.slice(start, end);
      previousFolds = folds;
      breaks = 0;
    }
    if (end < text.length) breaks++;
    at = end + 1;
  }
  cursor.at = cursor.lineStart = Math.min(at, text.length);

  const chomp = chompFirst ?? chompLast;
  if (chomp === '+') return result + '\n'.repeat(breaks);
  return chomp === '-' || result === '' || breaks === 0 ? result : `${result}\n`;
}
