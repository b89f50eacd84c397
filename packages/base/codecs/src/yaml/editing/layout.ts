// Where things stand in a YAML text, by the `yaml` library's syntax tree. What they mean is for our own reader to say.
// The library's documents are not used: they type scalars by other rules, check keys in quadratic time, and reformat.
import { type CST, Parser } from 'yaml';

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A value, without its anchor, its tag and the comment after it. */
export interface Node extends Span {
  readonly type: CST.Token['type'];
  readonly entries: readonly Entry[];
}

/** A key with its value, or an item with its dash. */
export interface Entry extends Span {
  readonly key?: Span;
  /** The colon or the dash. */
  readonly sign?: Span;
  readonly anchor?: Span;
  readonly tag?: Span;
  /** Absent where nothing is written. */
  readonly value?: Node;
  /** The one that follows, between brackets. */
  readonly comma?: Span;
}

const BETWEEN_ENTRIES = new Set(['space', 'newline', 'comment', 'comma']);

const spanOf = ({ offset, source }: CST.SourceToken): Span => ({ start: offset, end: offset + source.length });

function find(tokens: readonly CST.SourceToken[], type: CST.SourceToken['type']): Span | undefined {
  const token = tokens.find((one) => one.type === type);
  return token && spanOf(token);
}

function entryOf(item: CST.CollectionItem, next: CST.CollectionItem | undefined): Entry[] {
  const [key, value] = [nodeOf(item.key), nodeOf(item.value)];
  const marksIn = (tokens: CST.SourceToken[] = []) => tokens.filter(({ type }) => !BETWEEN_ENTRIES.has(type));
  const parts = [...marksIn(item.start).map(spanOf), key, ...marksIn(item.sep).map(spanOf), value];
  const [first, last] = [parts.find(Boolean), parts.findLast(Boolean)];
  if (!first || !last) return [];
  const marks = item.sep ?? item.start;
  const sign = find(marks, item.sep ? 'map-value-ind' : 'seq-item-ind');
  const [anchor, tag, comma] = [find(marks, 'anchor'), find(marks, 'tag'), find(next?.start ?? [], 'comma')];
  return [{ start: first.start, end: last.end, key, sign, anchor, tag, value, comma }];
}

/** Blank lines at the end belong to the text only under `|+`. */
function blockScalarEnd({ offset, props, source }: CST.BlockScalar): number {
  const marks = props as CST.SourceToken[];
  const header = marks[0]?.source ?? '';
  const body = header.includes('+') ? source.replace(/\r?\n$/, '') : source.trimEnd();
  return body ? offset + marks.reduce((sum, mark) => sum + mark.source.length, body.length) : offset + header.length;
}

function nodeOf(token: CST.Token | null | undefined): Node | undefined {
  if (!token || token.type === 'document') return undefined;
  const { type, offset: start } = token;
  if (token.type === 'block-scalar') return { type, start, end: blockScalarEnd(token), entries: [] };
  if (!('items' in token))
    return token.source ? { type, start, end: start + token.source.length, entries: [] } : undefined;
  const items: CST.CollectionItem[] = token.items;
  const entries = items.flatMap((item, index) => entryOf(item, items[index + 1]));
  const bracket = 'end' in token ? token.end[0] : undefined;
  return { type, start, end: bracket ? bracket.offset + 1 : (entries.at(-1)?.end ?? start), entries };
}

/** `undefined` for a text of comments alone. */
export function layoutOf(text: string): Node | undefined {
  for (const token of new Parser().parse(text)) if (token.type === 'document') return nodeOf(token.value);
  return undefined;
}
