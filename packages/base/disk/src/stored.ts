import { pack, unpack } from '@saltern/codecs';
import { type Loose, UserError, type Value } from '@saltern/values';

const FORMAT = 1;

/** What a minion keeps in its data and socket folders is msgpack, behind the version of its format. */
export const packStored = (content: Loose): Buffer => pack([FORMAT, content]);

export function unpackStored(bytes: Uint8Array, file: string): Value {
  let stored: Value;
  try {
    stored = unpack(bytes);
  } catch (cause) {
    throw new UserError('This file is damaged', { place: { file }, cause });
  }
  if (Array.isArray(stored) && stored[0] === FORMAT) return stored[1] ?? null;
  throw new UserError('This file is from a newer release of Saltern', { place: { file } });
}
