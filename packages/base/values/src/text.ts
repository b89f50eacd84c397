import { errorCode, UserError } from './errors.ts';
import { placeAt } from './place-at.ts';

const LARGEST_TEXT_MIB = 256;

const utf8 = new TextDecoder('utf-8', { fatal: true });

export const splitWords = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** As Python's `str.center`, which puts an odd space on the left only if the width is odd too. */
export function centred(text: string, width: number): string {
  const spare = width - text.length;
  return (' '.repeat(Math.floor(spare / 2) + (spare & width & 1)) + text).padEnd(width);
}

/** Refuses a file that is too large to hold as text, which a caller who knows its size can do before reading it. */
export function checkTextSize(bytes: number, file: string): void {
  if (bytes <= LARGEST_TEXT_MIB * 2 ** 20) return;
  throw new UserError(`The file is larger than the limit of ${LARGEST_TEXT_MIB} MiB for text`, { place: { file } });
}

/** The text of a file that a user wrote, without its byte order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  checkTextSize(bytes.length, file);
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    if (errorCode(cause) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw cause;
    const marked = new TextDecoder().decode(bytes);
    const { line } = placeAt(marked, marked.indexOf('\ufffd'));
    throw new UserError(`The file is not UTF-8 text; line ${line}`, {
      place: { file },
      hint: 'Save it as UTF-8.',
      cause,
    });
  }
}
