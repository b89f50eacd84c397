import { isUtf8 } from 'node:buffer';
import type { Loose } from '@saltern/values';
import {
  floatText,
  isFloat,
  MAX_NESTING,
  type Mapping,
  repr,
  sortedEntries,
  TOO_DEEP,
  toNumber,
  toWritable,
  typeName,
  UserError,
  type Value,
  WholeFloat,
} from '@saltern/values';

export interface JsonOptions {
  /** Spaces, or the text, for each level. Without it everything is on one line. */
  readonly indent?: number | string;
  readonly sortKeys?: boolean;
  /** Whether what is not ASCII is escaped, as by default. */
  readonly ensureAscii?: boolean;
  /** What stands between items, and between a key and its value. */
  readonly separators?: readonly [item: string, key: string];
  /** The text for bytes, which Python refuses. By default it is their UTF-8, or else their `repr`. */
  readonly textOfBytes?: (bytes: Uint8Array) => string;
}

const MAX_LABELS = 100;
const ESCAPED = /[^ !#-[\]-~]/;

function literal(value: Value): string {
  if (!isFloat(value)) return String(value);
  const number = toNumber(value);
  return Number.isFinite(number) ? floatText(number) : String(number);
}

const bytesText = (bytes: Uint8Array): string => (isUtf8(bytes) ? Buffer.from(bytes).toString() : repr(bytes));

function keyText(key: Value, textOfBytes: (bytes: Uint8Array) => string): string {
  if (key instanceof Map || Array.isArray(key)) {
    throw new UserError(`keys must be str, int, float, bool or None, not ${typeName(key)}`);
  }
  return key instanceof Uint8Array ? textOfBytes(key) : literal(key);
}

export const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Writes JSON as Python's `json.dumps` does. */
export function toJson(root: Loose, options: JsonOptions = {}): string {
  const { indent, sortKeys, ensureAscii = true, separators, textOfBytes = bytesText } = options;
  const step = typeof indent === 'number' ? ' '.repeat(Math.max(indent, 0)) : indent;
  const comma = separators?.[0] ?? (step === undefined ? ', ' : ',');
  const colon = separators?.[1] ?? ': ';
  const quote = (text: string): string => {
    if (!ESCAPED.test(text)) return `"${text}"`;
    return ensureAscii ? JSON.stringify(text).replace(/[^ -~]/g, unicodeEscape) : JSON.stringify(text);
  };

  // The same few keys come again and again.
  const labels = new Map<Value, string>();
  function labelOf(key: Value): string {
    const label = quote(keyText(key, textOfBytes)) + colon;
    if (labels.size < MAX_LABELS) labels.set(key, label);
    return label;
  }

  /** `line` is what starts a line at this depth. */
  function write(value: Value, depth: number, line: string): string {
    if (typeof value === 'string') return quote(value);
    if (typeof value !== 'object' || value === null || value instanceof WholeFloat) return literal(value);
    if (value instanceof Uint8Array) return quote(textOfBytes(value));
    if (depth >= MAX_NESTING) throw new UserError(TOO_DEEP);
    if (Array.isArray(value)) return value.length === 0 ? '[]' : writeList(value, depth + 1, line);
    return value.size === 0 ? '{}' : writeMapping(value, depth + 1, line);
  }

  function writeList(items: Value[], depth: number, line: string): string {
    const inner = line + (step ?? '');
    return `[${inner}${items.map((item) => write(item, depth, inner)).join(comma + inner)}${line}]`;
  }

  function writeMapping(entries: Mapping, depth: number, line: string): string {
    const inner = line + (step ?? '');
    const parts: string[] = [];
    (sortKeys ? new Map(sortedEntries(entries)) : entries).forEach((item, key) => {
      parts.push((labels.get(key) ?? labelOf(key)) + write(item, depth, inner));
    });
    return `{${inner}${parts.join(comma + inner)}${line}}`;
  }

  return write(toWritable(root), 0, step === undefined ? '' : '\n');
}
