import { parseJson, type YamlLocator, yamlLocator } from '@saltern/codecs';
import { UserError, type Value } from '@saltern/values';
import type { RenderEnvironment } from '../environment.ts';
import { RenderError } from '../render-error.ts';
import { dataStage, parseStage, type Stage } from './stage.ts';

const withoutShebang = (text: string): string => text.replace(/^#![^\n]*/, '');
const parse = (text: string): Value =>
  withoutShebang(text).trim() === '' ? new Map() : parseJson(withoutShebang(text));

export function readJson(text: string, input: Stage, environment: RenderEnvironment): Stage {
  let locate: YamlLocator | undefined;
  try {
    const { value, masked } = parseStage(input, parse, environment);
    return dataStage(
      value,
      (path) => {
        // JSON is YAML too, so one locator serves both.
        locate ??= yamlLocator(text);
        return input.placeOfLine(locate(path)?.line ?? 1);
      },
      masked,
    );
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof RenderError) throw error;
    const { line = 1, column } = error.place ?? {};
    const place = { line, ...input.placeOfLine(line), column };
    throw new RenderError(error.message.replace(/: line \d+ column .*$/, `: line ${place.line} column ${column}`), {
      place,
    });
  }
}
