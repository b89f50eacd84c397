import type { Place } from './errors.ts';

const LONGEST_SOURCE_SHOWN = 500;

/** As much of a line as a message quotes. */
export const shownLine = (line: string | undefined): string | undefined => line?.slice(0, LONGEST_SOURCE_SHOWN);

export interface TextPlace extends Place {
  readonly line: number;
  readonly column: number;
}

/** The line and column of an offset in a text. */
export function placeAt(text: string, offset: number, file?: string): TextPlace {
  let [line, start, end] = [1, 0, text.indexOf('\n')];
  for (; end >= 0 && end < offset; end = text.indexOf('\n', start)) {
    line++;
    start = end + 1;
  }
  const source = text.slice(start, Math.min(end < 0 ? text.length : end, start + LONGEST_SOURCE_SHOWN));
  return { file, line, column: offset - start + 1, source };
}
