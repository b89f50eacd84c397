import { compareText } from './compare.ts';
import { repr } from './print.ts';
import { sortedEntries } from './sorted-entries.ts';
import { isArithmetic, type Mapping, Tuple, tuple, typeName, type Value } from './value.ts';

const WIDTH = 80;

const widthOf = (text: string): number => text.replace(/[\udc00-\udfff]/g, '').length;

/** Keys of several types go by the name of their type first. */
function entriesInOrder(mapping: Mapping): [Value, Value][] {
  const byType = new Map<string, Mapping>();
  for (const [key, item] of mapping) {
    const type = isArithmetic(key) ? 'int' : typeName(key);
    byType.set(type, (byType.get(type) ?? new Map()).set(key, item));
  }
  return [...byType].sort(([left], [right]) => compareText(left, right)).flatMap(([, group]) => sortedEntries(group));
}

function withSortedKeys(value: Value): Value {
  if (value instanceof Map) return new Map(entriesInOrder(value).map(([key, item]) => [key, withSortedKeys(item)]));
  if (!Array.isArray(value)) return value;
  return value instanceof Tuple ? tuple(value.map(withSortedKeys)) : value.map(withSortedKeys);
}

/** Adjacent string literals that each fit the room, cut after line ends and spaces. */
function literals(text: string, room: number, trailing: number): string[] {
  const words = text.match(/\S*[^\S\r\n]*\r?\n?/g)?.filter(Boolean) ?? [];
  const pieces: string[] = [];
  let piece = '';
  for (const [index, word] of words.entries()) {
    const limit = index === words.length - 1 ? room - trailing : room;
    if (/[\r\n]$/.test(piece) || (piece !== '' && widthOf(repr(piece + word)) > limit)) {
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
  if (column + widthOf(flat) + trailing <= WIDTH) return flat;
  if (typeof value === 'string') return literals(value, WIDTH - column, trailing).join(`\n${' '.repeat(column)}`);
  if (!(value instanceof Map || Array.isArray(value)) || flat.length === 2) return flat;
  const inner = column + step;
  const entries: [string, Value][] = Array.isArray(value)
    ? value.map((item) => ['', item])
    : Array.from(value, ([key, item]) => [`${repr(key)}: `, item]);
  const closing = value instanceof Tuple && value.length === 1 ? ',)' : flat.slice(-1);
  const items = entries.map(([label, item], index) => {
    const after = index === entries.length - 1 ? trailing + closing.length : 1;
    return label + layOut(item, inner + widthOf(label), after, step);
  });
  return flat.charAt(0).padEnd(step) + items.join(`,\n${' '.repeat(inner)}`) + closing;
}

/** Python's `pprint.pformat`: its literals with sorted keys, broken to fit 80 columns. */
export function prettyPrint(value: Value, indent = 1): string {
  if (typeof value !== 'string' || widthOf(repr(value)) <= WIDTH) return layOut(withSortedKeys(value), 0, 0, indent);
  const pieces = literals(value, WIDTH - 1, 1);
  return pieces.length === 1 ? repr(value) : `(${pieces.join('\n ')})`;
}
