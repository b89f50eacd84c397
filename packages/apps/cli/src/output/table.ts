import { centred, isMapping, type Mapping, type Value } from '@saltern/values';
import { nested, nestedLines, RULE, sortedEntries } from './nested.ts';
import { linesOf, type Outputter, type Style } from './style.ts';

const isRows = (value: Value): value is Mapping[] => Array.isArray(value) && value.length > 0 && value.every(isMapping);

const holdsRows = (value: Value): boolean => isRows(value) || (isMapping(value) && [...value.values()].some(holdsRows));

const heading = (name: string): string =>
  name.replaceAll('_', ' ').replace(/\p{L}+/gu, (word) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase());

export function grid(rows: readonly Mapping[], { show, showInline }: Style, headingOf = heading): string[] {
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const cells = [
    columns.map((name) => [headingOf(showInline(name))]),
    ...rows.map((row) => columns.map((name) => linesOf(show(row.has(name) ? (row.get(name) as Value) : '')))),
  ];
  const widths = columns.map((_, at) =>
    cells.flatMap((row) => row[at] ?? []).reduce((widest, line) => Math.max(widest, line.length), 0),
  );
  const rule = '-'.repeat(widths.reduce((sum, width) => sum + width + 3, 1));
  const linesOfRow = (row: string[][]): string[] =>
    Array.from({ length: Math.max(1, ...row.map((cell) => cell.length)) }, (_, line) => {
      return `| ${row.map((cell, at) => centred(cell[line] ?? '', widths[at] as number)).join(' | ')} |`;
    });
  return [rule, ...cells.flatMap((row) => [...linesOfRow(row), rule])];
}

function sections(value: Value, indent: number, style: Style): string[] {
  const margin = ' '.repeat(indent);
  if (isRows(value)) return grid(value, style).map((line) => margin + line);
  if (!isMapping(value) || !holdsRows(value)) return nestedLines(value, indent, style);
  return sortedEntries(value).flatMap(([name, item]) => [
    `${margin}${style.paint('cyan', style.showInline(name))}:`,
    margin + style.paint('cyan', RULE),
    ...sections(item, indent + 4, style),
  ]);
}

/** Each list of mappings as a table. */
export const table: Outputter = (value, style) =>
  holdsRows(value) ? sections(value, 0, style).join('\n') : nested(value, style);
