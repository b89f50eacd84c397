// Most keys and values are a few ordinary words. One pattern reads those in half the time of the general rules,
// and gives way to them, with `undefined`, wherever they might have more to say.
import type { Value } from '@saltern/values';
import type { Document } from './document.ts';

const KEY = /[\w/][^\s:#]*(?=:[ \n])/y;
const REST_OF_LINE = / [\w/][^\s:#]*(?:[: ][^\s:#]+){0,20}(?=\n)/y;
const INDENTATION = / *(?=[^\s#])/y;
const BETWEEN_BRACKETS = /[\w/][^\s:#,[\]{}]*(?=[,\]}]|: )/y;

/** A key of a block mapping, with its colon. */
export function readSimpleKey(document: Document): Value | undefined {
  const { text, at } = document;
  KEY.lastIndex = at;
  if (!KEY.test(text)) return undefined;
  document.at = KEY.lastIndex + 1;
  return document.typed(text.slice(at, KEY.lastIndex));
}

/** A value that fills the rest of its line, where the next line is not indented further than `indent`. */
export function readSimpleValue(document: Document, indent: number): Value | undefined {
  const { text, at } = document;
  REST_OF_LINE.lastIndex = at;
  if (!REST_OF_LINE.test(text)) return undefined;
  const nextLine = REST_OF_LINE.lastIndex + 1;
  INDENTATION.lastIndex = nextLine;
  if (!INDENTATION.test(text) || INDENTATION.lastIndex - nextLine > indent) return undefined;
  document.enterLine(nextLine, INDENTATION.lastIndex);
  return document.typed(text.slice(at + 1, nextLine - 1));
}

/** A word between brackets. */
export function readSimpleWord(document: Document): Value | undefined {
  const { text, at } = document;
  BETWEEN_BRACKETS.lastIndex = at;
  if (!BETWEEN_BRACKETS.test(text)) return undefined;
  document.at = BETWEEN_BRACKETS.lastIndex;
  return document.typed(text.slice(at, document.at));
}
