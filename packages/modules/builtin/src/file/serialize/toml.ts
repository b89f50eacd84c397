import {
  float,
  integer,
  isInteger,
  isMapping,
  isNumeric,
  messageOf,
  str,
  toNumber,
  UserError,
  type Value,
} from '@saltern/values';
import { parse, stringify, TomlDate } from 'smol-toml';

/** To the library an integer is a bigint and a float is a number, which keeps `1.0` apart from `1`. */
function forLibrary(value: Value): unknown {
  if (isNumeric(value)) return isInteger(value) ? BigInt(value) : toNumber(value);
  if (Array.isArray(value)) return value.map(forLibrary);
  if (!isMapping(value)) return value;
  return Object.fromEntries(Array.from(value, ([key, item]) => [str(key), forLibrary(item)]));
}

function fromLibrary(value: unknown): Value {
  if (typeof value === 'bigint') return integer(value);
  if (typeof value === 'number') return float(value);
  if (Array.isArray(value)) return value.map(fromLibrary);
  if (value instanceof TomlDate) throw new UserError('It holds a date, which would not survive a merge');
  if (typeof value !== 'object' || value === null) return value as Value;
  return new Map(Object.entries(value).map(([key, item]) => [key, fromLibrary(item)]));
}

export function toToml(value: Value): string {
  try {
    return stringify(forLibrary(value), { numbersAsFloat: true });
  } catch (cause) {
    throw new UserError(`The dataset cannot be written as TOML: ${messageOf(cause)}`, { cause });
  }
}

export function parseToml(text: string, file: string): Value {
  try {
    return fromLibrary(parse(text, { integersAsBigInt: true }));
  } catch (cause) {
    throw new UserError(messageOf(cause).split('\n')[0] as string, { place: { file }, cause });
  }
}
