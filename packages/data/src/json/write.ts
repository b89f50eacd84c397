import { isUtf8 } from 'node:buffer';
import { MAX_NESTING, TOO_DEEP, toWritable } from '../document-limits.ts';
import { UserError } from '../errors.ts';
import type { Loose } from '../plain.ts';
import { floatText, repr } from '../print.ts';
import { sortedEntries } from '../sorted-entries.ts';
import { isFloat, toNumber, typeName, type Value, WholeFloat } from '../value.ts';

export interface JsonOptions {
  /** Spaces, or the text, for each level. Without it everything is on one line. */
  readonly indent?: number | string;
  readonly sortKeys?: boolean;
  /** Whether what is not ASCII is escaped, as by default. */
  readonly ensureAscii?: boolean;
  /** What stands between items, and between a key and its value. */
  readonly separators?: readonly [item: string, key: string];
}

const MAX_LABELS = 100;
const ESCAPED = /[^ !#-[\]-~]/;

function literal(value: Value): string {
  if (!isFloat(value)) return String(value);
  const number = toNumber(value);
  return Number.isFinite(number) ? floatText(number) : String(number);
}

const bytesText = (bytes: Uint8Array): string => (isUtf8(bytes) ? Buffer.from(bytes).toString() : repr(bytes));

function keyText(key: Value): string {
  if (key instanceof Map || Array.isArray(key)) {
    throw new UserError(`keys must be str, int, float, bool or None, not ${typeName(key)}`);
  }
  return key instanceof Uint8Array ? bytesText(key) : literal(key);
}

const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Writes JSON as Python's `json.dumps` does. Bytes, which Python refuses, are written as text. */
export function toJson(root: Loose, { indent, sortKeys, ensureAscii = true, separators }: JsonOptions = {}): string {
  const step = typeof indent === 'number' ? ' '.repeat(Math.max(indent, 0)) : indent;
  const [comma, colon] = separators ?? [step === undefined ? ', ' : ',', ': '];
  const quote = (text: string): string => {
    if (!ESCAPED.test(text)) return `"${text}"`;
    return ensureAscii ? JSON.stringify(text).replace(/[^ -~]/g, unicodeEscape) : JSON.stringify(text);
  };

  // The same few keys come again and again.
  const labels = new Map<Value, string>();
  function labelOf(key: Value): string {
    const label = quote(keyText(key)) + colon;
    if (labels.size < MAX_LABELS) labels.set(key, label);
    return label;
  }

  /** `line` is what starts a line at this depth. */
  function write(value: Value, depth: number, line: string): string {
    if (typeof value === 'string') return quote(value);
    if (typeof value !== 'object' || value === null || value instanceof WholeFloat) return literal(value);
    if (value instanceof Uint8Array) return quote(bytesText(value));
    if (depth >= MAX_NESTING) throw new UserError(TOO_DEEP);
    const inner = line + (step ?? '');
    const parts: string[] = [];
    if (Array.isArray(value)) for (const item of value) parts.push(write(item, depth + 1, inner));
    else {
      (sortKeys ? new Map(sortedEntries(value)) : value).forEach((item, key) => {
        parts.push((labels.get(key) ?? labelOf(key)) + write(item, depth + 1, inner));
      });
    }
    const members = parts.length === 0 ? '' : inner + parts.join(comma + inner) + line;
    return Array.isArray(value) ? `[${members}]` : `{${members}}`;
  }

  return write(toWritable(root), 0, step === undefined ? '' : '\n');
}
