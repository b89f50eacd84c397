import { fail } from '../faults.ts';
import { characters, substring } from '../values/item.ts';
import { pieces, unicodePattern } from '../values/text.ts';

const LETTER = '[\\p{L}_]';
const WORD = '[\\p{L}\\p{N}_]';
const WORD_END = '[\\p{L}\\p{N}_!"\'&.,?]';
const AT_SPACES = '(?<=[ \\t])(?![ \\t])|(?<![ \\t])(?=[ \\t])';
const AFTER_HYPHEN = `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`;
const AROUND_DASH = `(?<=${WORD_END})(?=-{2,}${WORD})|(?=${WORD})(?<=${WORD_END}-{2,})`;

const plainBreaks = unicodePattern(AT_SPACES);
const allBreaks = unicodePattern(`${AT_SPACES}|${AFTER_HYPHEN}|${AROUND_DASH}`);

const isBlank = (chunk: string | undefined): boolean => chunk?.trim() === '';

/** How much of a word that is too long for any line goes into the room that is left. */
function cutPoint(word: string, room: number, atHyphens: boolean): number {
  const head = word.slice(0, room);
  const hyphen = atHyphens ? head.lastIndexOf('-') : -1;
  return hyphen > 0 && /[^-]/.test(head.slice(0, hyphen)) ? hyphen + 1 : room;
}

/** Fills lines greedily, as Python's `textwrap` does. */
export function wrapLine(text: string, width: number, breakLongWords: boolean, atHyphens: boolean): string[] {
  if (width <= 0) fail(`invalid width ${width} (must be > 0)`);
  const waiting = pieces(text, atHyphens ? allBreaks() : plainBreaks())
    .filter(Boolean)
    .reverse();
  const nextLength = (): number => characters(waiting.at(-1)?.slice(0, 2 * width + 2) ?? '').length;
  const lines: string[] = [];
  while (waiting.length > 0) {
    if (lines.length > 0 && isBlank(waiting.at(-1))) waiting.pop();
    const line: string[] = [];
    let room = width;
    while (waiting.length > 0 && nextLength() <= room) {
      room -= nextLength();
      line.push(waiting.pop() as string);
    }
    if (nextLength() > width && breakLongWords) {
      const word = waiting.pop() as string;
      const head = substring(word.slice(0, 2 * width), 0, cutPoint(word, room, atHyphens));
      line.push(head);
      waiting.push(word.slice(head.length));
    } else if (nextLength() > width && line.length === 0) line.push(waiting.pop() as string);
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.join(''));
  }
  return lines;
}
