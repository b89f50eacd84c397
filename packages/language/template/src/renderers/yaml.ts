import { parseYaml, YamlError } from '@saltern/codecs';
import { isTruthy, LINE_MARK, type Place, type TextPlace } from '@saltern/values';
import type { RenderEnvironment } from '../environment.ts';
import { RenderError } from '../render-error.ts';
import { parsedStage } from './parsed-stage.ts';
import { parseStage, type Stage } from './stage.ts';

const RENDERED_NOTE = 'The fault is in the text that this line was rendered to, which `slsutil.renderer` shows.';

/** Salt's wording, with the user's file and line. Rendered text is never quoted: it may hold secrets. */
function explain(error: YamlError, input: Stage): RenderError {
  const written = ({ line, column }: TextPlace): Place => ({ line, ...input.placeOfLine(line), column });
  const mark = ({ file = '<unicode string>', line, column }: Place): string =>
    `  in "${file}", line ${line}, column ${column}`;
  const place = written(error.place);
  const lines =
    error.kind === 'token'
      ? [`${error.message}; line ${place.line}`, mark(place)]
      : [
          ...(error.context ? [error.context.phrase, mark(written(error.context.place))] : []),
          error.message,
          mark(place),
        ];
  if (place.source?.trim()) lines.push('', '---', place.source + LINE_MARK, '---');
  if (place.source !== undefined && !place.source.startsWith(error.place.source ?? '')) lines.push(RENDERED_NOTE);
  if (error.hint) lines.push(error.hint);
  return new RenderError(lines.join('\n'), { place });
}

export function readYaml(text: string, input: Stage, environment: RenderEnvironment): Stage {
  try {
    const { value, masked } = parseStage(input, (each) => parseYaml(each, { ordered: true }), environment);
    return parsedStage(input, text, isTruthy(value) ? value : new Map(), masked);
  } catch (error) {
    throw error instanceof YamlError ? explain(error, input) : error;
  }
}
