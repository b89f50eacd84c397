import { compare, compareText, isNumeric, type Mapping, str, type Value } from '@saltern/values';
import { linesOf, type Outputter, type Style } from './style.ts';

export const RULE = '----------';

/** Numbers in their own order, and everything else as text. */
export function sortedEntries(mapping: Mapping): [Value, Value][] {
  const numeric = [...mapping.keys()].every(isNumeric);
  return [...mapping].sort(([left], [right]) => (numeric ? compare(left, right) : compareText(str(left), str(right))));
}

export function nestedLines(root: Value, rootIndent: number, style: Style): string[] {
  const { paint, show, showInline } = style;
  const lines: string[] = [];

  function addMapping(mapping: Mapping, indent: string): void {
    if (indent !== '') lines.push(indent + paint('cyan', RULE));
    for (const [key, item] of sortedEntries(mapping)) {
      lines.push(`${indent}${paint('cyan', showInline(key))}:`);
      add(item, `${indent}    `, '');
    }
  }

  function addItem(item: Value, indent: string): void {
    const isCollection = item instanceof Map || Array.isArray(item);
    if (isCollection) lines.push(indent + paint('green', '|_'));
    add(item, isCollection ? `${indent}  ` : indent, '- ');
  }

  function add(value: Value, indent: string, bullet: string): void {
    if (value instanceof Map) addMapping(value, indent);
    else if (Array.isArray(value)) for (const item of value) addItem(item, indent);
    else if (typeof value === 'string' || value instanceof Uint8Array) {
      for (const [index, line] of linesOf(show(value)).entries()) {
        lines.push(indent + paint('green', (index === 0 ? bullet : ' '.repeat(bullet.length)) + line));
      }
    } else lines.push(indent + paint('lightYellow', bullet + str(value)));
  }

  add(root, ' '.repeat(rootIndent), '');
  return lines;
}

export const nested: Outputter = (value, style) => nestedLines(value, 0, style).join('\n');
