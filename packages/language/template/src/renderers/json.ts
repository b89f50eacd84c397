import { parseJson } from '@saltern/codecs';
import { UserError, type Value } from '@saltern/values';
import type { RenderEnvironment } from '../environment.ts';
import { RenderError } from '../render-error.ts';
import { parsedStage } from './parsed-stage.ts';
import { parseStage, type Stage } from './stage.ts';

const withoutShebang = (text: string): string => text.replace(/^#![^\n]*/, '');
const parse = (text: string): Value =>
  withoutShebang(text).trim() === '' ? new Map() : parseJson(withoutShebang(text));

export function readJson(text: string, input: Stage, environment: RenderEnvironment): Stage {
  try {
    const { value, masked } = parseStage(input, parse, environment);
    return parsedStage(input, text, value, masked);
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof RenderError) throw error;
    const { line = 1, column } = error.place ?? {};
    const place = { line, ...input.placeOfLine(line), column };
    throw new RenderError(error.message.replace(/: line \d+ column .*$/, `: line ${place.line} column ${column}`), {
      place,
    });
  }
}
