import type { RenderedText } from '@saltern/template';
import { splitLines } from '@saltern/text';
import { labelFor, type MarkedPillar } from './marked-pillar.ts';

/** Gives what may be shown for a line of a real text, by its index. */
export type LineShower = (index: number) => string;

const TAG = /(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\})/;
const withoutEnd = (line: string): string => line.replace(/\r?\n$/, '');

/** Each line that a marked text becomes once its values are put in, with the same line as it is shown. */
function expandedLines(marked: string, pillar: MarkedPillar) {
  return splitLines(marked).flatMap((line) => {
    const [real, shown] = [splitLines(pillar.expand(line)), withoutEnd(pillar.label(line))];
    const rest = labelFor(pillar.keysIn(line).at(-1));
    const hasMark = shown !== withoutEnd(line);
    return real.map((each, index) => ({ real: each, shown: index === 0 ? shown : rest, hasMark }));
  });
}

/** The key that an expression spells, as `pillar.a.b`, `pillar['a']['b']` and `salt['pillar.get']('a:b')` do. */
function keyIn(expression: string): string | undefined {
  const [, path = ''] = /\bpillar((?:\.(?!get\b|items\b)\w+|\[['"][^'"]+['"]\])+)/.exec(expression) ?? [];
  const spelled = [...path.matchAll(/\.(\w+)|['"]([^'"]+)/g)].map(([, name, quoted]) => name ?? quoted).join(':');
  return spelled || /\bpillar\.get(?:['"]\])?\(\s*['"]([^'"]+)['"]\s*[,)]/.exec(expression)?.[1];
}

/** A template's line with a label for each thing that it prints. */
function skeletonOf(source: string, fallbackKey: string | undefined): string {
  const parts = source.split(TAG);
  const key = parts.filter((part) => part.startsWith('{{')).length === 1 ? fallbackKey : undefined;
  const shown = parts.map((part, index) =>
    index % 2 === 0 ? part : part.startsWith('{{') ? labelFor(keyIn(part) ?? key) : '',
  );
  return parts.some((part) => part.startsWith('{{'))
    ? shown.join('').replace(/(<pillar>)+/g, '$1')
    : labelFor(fallbackKey);
}

interface Texts {
  readonly real: readonly string[];
  /** The same text, rendered from the marked pillar, if that could be done. */
  readonly marked?: string;
  /** Where the lines of these two were written, if in a template of the tree. */
  readonly realOrigins?: RenderedText;
  readonly markedOrigins?: RenderedText;
  /** Whether the tree has this very line. */
  isSpelled(line: string): boolean;
}

/**
 * Every character that is shown comes from the marked render, from the tree, or from a key. The real text only chooses
 * among those, so that what is shown is true.
 */
export function lineShower(
  { real, marked = '', realOrigins, markedOrigins, isSpelled }: Texts,
  pillar: MarkedPillar,
): LineShower {
  const expanded = expandedLines(marked, pillar);
  if (expanded.length === real.length && expanded.every((line, index) => line.real === real[index]))
    return (index) => expanded[index]?.shown as string;

  const poolOf = (hasMark: boolean) =>
    new Map(expanded.filter((line) => line.hasMark === hasMark).map((line) => [withoutEnd(line.real), line.shown]));
  const [withMarks, plain] = [poolOf(true), poolOf(false)];
  let keysByOrigin: Map<string, Set<string>> | undefined;

  /** The one key that a line of the template printed in the marked render. */
  function keyPrintedAt(file: string, line?: number): string | undefined {
    if (!keysByOrigin) {
      keysByOrigin = new Map();
      for (const [index, text] of splitLines(marked).entries()) {
        const keys = pillar.keysIn(text);
        const place = keys.length > 0 ? markedOrigins?.placeOfLine(index + 1) : undefined;
        const at = `${place?.file}:${place?.line}`;
        if (place) keysByOrigin.set(at, new Set([...(keysByOrigin.get(at) ?? []), ...keys]));
      }
    }
    const [key, other] = keysByOrigin.get(`${file}:${line}`) ?? [];
    return other === undefined ? key : undefined;
  }

  return (index) => {
    const line = withoutEnd(real[index] as string);
    if (line.trim() === '') return '';
    const { file, line: number, source } = realOrigins?.placeOfLine(index + 1) ?? {};
    if (file !== undefined && source?.trim() === line.trim()) return line;
    const key = pillar.keyOfLine(line);
    const known = withMarks.get(line) ?? (key === undefined ? plain.get(line) : labelFor(key));
    if (known !== undefined) return known;
    if (file !== undefined && source !== undefined) return skeletonOf(source, keyPrintedAt(file, number));
    return isSpelled(line) ? line : labelFor();
  };
}
