import { isFloat, toNumber } from '@saltern/values';
import { fail } from '../faults.ts';
import { checkTextLength } from '../limits.ts';
import { isIndex, repeatText, reprOf, textOf } from './conversion.ts';
import { floatDigits, integerDigits, isNegative } from './decimal.ts';
import { characters, type Item, substring, typeOf, unmarked } from './item.ts';
import { asciiOf, characterOf } from './percent-format.ts';
import { defined } from './undefined.ts';

const SPECIFICATION = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)([,_])?(?:\.(\d+))?(.?)$/su;
const FIELD = /\{\{|\}\}|\{([^{}]*(?:\{[^{}]*\}[^{}]*)*)\}|[{}]/g;
const FIELD_PARTS = /^([^.[!:]*)((?:\.[^.[!:]+|\[[^\]]+\])*)(?:!(.))?(?::(.*))?$/s;

interface Specification {
  readonly fill: string;
  readonly align?: string;
  readonly sign?: string;
  readonly alternate: boolean;
  readonly zero: boolean;
  readonly width: number;
  readonly separator?: string;
  readonly precision?: number;
  readonly style: string;
}

function readSpecification(text: string): Specification {
  const [, fill, align, sign, alternate, zero, width, separator, precision, style = ''] =
    SPECIFICATION.exec(text) ?? fail('Invalid format specifier');
  return {
    fill: fill ?? zero ?? ' ',
    align,
    sign,
    alternate: !!alternate,
    zero: !!zero,
    width: Number(width),
    separator,
    precision: precision ? Number(precision) : undefined,
    style,
  };
}

function aligned(lead: string, body: string, align: string, { fill, width }: Specification): string {
  const missing = width - lead.length - characters(body).length;
  if (align === '=') return lead + repeatText(fill, missing) + body;
  const before = align === '>' ? missing : align === '^' ? Math.floor(missing / 2) : 0;
  return repeatText(fill, before) + lead + body + repeatText(fill, missing - before);
}

/** Zeros that pad a number are grouped like its digits. */
function inGroups(digits: string, separator: string, size: number, width: number): string {
  const padded = repeatText('0', width - Math.floor((width - 1) / (size + 1)) - digits.length) + digits;
  const groups: string[] = [];
  for (let end = padded.length; end > 0; end -= size) groups.push(padded.slice(Math.max(0, end - size), end));
  return groups.reverse().join(separator);
}

function laidOut(negative: boolean, prefix: string, whole: string, tail: string, specification: Specification): string {
  const { sign, separator, style, fill, width, zero, align = zero ? '=' : '>' } = specification;
  const lead = (negative ? '-' : sign === '+' || sign === ' ' ? sign : '') + prefix;
  if (!separator || !whole) return aligned(lead, whole + tail, align, specification);
  const size = /[boxX]/.test(style) ? 4 : 3;
  if (/[cn]/.test(style) || (size === 4 && separator === ',')) fail(`Cannot specify '${separator}' with '${style}'.`);
  const padTo = fill === '0' && align === '=' ? width - lead.length - tail.length : 0;
  return aligned(lead, inGroups(whole, separator, size, padTo) + tail, align, specification);
}

/** Python's `format(item, text)`. */
function formatItem(original: Item, text: string): string {
  if (text === '') return textOf(original);
  const item = unmarked(defined(original));
  if (typeof item !== 'string' && !isIndex(item) && !isFloat(item))
    fail(`unsupported format string passed to ${typeOf(item)}.__format__`);
  const specification = readSpecification(text);
  const { style, precision, alternate, align, sign, separator } = specification;
  if (typeof item === 'string') {
    if (style !== '' && style !== 's') fail(`Unknown format code '${style}' for object of type 'str'`);
    if (sign || alternate || separator || align === '=') fail(`'${text}' is not allowed in string format specifier`);
    return aligned('', substring(item, 0, precision), align ?? '<', specification);
  }
  if (isIndex(item) && 'bcdoxXn'.includes(style)) {
    if (precision !== undefined) fail('Precision not allowed in integer format specifier');
    const { prefix, digits } = integerDigits(BigInt(item), style);
    return laidOut(
      Number(item) < 0,
      alternate ? prefix : '',
      style === 'c' ? characterOf(Number(item)) : digits,
      '',
      specification,
    );
  }
  if (!'eEfFgGn%'.includes(style)) fail(`Unknown format code '${style}' for object of type '${typeOf(item)}'`);
  const number = toNumber(item);
  const digits =
    style === '%'
      ? `${floatDigits(number * 100, 'f', precision, alternate)}%`
      : floatDigits(number, style === 'n' ? 'g' : style, precision, alternate);
  const tail = digits.replace(/^\d+/, '');
  return laidOut(isNegative(number), '', digits.slice(0, digits.length - tail.length), tail, specification);
}

const CONVERSIONS: Record<string, (item: Item) => string> = { s: textOf, r: reprOf, a: asciiOf };
const asKey = (text: string): string | number => (/^\d+$/.test(text) ? Number(text) : text);

/** Python's `str.format`. `member` follows the `.name` and `[key]` parts of a field. */
export function braceFormat(
  format: string,
  positional: readonly Item[],
  named: ReadonlyMap<Item, Item>,
  member: (owner: Item, key: string | number) => Item,
): string {
  let [automatic, isManual, length] = [0, false, 0];
  const argument = (name: string): Item => {
    const key = name === '' ? automatic++ : asKey(name);
    if (typeof key === 'string') return named.has(key) ? (named.get(key) as Item) : fail(reprOf(key));
    isManual ||= name !== '';
    if (isManual && automatic > 0) fail('cannot switch from manual field specification to automatic field numbering');
    return key < positional.length ? (positional[key] as Item) : fail('tuple index out of range');
  };
  const fill = (text: string): string =>
    text.replace(FIELD, (whole, field: string | undefined) => {
      if (field === undefined)
        return whole.length === 2 ? whole.slice(1) : fail(`Single '${whole}' encountered in format string`);
      const [, name = '', path = '', conversion, specification = ''] =
        FIELD_PARTS.exec(field) ?? fail(`invalid field {${field}} in format string`);
      let item = argument(name);
      for (const [, attribute, key] of path.matchAll(/\.([^.[]+)|\[([^\]]+)\]/g))
        item = member(item, attribute ?? asKey(key as string));
      if (conversion) item = (CONVERSIONS[conversion] ?? fail(`Unknown conversion specifier ${conversion}`))(item);
      const result = formatItem(item, fill(specification));
      length += result.length;
      checkTextLength(length);
      return result;
    });
  return fill(format);
}
