import { errorCode, UserError } from './errors.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The text of a file that a user wrote, without its byte order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    if (errorCode(cause) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw cause;
    throw new UserError('The file is not UTF-8 text', { place: { file }, hint: 'Save it as UTF-8.', cause });
  }
}
