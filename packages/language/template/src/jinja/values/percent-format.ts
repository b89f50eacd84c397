import { isNumeric, Tuple, toNumber } from '@saltern/values';
import { fail } from '../faults.ts';
import { checkTextLength } from '../limits.ts';
import { isIndex, repeatText, reprOf, textOf } from './conversion.ts';
import { floatDigits, integerDigits, isNegative, truncated } from './decimal.ts';
import { characters, type Item, substring, typeOf } from './item.ts';
import { defined } from './undefined.ts';

const DIRECTIVE = /%(?:\(([^()]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs;

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
  readonly style: string;
}

/** Python's `ascii`. */
export const asciiOf = (item: Item): string =>
  reprOf(item).replace(/[^\0-\x7f]/gu, (character) => {
    const hex = (character.codePointAt(0) as number).toString(16);
    return hex.length <= 2
      ? `\\x${hex}`
      : hex.length <= 4
        ? `\\u${hex.padStart(4, '0')}`
        : `\\U${hex.padStart(8, '0')}`;
  });

export const characterOf = (code: number): string =>
  code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : fail('%c arg not in range(0x110000)');

function formatNumber(item: Item, { flags, width, precision, style }: Directive): string {
  const wantsFloat = 'eEfFgG'.includes(style);
  const needsInteger = 'oxX'.includes(style);
  if (!isIndex(item) && (needsInteger || !isNumeric(item))) {
    const type = typeOf(defined(item));
    fail(
      wantsFloat
        ? `must be real number, not ${type}`
        : `%${style} format: ${needsInteger ? 'an integer' : 'a real number'} is required, not ${type}`,
    );
  }
  const signOf = (negative: boolean): string =>
    negative ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
  let lead: string;
  let body: string;
  if (wantsFloat)
    [lead, body] = [
      signOf(isNegative(toNumber(item))),
      floatDigits(toNumber(item), style, precision, flags.includes('#')),
    ];
  else {
    const whole = isIndex(item) ? BigInt(item) : truncated(toNumber(item));
    const { prefix, digits } = integerDigits(whole, style);
    [lead, body] = [
      signOf(whole < 0n) + (flags.includes('#') ? prefix : ''),
      repeatText('0', (precision ?? 0) - digits.length) + digits,
    ];
  }
  const zeros = flags.includes('0') && !flags.includes('-') ? repeatText('0', width - lead.length - body.length) : '';
  return lead + zeros + body;
}

function formatItem(item: Item, directive: Directive): string {
  const { style, precision } = directive;
  if (style === 'c') {
    if (isIndex(item)) return characterOf(Number(item));
    return typeof item === 'string' && characters(item).length === 1 ? item : fail('%c requires int or char');
  }
  if (!'sra'.includes(style)) return formatNumber(item, directive);
  const text = style === 's' ? textOf(item) : style === 'r' ? reprOf(item) : asciiOf(item);
  return precision === undefined ? text : substring(text, 0, precision);
}

/** Python's `format % values`. */
export function percentFormat(format: string, values: Item): string {
  const positional: readonly Item[] = values instanceof Tuple ? values : [values];
  let [used, length] = [0, 0];
  const next = (): Item =>
    used < positional.length ? (positional[used++] as Item) : fail('not enough arguments for format string');
  const named = (key: string): Item => {
    if (!(values instanceof Map)) return fail('format requires a mapping');
    used = positional.length;
    return values.has(key) ? (values.get(key) as Item) : fail(reprOf(key));
  };
  const amount = (written: string): number => {
    const item = written === '*' ? next() : Number(written);
    return written !== '*' || isIndex(item) ? Number(item) : fail('* wants int');
  };
  const text = format.replace(
    DIRECTIVE,
    (
      whole,
      key: string | undefined,
      flags: string,
      widthText: string,
      precisionText: string | undefined,
      style: string,
      at: number,
    ) => {
      if (whole === '%%') return '%';
      if (style === '') fail('incomplete format');
      const width = amount(widthText);
      const precision = precisionText === undefined ? undefined : Math.max(0, amount(precisionText));
      const item = key === undefined ? next() : named(key);
      if (!'sracdiuoxXeEfFgG'.includes(style)) {
        fail(
          `unsupported format character '${style}' (0x${style.charCodeAt(0).toString(16)}) at index ${at + whole.length - 1}`,
        );
      }
      const body = formatItem(item, { flags, width, precision, style });
      const padding = repeatText(' ', Math.abs(width) - characters(body).length);
      length += body.length + padding.length;
      checkTextLength(length);
      return flags.includes('-') || width < 0 ? body + padding : padding + body;
    },
  );
  // Python takes whatever can be subscripted for a mapping, whose entries need not be used.
  const isMappingLike = ['dict', 'list', 'range'].includes(typeOf(values));
  return used < positional.length && !isMappingLike
    ? fail('not all arguments converted during string formatting')
    : text;
}
