import { isUtf8 } from 'node:buffer';
import { MAX_NESTING, TOO_DEEP, toWritable } from '../document-limits.ts';
import { UserError } from '../errors.ts';
import type { Loose } from '../plain.ts';
import { floatText, repr } from '../print.ts';
import { sortedEntries } from '../sorted-entries.ts';
import { isFloat, toNumber, typeName, type Value } from '../value.ts';

export interface JsonOptions {
  /** Spaces, or the text, for each level. Without it everything is on one line. */
  readonly indent?: number | string;
  readonly sortKeys?: boolean;
  /** Whether what is not ASCII is escaped, as by default. */
  readonly ensureAscii?: boolean;
  /** What stands between items, and between a key and its value. */
  readonly separators?: readonly [item: string, key: string];
}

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
  const lineAt = (depth: number): string => (step === undefined ? '' : `\n${step.repeat(depth)}`);
  const quote = (text: string): string =>
    ensureAscii ? JSON.stringify(text).replace(/[^ -~]/g, unicodeEscape) : JSON.stringify(text);

  function enclose(open: string, parts: readonly string[], close: string, depth: number): string {
    if (parts.length === 0) return open + close;
    const inner = lineAt(depth + 1);
    return open + inner + parts.join(comma + inner) + lineAt(depth) + close;
  }

  function write(value: Value, depth: number): string {
    if (typeof value === 'string') return quote(value);
    if (value instanceof Uint8Array) return quote(bytesText(value));
    if (!(value instanceof Map || Array.isArray(value))) return literal(value);
    if (depth >= MAX_NESTING) throw new UserError(TOO_DEEP);
    if (Array.isArray(value)) {
      const items = value.map((item) => write(item, depth + 1));
      return enclose('[', items, ']', depth);
    }
    const members: string[] = [];
    (sortKeys ? new Map(sortedEntries(value)) : value).forEach((item, key) => {
      members.push(quote(keyText(key)) + colon + write(item, depth + 1));
    });
    return enclose('{', members, '}', depth);
  }

  return write(toWritable(root), 0);
}
