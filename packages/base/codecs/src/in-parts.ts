import { randomBytes } from 'node:crypto';
import { isMapping, type Loose, toValue, type Value } from '@saltern/values';
import { CompactMapping } from './compact-mapping.ts';

/** How a format sets out a mapping. An entry's text must depend only on the entry and its depth. */
export interface Layout {
  /** Entries stand between commas, and not only on lines of their own. */
  readonly isJson?: boolean;
  readonly sortsKeys?: boolean;
  /** It sets out only the outermost mapping in this way. */
  readonly isShallow?: boolean;
}

/** No answer has its returns deeper than this. */
const DEEPEST = 5;

function largeIn(value: Value, levels: number, found: CompactMapping[] = []): CompactMapping[] {
  if (typeof value !== 'object') return found;
  if (value instanceof CompactMapping) {
    if (value.isLarge) found.push(value);
  } else if (levels > 0 && (isMapping(value) || Array.isArray(value))) {
    for (const item of value.values()) largeIn(item, levels - 1, found);
  }
  return found;
}

const isSpread = (value: Value): boolean => value instanceof CompactMapping && value.isSpread;

function replaced(value: Value, parts: ReadonlyMap<Value, Value>, levels = DEEPEST): Value {
  if (value instanceof CompactMapping || levels === 0) return parts.get(value) ?? value;
  if (Array.isArray(value))
    return value.flatMap((item) => (isSpread(item) && parts.get(item)) || [replaced(item, parts, levels - 1)]);
  return isMapping(value) ? new Map([...value].map(([key, item]) => [key, replaced(item, parts, levels - 1)])) : value;
}

/** Where the entry `{mark: mark}`, or the item `mark`, stands in a text, and what would stand between it and another. */
function placeOf(mark: string, text: string, isJson = false): { start: number; end: number; between: string } {
  const [first, last] = [text.indexOf(mark), text.lastIndexOf(mark) + mark.length];
  const lineStart = text.lastIndexOf('\n', first) + 1;
  const margin = /^[- ]*/.exec(text.slice(lineStart, first))?.[0] ?? '';
  // Each item of a list has a dash, and only the first entry of a mapping that is such an item.
  const newLine = `\n${last - first === mark.length ? margin : ' '.repeat(margin.length)}`;
  if (isJson) return { start: first - 1, end: last + 1, between: lineStart > 0 ? `,${newLine}` : ', ' };
  return { start: lineStart + margin.length, end: `${text}\n`.indexOf('\n', last), between: newLine };
}

/**
 * The text that `write` makes of a value, in pieces, with only a part of each large `CompactMapping` unpacked at a time.
 * Each is first written as one marked entry, which shows what the format puts around it.
 */
export function* textInParts(loose: Loose, write: (value: Value) => string, layout: Layout): Generator<string> {
  const value = toValue(loose);
  const marks = new Map(
    largeIn(value, layout.isShallow ? 0 : DEEPEST).map((large) => [large, `x${randomBytes(12).toString('hex')}`]),
  );
  if (marks.size === 0) return yield write(value);
  const marked = new Map<Value, Value>(
    [...marks].map(([large, mark]) => [large, large.isSpread ? [mark] : new Map([[mark, mark]])]),
  );
  const frame = write(replaced(value, marked));
  const places = [...marks].map(([large, mark]) => ({ large, ...placeOf(mark, frame, layout.isJson) }));
  let done = 0;
  for (const { large, start, end, between } of places.sort((one, other) => one.start - other.start)) {
    let before = frame.slice(done, start);
    for (const part of large.parts(layout.sortsKeys && !large.isSpread)) {
      const shown = large.isSpread ? [...part].map((entry) => new Map([entry])) : part;
      const text = write(replaced(value, new Map(marked).set(large, shown)));
      yield before + text.slice(start, text.length - (frame.length - end));
      before = between;
    }
    done = end;
  }
  yield frame.slice(done);
}
