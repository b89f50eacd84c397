import { parseJson, UserError, type YamlLocator, yamlLocator } from '@saltern/data';
import { RenderError } from '../render-error.ts';
import { dataStage, type Stage } from './stage.ts';

export function readJson(written: string, input: Stage): Stage {
  const text = written.replace(/^#![^\n]*/, '');
  let locate: YamlLocator | undefined;
  try {
    return dataStage(text.trim() === '' ? new Map() : parseJson(text), (path) => {
      // JSON is YAML too, so one locator serves both.
      locate ??= yamlLocator(text);
      return input.placeOfLine(locate(path)?.line ?? 1);
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const { line = 1, column } = error.place ?? {};
    const place = { line, ...input.placeOfLine(line), column };
    throw new RenderError(error.message.replace(/: line \d+ column .*$/, `: line ${place.line} column ${column}`), {
      place,
    });
  }
}
