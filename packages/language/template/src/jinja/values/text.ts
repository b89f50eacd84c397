import { fail } from '../faults.ts';
import { checkItemCount } from '../limits.ts';
import { indexOf, joinText, repeatText, stringOf } from './conversion.ts';
import { characters, type Item, substring } from './item.ts';

/** Python's white space, which differs from JavaScript's. */
export const SPACE =
  ' \n\t\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000';
const SPACES = new Set(SPACE);
const WORDS = new RegExp(`[^${SPACE}]+`, 'g');
const LINE_BREAKS = '\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029';
const LINE_BREAK = new RegExp(`(\r\n|[${LINE_BREAKS}])`);

export function strip(text: string, unwanted: Item, sides: 'left' | 'right' | 'both'): string {
  const set = unwanted === null ? SPACES : new Set(stringOf(unwanted));
  const all = characters(text);
  let [start, end] = [0, all.length];
  while (sides !== 'right' && start < end && set.has(all[start] as string)) start++;
  while (sides !== 'left' && end > start && set.has(all[end - 1] as string)) end--;
  return substring(text, start, end);
}

/** At every separator, but never into more pieces than a list may hold. */
export function pieces(text: string, separator: string | RegExp): string[] {
  const parts = text.split(separator, 2 ** 22);
  checkItemCount(parts.length);
  return parts;
}

export function split(text: string, separator: Item, limit: number): string[] {
  if (separator !== null) {
    const mark = stringOf(separator) || fail('empty separator');
    const parts = pieces(text, mark);
    return limit < 0 || parts.length <= limit + 1 ? parts : [...parts.slice(0, limit), parts.slice(limit).join(mark)];
  }
  const words: string[] = [];
  for (const match of text.matchAll(WORDS)) {
    if (words.length === limit) return [...words, text.slice(match.index)];
    checkItemCount(words.push(match[0]));
  }
  return words;
}

export const reverseText = (text: string): string => pieces(text, /(?:)/u).reverse().join('');

export function splitLines(text: string, keepEnds = false): string[] {
  const parts = pieces(text, LINE_BREAK);
  const lines: string[] = [];
  for (let at = 0; at + 1 < parts.length; at += 2) lines.push(`${parts[at]}${keepEnds ? parts[at + 1] : ''}`);
  if (parts.at(-1)) lines.push(parts.at(-1) as string);
  return lines;
}

export function replace(text: string, old: string, replacement: string, limit: number): string {
  const parts = old === '' ? ['', ...(text ? pieces(text, /(?:)/u) : []), ''] : pieces(text, old);
  if (limit < 0 || parts.length <= limit + 1) return joinText(parts, replacement);
  return joinText([...parts.slice(0, limit), parts.slice(limit).join(old)], replacement);
}

export function justify(text: string, width: Item, fill: Item, side: 'left' | 'right' | 'center'): string {
  const filler = stringOf(fill);
  if (characters(filler).length !== 1) fail('The fill character must be exactly one character long');
  const missing = indexOf(width) - characters(text).length;
  if (missing <= 0) return text;
  const before =
    side === 'center' ? Math.floor(missing / 2) + (missing & indexOf(width) & 1) : side === 'right' ? missing : 0;
  return repeatText(filler, before) + text + repeatText(filler, missing - before);
}

export function capitalize(text: string): string {
  const [first = '', ...others] = substring(text, 0, 1).toUpperCase();
  return first + (others.join('') + substring(text, 1)).toLowerCase();
}

export const isLower = (text: string): boolean => text === text.toLowerCase() && text !== text.toUpperCase();
export const isUpper = (text: string): boolean => text === text.toUpperCase() && text !== text.toLowerCase();

/** Patterns with Unicode classes are slow to build, so this puts it off until one is used. */
export function unicodePattern(source: string, flags = ''): () => RegExp {
  let pattern: RegExp | undefined;
  return () => {
    pattern ??= new RegExp(source, `u${flags}`);
    return pattern;
  };
}
