import { posix } from 'node:path';
import { quoteShellWord } from '@saltern/text';
import {
  compareText,
  float,
  integer,
  isArithmetic,
  isInteger,
  isNumeric,
  isTruthy,
  type Mapping,
  str,
  Tuple,
  toNumber,
  typeName,
  UserError,
  type Value,
} from '@saltern/values';
import { defineFilter, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { bytesOf, itemsOf, textOf } from './operands.ts';

function toBool(value: Value): boolean {
  if (typeof value === 'string') return ['yes', '1', 'true'].includes(value.toLowerCase());
  if (isInteger(value)) return value > 0;
  return !isNumeric(value) && !(value instanceof Tuple) && !(value instanceof Uint8Array) && isTruthy(value);
}

/** Text that Python's `int` or `float` reads becomes that number, and other text stays. */
function toNum(value: Value): Value {
  if (isInteger(value)) return value;
  if (isArithmetic(value)) {
    return Number.isFinite(toNumber(value)) ? integer(BigInt(Math.trunc(toNumber(value)))) : value;
  }
  if (typeof value !== 'string') throw new UserError(`expected a string or a number, got '${typeName(value)}'`);
  const text = value
    .trim()
    .replace(/(?<=\d)_(?=\d)/g, '')
    .toLowerCase();
  if (/^[-+]?\d{1,4300}$/.test(text)) return integer(BigInt(text));
  if (/^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan)$/.test(text)) return float(Number(text));
  if (/^[-+]?inf(?:inity)?$/.test(text))
    return text.startsWith('-') ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  return value;
}

/** What cannot be read is 0 bytes, as in Salt. */
function humanToBytes(size: Value, defaultUnit: string, isMetric: boolean): Value {
  const [, amount, written] = /^(\d+(?:\.\d*)?)\s*([a-z]*)$/i.exec(str(size).trim()) ?? [];
  const unit = /^(?:b|([kmgtpezy])(i?b)?)$/.exec((written || defaultUnit).toLowerCase());
  if (amount === undefined || !unit) return 0;
  const power = unit[1] ? 'kmgtpezy'.indexOf(unit[1]) + 1 : 0;
  const [whole, fraction = ''] = amount.split('.');
  const factor = (isMetric && unit[2] === 'b' ? 1000n : 1024n) ** BigInt(power);
  return integer((BigInt(whole + fraction) * factor) / 10n ** BigInt(fraction.length));
}

function toCamelCase(text: string, isUpper: boolean): string {
  const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
  return text
    .split('_')
    .map((word, index) => (index > 0 || isUpper ? capitalized(word) : word))
    .join('');
}

/** Reads the lines of a table that the mysql client drew, into its rows by the column `key`. */
function tableRows(lines: readonly Value[], key: Value): Mapping {
  const [header = [], ...rows] = lines
    .map(textOf)
    .filter((line) => line.startsWith('|'))
    .map((line) =>
      line
        .trim()
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const records = rows.map(
    (cells) => new Map<Value, Value>(header.map((name, index) => [name, toNum(cells[index] ?? '')])),
  );
  if (records.length > 0 && !header.includes(str(key))) throw new UserError(`the table has no column '${str(key)}'`);
  return new Map(records.map((record) => [record.get(key) ?? null, record]));
}

const toNumFilter = defineFilter({}, toNum);

/** `quote` quotes for the shell. `to_bytes` writes only UTF-8. */
export const textFilters: FilterTable = {
  to_bool: defineFilter({}, toBool),
  to_num: toNumFilter,
  str_to_num: toNumFilter,
  to_bytes: defineFilter({ encoding: null, errors: 'strict' }, (value, { encoding }) => {
    if (encoding === null || /^utf[-_]?8$/i.test(str(encoding))) return bytesOf(value);
    throw new UserError(`to_bytes writes only UTF-8, not '${str(encoding)}'`);
  }),
  quote: defineFilter({}, (value) =>
    quoteShellWord(isNumeric(value) ? str(value) : isTruthy(value) ? textOf(value) : ''),
  ),
  skip: defineFilter({}, () => ''),
  is_hex: defineFilter({}, (text) => /^[-+]?(?:0x_?)?[\da-f](?:_?[\da-f])*$/i.test(textOf(text).trim())),
  contains_whitespace: defineFilter({}, (text) => /\s/.test(textOf(text))),
  substring_in_list: defineFilter({ list_to_search: REQUIRED }, (text, { list_to_search }) =>
    itemsOf(list_to_search).some((item) => textOf(item).includes(textOf(text))),
  ),
  sorted_ignorecase: defineFilter({}, (items) =>
    itemsOf(items)
      .map(textOf)
      .sort((left, right) => compareText(left.toLowerCase(), right.toLowerCase())),
  ),
  to_snake_case: defineFilter({}, (text) =>
    textOf(text)
      .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=[^_])(?=\p{Lu}\p{Ll})/gu, '_')
      .toLowerCase(),
  ),
  to_camelcase: defineFilter({ uppercamel: false }, (text, { uppercamel }) =>
    toCamelCase(textOf(text), isTruthy(uppercamel)),
  ),
  human_to_bytes: defineFilter({ default_unit: 'B', handle_metric: false }, (size, { default_unit, handle_metric }) =>
    humanToBytes(size, textOf(default_unit), isTruthy(handle_metric)),
  ),
  path_join: defineFilter({ '*': [], use_posixpath: false }, (first, { '*': rest }) =>
    posix.join(...[first, ...rest].map(textOf)).replace(/(?<=.)\/$/, ''),
  ),
  mysql_to_dict: defineFilter({ key: REQUIRED }, (lines, { key }) => tableRows(itemsOf(lines), key)),
};
