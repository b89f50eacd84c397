import { type Cursor, TAB_HINT } from './cursor.ts';

const BLOCK_LINE = /[^\n]*?(?=\n|:[ \t\n]|[ \t]#|:?$)/y;
const FLOW_LINE = /[^\n]*?(?=[\n,[\]{}]|:[ \t\n,[\]{}]|[ \t]#|:?$)/y;

/** Stands for the indentation between brackets, where it means nothing. */
export const IN_FLOW = -2;

/** One line break between two lines of text reads as a space; of several, the first is dropped. */
export const foldedBreaks = (count: number): string => (count === 1 ? ' ' : '\n'.repeat(count - 1));

function endOfText(cursor: Cursor, from: number, indent: number): number {
  const { text } = cursor;
  let end = cursor.endOf(indent === IN_FLOW ? FLOW_LINE : BLOCK_LINE, from);
  while (end > from && (text[end - 1] === ' ' || text[end - 1] === '\t')) end--;
  return end;
}

/** Reads text without quotes, with the following lines that are indented further than `indent`. */
export function readPlain(cursor: Cursor, indent: number): string {
  const { text } = cursor;
  const start = cursor.at;
  cursor.at = endOfText(cursor, start, indent);
  let result = text.slice(start, cursor.at);
  while (!':,]}'.includes(text.charAt(cursor.at))) {
    let at = text[cursor.at] === '\n' ? cursor.at : cursor.endOfBlanks(cursor.at);
    let breaks = 0;
    let lineStart = 0;
    let spaces = 0;
    for (; text[at] === '\n'; breaks++) {
      lineStart = at + 1;
      at = cursor.endOfSpaces(lineStart);
      spaces = at - lineStart;
      if (text[at] === '\t') at = cursor.endOfBlanks(at);
    }
    if (breaks === 0 || at === text.length || text[at] === '#') break;
    if (spaces <= indent) {
      if (at === lineStart + spaces) break;
      throw cursor.badToken('found a tab character that violates indentation', { at: at - 1, hint: TAB_HINT });
    }
    if (at === lineStart && cursor.isDocumentMarker(at)) break;
    const end = endOfText(cursor, at, indent);
    if (end === at) break;
    result += foldedBreaks(breaks) + text.slice(at, end);
    cursor.at = end;
    cursor.lineStart = lineStart;
  }
  return result;
}
