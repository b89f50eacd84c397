import type { Value } from '@saltern/values';
import { QUOTE_HINT } from './cursor.ts';
import type { Document, OpenMapping, Properties } from './document.ts';
import { IN_FLOW, readPlain } from './plain-scalar.ts';
import { readQuoted } from './quoted-scalar.ts';
import { readSimpleWord } from './simple-scalar.ts';

const SIGNS = '-?:,[]{}#&*!|>\'"%@`';

export function startsPlain(document: Document, indent: number): boolean {
  const first = document.next;
  if (!SIGNS.includes(first)) return true;
  if (first !== '-' && (indent === IN_FLOW || (first !== '?' && first !== ':'))) return false;
  return !document.atIndicator(first);
}

/** Complains of a character that no token starts with, which is a better clue than what was expected in its place. */
export function refuseReservedSign(document: Document, inFlow = false): void {
  if (document.atDocumentEnd() || !(inFlow ? '%@`|>' : '%@`').includes(document.next)) return;
  throw document.badToken('found character that cannot start any token', { hint: QUOTE_HINT });
}

/** Reads quoted text, an alias or a collection in brackets. After an anchor or a tag the node may be empty. */
export function readMarkedContent(
  document: Document,
  properties: Properties | undefined,
  inFlow: boolean,
): Value | undefined {
  const first = document.next;
  if (first === '"' || first === "'") return readQuoted(document);
  if (first === '[') return readSequence(document);
  if (first === '{') return readMapping(document);
  if (first === '*' && !properties) return document.readAlias();
  refuseReservedSign(document, inFlow);
  if (properties) return undefined;
  const within = [`while parsing a ${inFlow ? 'flow' : 'block'} node`, document.at] as const;
  throw document.badStructure('did not find expected node content', { within });
}

function readNode(document: Document): Value {
  const first = document.next;
  if (first === '"' || first === '[' || first === '{') return readMarkedContent(document, undefined, true) as Value;
  const simple = readSimpleWord(document);
  if (simple !== undefined) return simple;
  let properties = document.readProperties();
  if (properties) {
    document.skipGap(true);
    properties = document.readProperties(properties);
    document.skipGap(true);
  }
  if (startsPlain(document, IN_FLOW) && !document.atDocumentEnd()) {
    return document.complete(readPlain(document, IN_FLOW), true, properties);
  }
  const content = readMarkedContent(document, properties, true);
  return content === undefined
    ? document.complete('', true, properties)
    : document.complete(content, false, properties);
}

/** Null where the entry, or its key, ends at once. */
function readOptionalNode(document: Document, close: string, endOfKey?: ':'): Value {
  document.skipGap(true);
  const { next } = document;
  const value = next === ',' || next === close || next === endOfKey || next === '' ? null : readNode(document);
  document.skipGap(true);
  return value;
}

function readMapping(document: Document): Value {
  const mapping: OpenMapping = { start: document.at, entries: document.newMapping() };
  readEntries(document, mapping);
  return document.closeMapping(mapping);
}

function readSequence(document: Document): Value {
  const items: Value[] = [];
  readEntries(document, items);
  return items;
}

/** An entry that is no pair has no `value`. A pair in a list is a mapping of its own. */
function add(document: Document, to: Value[] | OpenMapping, at: number, node: Value, value?: Value): void {
  if (!Array.isArray(to)) document.addEntry(to, node, value ?? null, at);
  else if (value === undefined) document.addItem(to, node, at);
  else {
    const pair: OpenMapping = { start: at, entries: document.newMapping() };
    document.addEntry(pair, node, value, at);
    document.addItem(to, document.closeMapping(pair), at);
  }
}

/** Reads from the opening bracket to the closing one. */
function readEntries(document: Document, to: Value[] | OpenMapping): void {
  const { text } = document;
  const close = Array.isArray(to) ? ']' : '}';
  const start = document.at++;
  document.descend();
  for (document.skipGap(true); text[document.at] !== close; document.skipGap(true)) {
    const { at, lineStart } = document;
    const isExplicit = text[at] === '?';
    if (isExplicit) document.at++;
    const node = isExplicit ? readOptionalNode(document, close, ':') : readNode(document);
    document.skipGap(true);
    if (text[document.at] === ':' && (isExplicit || document.lineStart === lineStart)) {
      document.at++;
      add(document, to, at, node, readOptionalNode(document, close));
    } else add(document, to, at, node, isExplicit ? null : undefined);

    if (text[document.at] === ',') document.at++;
    else if (text[document.at] !== close) {
      refuseReservedSign(document, true);
      const within = [`while parsing a flow ${close === ']' ? 'sequence' : 'mapping'}`, start] as const;
      throw document.badStructure(`did not find expected ',' or '${close}'`, { within });
    }
  }
  document.at++;
  document.ascend();
}
