import { type YamlLocator, yamlLocator } from '@saltern/codecs';
import type { Place, Value } from '@saltern/values';
import { dataStage, type Stage } from './stage.ts';

/** The lines of the entry that starts on `first`: it goes on for as long as they are indented further. */
function linesOfEntry(lines: readonly string[], first: number, column: number, most: number): number[] {
  const found = [first];
  const start = lines[first - 1] ?? '';
  const depth = Math.min(column - 1, /^[\s-]*/.exec(start)?.[0].length ?? 0);
  for (let line = first + 1; line <= lines.length && found.length < most; line++) {
    const text = lines[line - 1] as string;
    const indent = text.search(/\S/);
    // A list may stand as far left as its key.
    const isOwnItem = indent === depth && start[depth] !== '-' && /^-(\s|$)/.test(text.slice(indent));
    if (indent > depth || isOwnItem) found.push(line);
    else if (indent >= 0 && text[indent] !== '#') break;
  }
  return found;
}

/** Data that was read from a stage's text, as YAML or as JSON, which is YAML too. */
export function parsedStage(input: Stage, text: string, value: Value, masked?: Value): Stage {
  let locator: YamlLocator | undefined;
  let lines: string[] | undefined;
  const locate: YamlLocator = (path) => {
    locator ??= yamlLocator(text);
    return locator(path);
  };
  const placesOf = (path: readonly Value[], most = Infinity): Place[] => {
    const start = locate(path);
    if (start === undefined) return [];
    lines ??= text.split('\n');
    return linesOfEntry(lines, start.line, start.column, most).flatMap((line) => input.placeOfLine(line) ?? []);
  };
  return { ...dataStage(value, (path) => input.placeOfLine(locate(path)?.line ?? 1), masked), placesOf };
}
