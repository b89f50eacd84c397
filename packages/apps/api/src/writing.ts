import { isCollection, isMapping, type Loose, repr, toValue, UserError, type Value } from '@saltern/values';

/** A little less than the codecs take. */
const DEEPEST = 250;

function writable(value: Value, depth: number): Value {
  if (!isCollection(value)) return value;
  if (depth >= DEEPEST) return '<nested too deeply>';
  if (!isMapping(value)) return (value as Value[]).map((item) => writable(item, depth + 1));
  return new Map([...value].map(([key, item]) => [isCollection(key) ? repr(key) : key, writable(item, depth + 1)]));
}

/** A minion may return what a codec refuses, and that must cost no other minion's return, and end no stream. */
export function writeWith(codec: (value: Loose) => string, value: Loose): string {
  try {
    return codec(value);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return codec(writable(toValue(value), 0));
  }
}
