import { type Place, shownLine, type Value } from '@saltern/values';
import type { RenderEnvironment, RenderedData, RenderRequest } from '../environment.ts';
import { InjectionError, type ReadDocument, readDocument } from '../provenance/document.ts';
import { foreignSigns } from '../provenance/masks.ts';
import { RenderError } from '../render-error.ts';

/** What one renderer of a pipe hands to the next: text, or data. */
export interface Stage extends RenderedData {
  /** While the value is text: where the user wrote one of its lines. */
  placeOfLine(line: number): Place | undefined;
}

export interface Renderer {
  (
    input: Stage,
    request: RenderRequest,
    environment: RenderEnvironment,
    options: readonly string[],
  ): Stage | Promise<Stage>;
  readonly takesOptions?: boolean;
}

export function textStage(text: string, placeOfLine: Stage['placeOfLine'], masked?: string): Stage {
  return { value: text, masked, placeOfLine, placeOf: () => placeOfLine(1) };
}

export function dataStage(value: Value, placeOf: Stage['placeOf'], masked?: Value): Stage {
  return { value, masked, placeOf, placeOfLine: () => placeOf([]) };
}

/** What a parser reads in a stage's text, unless data has added to it. */
export function parseStage(
  input: Stage,
  parse: (text: string) => Value,
  { provenance }: RenderEnvironment,
): ReadDocument {
  const text = input.value as string;
  try {
    return provenance
      ? readDocument(text, (input.masked as string | undefined) ?? text, parse, provenance)
      : { value: parse(text) };
  } catch (cause) {
    if (!(cause instanceof InjectionError)) throw cause;
    const place = input.placeOfLine(cause.place?.line ?? 1);
    const line = place?.line === undefined ? '' : `; line ${place.line}`;
    throw new RenderError(`${cause.message}${line}\n${cause.hint}`, { place, cause });
  }
}

/** Before a renderer runs a stage's text as code. These few signs can neither end a text nor begin an expression. */
export function refuseForeignCode({ masked, placeOfLine }: Stage): void {
  const at =
    typeof masked === 'string' ? masked.split('\n').findIndex((line) => /[^ @+]/.test(foreignSigns(line))) : -1;
  if (at < 0) return;
  throw new RenderError(
    'Text from a minion or a caller is printed here, and the next renderer would run it as code\n' +
      'Have that renderer read the value itself.',
    { place: placeOfLine(at + 1) },
  );
}

/** The file itself, before any renderer. */
export function sourceStage(source: string, file: string | undefined): Stage {
  let lines: string[] | undefined;
  return textStage(source, (line) => {
    lines ??= source.split(/\r?\n/);
    return { file, line, source: shownLine(lines[line - 1]) };
  });
}
