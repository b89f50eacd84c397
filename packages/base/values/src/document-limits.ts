import { UserError } from './errors.ts';
import { type Loose, toValue } from './plain.ts';
import type { Value } from './value.ts';

/** The longest YAML or JSON text that is read, in characters. */
export const MAX_DOCUMENT_LENGTH = 64 * 1024 * 1024;

/** How deep lists and mappings may nest in a document that is read or written. */
export const MAX_NESTING = 256;

export const TOO_LONG = `The document is longer than ${MAX_DOCUMENT_LENGTH / 1024 / 1024} million characters`;
export const TOO_DEEP = `Lists and mappings are nested more than ${MAX_NESTING} deep`;

/** The value to write. A template can make a list that holds itself, which is its fault and no bug of ours. */
export function toWritable(loose: Loose): Value {
  try {
    return toValue(loose);
  } catch (cause) {
    throw cause instanceof RangeError ? new UserError(TOO_DEEP, { cause }) : cause;
  }
}
