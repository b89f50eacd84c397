import type { Value } from '@saltern/values';
import { keyIn, MAX_DOCUMENT_LENGTH, TOO_LONG } from '@saltern/values';
import { readBlockNode, strayToken } from './block.ts';
import { Document, type DocumentOptions, type EntryOffsets } from './document.ts';
import { YamlError } from './error.ts';

interface ParseYamlOptions {
  /** The name by which errors call the text. */
  readonly file?: string;
  /** Whether a key that a mapping holds twice is an error, as by default, or takes its last value. */
  readonly duplicateKeys?: 'refuse' | 'last';
  /** Whether each mapping is an `OrderedMapping`. */
  readonly ordered?: boolean;
  /** Whether `0644` is octal, as in standard YAML 1.1. By default it is 644, as in an SLS. */
  readonly octal?: boolean;
}

export type YamlLocator = (path: readonly Value[]) => { line: number; column: number } | undefined;

const UNPRINTABLE = /[^\t\n -~\xa0-\ufffd]/;
const DIRECTIVE = /%(?:YAML[ \t]+1\.[12]|TAG[ \t]+(![\w-]*!|!)[ \t]+(\S+))(?![^ \t\n])/y;

const withPlainLineEnds = (text: string): string => text.replace(/^\ufeff/, '').replace(/\r\n?|\x85/g, '\n');

function refuseUnreadable(document: Document): void {
  const { text } = document;
  if (text.length > MAX_DOCUMENT_LENGTH) throw document.badToken(TOO_LONG);
  const at = text.search(UNPRINTABLE);
  if (at < 0) return;
  const code = text.charCodeAt(at).toString(16).padStart(4, '0');
  throw document.badToken(`unacceptable character #x${code}: control characters are not allowed`, { at });
}

function takeMarker(document: Document, marker: '---' | '...'): boolean {
  const found = document.atDocumentEnd() && document.text.startsWith(marker, document.at);
  if (found) document.at += marker.length;
  document.skipGap();
  return found;
}

function readPreamble(document: Document): void {
  document.skipGap();
  const start = document.at;
  for (; document.column === 0 && document.next === '%'; document.skipGap()) {
    const directive = document.take(DIRECTIVE);
    if (!directive) throw document.badToken('found unknown directive name');
    const [, handle, prefix] = directive;
    if (handle && prefix) document.tagPrefixes.set(handle, prefix);
  }
  const hadDirectives = document.at > start;
  if (!takeMarker(document, '---') && hadDirectives) {
    throw document.badStructure('did not find expected <document start>');
  }
}

function readDocument(text: string, options: DocumentOptions): Value {
  const document = new Document(text, options);
  refuseUnreadable(document);
  readPreamble(document);
  const start = document.at;
  const value = readBlockNode(document, -1, 'document');
  document.skipGap();
  while (takeMarker(document, '...'));
  if (document.at === text.length) return value;
  if (!document.atDocumentEnd()) throw strayToken(document, 'did not find expected <document start>');
  if (document.next === '%' && !document.take(DIRECTIVE)) throw document.badToken('found unknown directive name');
  const within = ['expected a single document in the stream', start] as const;
  throw document.badStructure('but found another document', { within, hint: 'A file holds one YAML document.' });
}

/** Reads one YAML 1.1 document as Salt does. Throws a `YamlError`. */
export function parseYaml(text: string, options: ParseYamlOptions = {}): Value {
  return readDocument(withPlainLineEnds(text), options);
}

/** Reads a text once, to find many entries in it. Where a path leads nowhere, its nearest parent is found. */
export function yamlLocator(written: string): YamlLocator {
  const text = withPlainLineEnds(written);
  const offsets: EntryOffsets = new Map();
  let root: Value = null;
  try {
    root = readDocument(text, { duplicateKeys: 'last', offsets });
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
  }
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  return (path) => {
    let node: Value | undefined = root;
    let found: number | undefined;
    for (const step of path) {
      if (!(node instanceof Map || Array.isArray(node))) break;
      const key: Value = node instanceof Map ? keyIn(node, step) : step;
      found = offsets.get(node)?.get(key) ?? found;
      if (node instanceof Map) node = node.get(key);
      else node = typeof key === 'number' ? node[key] : undefined;
    }
    if (found === undefined) return undefined;
    // By halves, since thousands of failed states may each be looked up.
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] as number) <= found) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: found - (starts[low] as number) + 1 };
  };
}

/** Where the entry at a path of keys and indexes is written, or else its nearest parent. */
export function locateInYaml(text: string, path: readonly Value[]): ReturnType<YamlLocator> {
  return yamlLocator(text)(path);
}
