import { isFloat, Tuple, toNumber, type Value } from './value.ts';

/** Python's `str`: text stays as it is, and everything else prints as `repr` does. */
export const str = (value: Value): string => (typeof value === 'string' ? value : repr(value));

/** Python's `repr`. */
export function repr(value: Value): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string') return quote(value, /[\\'"\p{C}\p{Z}]/gu);
  if (value instanceof Uint8Array) return `b${quote(Buffer.from(value).toString('latin1'), /[\\'"]|[^ -~]/g)}`;
  if (value instanceof Map) return `{${Array.from(value, ([key, item]) => `${repr(key)}: ${repr(item)}`).join(', ')}}`;
  if (Array.isArray(value)) {
    const items = value.map(repr).join(', ');
    return value instanceof Tuple ? `(${items}${value.length === 1 ? ',' : ''})` : `[${items}]`;
  }
  return isFloat(value) ? floatText(toNumber(value)) : String(value);
}

/** A float as Python prints it: the shortest digits that read back, with an exponent outside 1e-4 to 1e16. */
export function floatText(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  if (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e16) return value.toExponential().replace(/(e[+-])(\d)$/, '$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const SHORT_ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t', ' ': ' ' };

function quote(text: string, special: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(special, (character) => {
    if (character === '"' || character === "'") return character === mark ? `\\${mark}` : character;
    return SHORT_ESCAPES[character] ?? hexEscape(character.codePointAt(0) as number);
  });
  return mark + body + mark;
}

function hexEscape(code: number): string {
  const hex = code.toString(16);
  if (code <= 0xff) return `\\x${hex.padStart(2, '0')}`;
  return code <= 0xffff ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}
