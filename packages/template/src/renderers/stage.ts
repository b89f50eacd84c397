import { type Place, shownLine, type Value } from '@saltern/data';
import type { RenderedData } from '../environment.ts';

/** What one renderer of a pipe hands to the next: text, or data. */
export interface Stage extends RenderedData {
  /** While the value is text: where the user wrote one of its lines. */
  placeOfLine(line: number): Place | undefined;
}

export function textStage(text: string, placeOfLine: Stage['placeOfLine']): Stage {
  return { value: text, placeOfLine, placeOf: () => placeOfLine(1) };
}

export function dataStage(value: Value, placeOf: Stage['placeOf']): Stage {
  return { value, placeOf, placeOfLine: () => placeOf([]) };
}

/** The file itself, before any renderer. */
export function sourceStage(source: string, file: string | undefined): Stage {
  let lines: string[] | undefined;
  return textStage(source, (line) => {
    lines ??= source.split(/\r?\n/);
    return { file, line, source: shownLine(lines[line - 1]) };
  });
}
