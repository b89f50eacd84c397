import { repr, Tuple, type Value } from '@saltern/data';
import { sortedEntries } from './nested.ts';
import type { Outputter } from './style.ts';

const WIDTH = 80;

function withSortedKeys(value: Value): Value {
  if (value instanceof Map) return new Map(sortedEntries(value).map(([key, item]) => [key, withSortedKeys(item)]));
  return Array.isArray(value) && !(value instanceof Tuple) ? value.map(withSortedKeys) : value;
}

/** Adjacent string literals that each fit the room, cut after line ends and spaces. */
function literals(text: string, room: number, trailing: number): string[] {
  const words = text.match(/\S*[^\S\n]*\n?/g)?.filter(Boolean) ?? [];
  const pieces: string[] = [];
  let piece = '';
  for (const [index, word] of words.entries()) {
    const limit = index === words.length - 1 ? room - trailing : room;
    if (piece.endsWith('\n') || (piece !== '' && repr(piece + word).length > limit)) {
      pieces.push(piece);
      piece = '';
    }
    piece += word;
  }
  return [...pieces, piece].map(repr);
}

/** `column` is where the value starts, and `trailing` how many characters follow it on its last line. */
function layOut(value: Value, column: number, trailing: number, step: number): string {
  const flat = repr(value);
  if (column + flat.length + trailing <= WIDTH) return flat;
  if (typeof value === 'string') return literals(value, WIDTH - column, trailing).join(`\n${' '.repeat(column)}`);
  if (!(value instanceof Map || Array.isArray(value))) return flat;
  const inner = column + step;
  const entries: [string, Value][] = Array.isArray(value)
    ? value.map((item) => ['', item])
    : Array.from(value, ([key, item]) => [`${repr(key)}: `, item]);
  const closing = value instanceof Tuple && value.length === 1 ? ',)' : flat.slice(-1);
  const items = entries.map(([label, item], index) => {
    const after = index === entries.length - 1 ? trailing + closing.length : 1;
    return label + layOut(item, inner + label.length, after, step);
  });
  return flat.charAt(0).padEnd(step) + items.join(`,\n${' '.repeat(inner)}`) + closing;
}

/** Python's literals, broken to fit 80 columns as its pprint does. */
export const pprint: Outputter = (value, { settings: { output_indent: indent } }) =>
  layOut(withSortedKeys(value), 0, 0, typeof indent === 'number' && indent > 0 ? indent : 1);
