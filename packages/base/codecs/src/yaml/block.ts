import type { Value } from '@saltern/values';
import { readBlockScalar } from './block-scalar.ts';
import type { Document, OpenMapping, Properties } from './document.ts';
import type { YamlError } from './error.ts';
import { readMarkedContent, refuseReservedSign, startsPlain } from './flow.ts';
import { readPlain } from './plain-scalar.ts';
import { readSimpleKey, readSimpleValue } from './simple-scalar.ts';

/** What stands before a node: `---` or nothing, `- `, `key: `, or the `? ` or `: ` of an explicit entry. */
type Lead = 'document' | 'item' | 'value' | 'explicit';

const COLON_HINT = 'Put text that holds ": " in quotes, and check the indentation of this line and the one before.';
const INDENT_HINT = 'Check the indentation and the quotes of this line.';

const misplacedColon = (document: Document): YamlError =>
  document.badToken('mapping values are not allowed in this context', { hint: COLON_HINT });

const misplacedDash = (document: Document): YamlError =>
  document.badToken('block sequence entries are not allowed in this context', {
    hint: 'Start the list on a line of its own, or put the text in quotes.',
  });

/** The error for a token that continues no open collection. */
export function strayToken(document: Document, problem: string, within?: readonly [string, number]): YamlError {
  refuseReservedSign(document);
  if (!document.opensLine && document.atIndicator('-')) return misplacedDash(document);
  if (!document.opensLine && document.atIndicator(':')) return misplacedColon(document);
  return document.badStructure(problem, { within, hint: INDENT_HINT });
}

/** Whether the token here, first on its line, is too far left to be a child of the collection at `indent`. */
function isOutdented(document: Document, indent: number, lead: Lead): boolean {
  const { column, next } = document;
  if (column !== indent) return column < indent;
  if (next === '|' || next === '>') return false;
  return lead === 'item' || !document.atIndicator('-');
}

/** Moves past the `:` that makes a key of what was just read, if there is one. */
function takeColon(document: Document, keyLineStart: number, mayBeKey: boolean): boolean {
  if (document.lineStart === document.at) return false;
  if (document.next !== ':') document.at = document.endOfBlanks(document.at);
  if (!document.atIndicator(':')) return false;
  if (!mayBeKey || document.lineStart !== keyLineStart) throw misplacedColon(document);
  document.at++;
  return true;
}

/** An anchor and a tag that were written on two lines. */
function joined(document: Document, above?: Properties, beside?: Properties): Properties | undefined {
  if (!above || !beside) return above ?? beside;
  if ((above.anchor && beside.anchor) || (above.tag && beside.tag)) {
    throw document.badStructure('found a second anchor or tag on one node', { at: beside.start });
  }
  return { ...beside, ...above };
}

/** Reads the node that belongs to the collection at `indent`, which is -1 for the document. */
export function readBlockNode(document: Document, indent: number, lead: Lead): Value {
  const simple = readSimpleValue(document, indent);
  if (simple !== undefined) return simple;
  // Properties on an earlier line belong to a mapping; those beside its first key belong to that key.
  let above: Properties | undefined;
  let beside: Properties | undefined;
  let start: number;
  let mayOpen: boolean;
  do {
    if (beside) above = joined(document, above, beside);
    document.skipGap();
    const { opensLine } = document;
    if (document.atDocumentEnd() || (opensLine && isOutdented(document, indent, lead))) {
      return document.complete('', true, above);
    }
    start = document.at;
    mayOpen = opensLine || lead === 'item' || lead === 'explicit';
    const key = mayOpen && !above ? readSimpleKey(document) : undefined;
    if (key !== undefined) return readMapping(document, start - document.lineStart, start, key);
    beside = document.readProperties();
  } while (beside && '\n#'.includes(document.next));

  const { lineStart, next } = document;
  const column = start - lineStart;
  const isPlain = startsPlain(document, indent);
  if (!isPlain) {
    if (next === '|' || next === '>') {
      return document.complete(readBlockScalar(document, indent), false, joined(document, above, beside));
    }
    if (next === '-') {
      if (!mayOpen || beside) throw misplacedDash(document);
      return document.complete(readSequence(document, column, column === indent), false, above);
    }
    if (next === '?' || (next === ':' && !beside)) {
      if (mayOpen && !beside) return document.complete(readMapping(document, column, start), false, above);
      throw next === ':' ? misplacedColon(document) : document.badToken('mapping keys are not allowed in this context');
    }
  }
  if (isPlain && mayOpen) document.refuseFalseSpace();
  const marked = isPlain ? readPlain(document, indent) : readMarkedContent(document, beside, false);
  const content = marked === undefined ? '' : marked;
  const isTyped = isPlain || marked === undefined;
  if (!takeColon(document, lineStart, mayOpen)) {
    return document.complete(content, isTyped, above ? joined(document, above, beside) : beside);
  }
  const firstKey = document.complete(content, isTyped, beside);
  return document.complete(readMapping(document, column, start, firstKey), false, above);
}

/** Moves to the next token, and says whether it is at least as far right as the collection at `indent`. */
function continues(document: Document, indent: number): boolean {
  document.skipGap();
  return !document.atDocumentEnd() && (document.column >= indent || !document.opensLine);
}

/** A list may stand at the very indentation of its key, and then ends at the next key. */
function readSequence(document: Document, indent: number, isFlush: boolean): Value {
  const start = document.at;
  const items: Value[] = [];
  document.descend();
  for (;;) {
    const at = document.at++;
    document.addItem(items, readBlockNode(document, indent, 'item'), at);
    if (!continues(document, indent)) break;
    if (document.opensLine && document.column === indent && document.atIndicator('-')) continue;
    if (isFlush) break;
    throw strayToken(document, "did not find expected '-' indicator", ['while parsing a block collection', start]);
  }
  document.ascend();
  return items;
}

const missingKey = (document: Document, mapping: OpenMapping): YamlError =>
  strayToken(document, 'did not find expected key', ['while parsing a block mapping', mapping.start]);

function readKey(document: Document, indent: number, mapping: OpenMapping): Value {
  const simple = readSimpleKey(document);
  if (simple !== undefined) return simple;
  const { at, lineStart } = document;
  const properties = document.readProperties();
  const isPlain = startsPlain(document, indent) && document.next !== '\n';
  if (!isPlain && !properties && !'"\'[{*'.includes(document.next)) throw missingKey(document, mapping);
  if (isPlain) document.refuseFalseSpace();
  const content = isPlain ? readPlain(document, indent) : readMarkedContent(document, properties, false);
  if (document.lineStart !== lineStart || !takeColon(document, lineStart, true)) {
    const hint = 'A key needs ": " after it, and the later lines of a value must be indented.';
    throw document.badToken("could not find expected ':'", { at, hint });
  }
  return content === undefined
    ? document.complete('', true, properties)
    : document.complete(content, isPlain, properties);
}

function readExplicitEntry(document: Document, indent: number, mapping: OpenMapping): void {
  const at = document.at++;
  const key = readBlockNode(document, indent, 'explicit');
  document.skipGap();
  const hasValue = document.opensLine && document.column === indent && document.atIndicator(':');
  if (hasValue) document.at++;
  document.addEntry(mapping, key, hasValue ? readBlockNode(document, indent, 'explicit') : null, at);
}

/** `firstKey` is given when the key and its colon have been read already. */
function readMapping(document: Document, indent: number, start: number, firstKey?: Value): Value {
  const mapping: OpenMapping = { start, entries: document.newMapping() };
  document.descend();
  for (let key = firstKey, at = start; ; key = undefined, at = document.at) {
    if (key === undefined && document.atIndicator('?')) readExplicitEntry(document, indent, mapping);
    else {
      if (key === undefined) key = readKey(document, indent, mapping);
      document.addEntry(mapping, key, readBlockNode(document, indent, 'value'), at);
    }
    if (!continues(document, indent)) break;
    if (!document.opensLine || document.column > indent) throw missingKey(document, mapping);
  }
  document.ascend();
  return document.closeMapping(mapping);
}
