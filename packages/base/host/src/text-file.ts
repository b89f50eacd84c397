import { isUtf8 } from 'node:buffer';
import { splitLines } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { FileAttributes, FileReader, FileWriter } from './files.ts';

/** An edit holds the file in memory several times over. */
export const LARGEST_EDITED_BYTES = 64 * 1024 * 1024;

const BYTE_ORDER_MARK = '\ufeff';

export interface Line {
  readonly text: string;
  /** LF or CRLF, or nothing for a last line that has no end. */
  readonly end: string;
}

/** The lines of an edited file. A bare string is a new line, which ends as the file's first does. */
export type EditedLines = readonly (Line | string)[];

export interface TextFile {
  readonly path: string;
  /** `undefined` when there is no such file, which is edited as if it were empty. */
  readonly bytes: Buffer | undefined;
  readonly mark: string;
  /** All that follows the byte order mark. */
  readonly body: string;
  readonly lines: readonly Line[];
  readonly newline: string;
}

/** A file's next contents, as data. */
export interface Rewrite {
  readonly file: TextFile;
  readonly body: string;
  /** Write into the file itself. Unless this says, one with other names is, so that they stay the same file. */
  readonly keepsInode?: boolean;
}

const UTF8_SEQUENCE_OR_BYTE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

/** UTF-8, with any other byte held as a lone surrogate (Python's `surrogateescape`), so that it can be written back. */
function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(UTF8_SEQUENCE_OR_BYTE, (found) => {
    const sequence = Buffer.from(found, 'latin1');
    return isUtf8(sequence) ? sequence.toString() : String.fromCharCode(...[...sequence].map((byte) => 0xdc00 + byte));
  });
}

function encode(text: string): Buffer {
  const parts = text.split(/([\udc80-\udcff]+)/u);
  // Latin-1 keeps the low byte of each surrogate, which is the byte that it stands for.
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 === 0 ? 'utf8' : 'latin1')));
}

function toLine(whole: string): Line {
  const end = ['\r\n', '\n'].find((ending) => whole.endsWith(ending)) ?? '';
  return { text: whole.slice(0, whole.length - end.length), end };
}

export function parseTextFile(path: string, bytes: Buffer | undefined): TextFile {
  if (bytes?.includes(0)) {
    throw new UserError(`Cannot perform string replacements on a binary file: ${path}`, {
      hint: 'It holds null bytes; if it is UTF-16 text, save it as UTF-8.',
    });
  }
  const text = bytes === undefined ? '' : decode(bytes);
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const body = text.slice(mark.length);
  const lines = splitLines(body).map(toLine);
  return { path, bytes, mark, body, lines, newline: lines[0]?.end || '\n' };
}

export function readTextFile(files: FileReader, path: string): TextFile {
  const status = files.status(path);
  if (status !== undefined && status.kind !== 'file') throw new UserError(`${path} is not a regular file`);
  if ((status?.size ?? 0) > LARGEST_EDITED_BYTES) {
    throw new UserError(`${path} is larger than ${LARGEST_EDITED_BYTES / 2 ** 20} MiB, the most that can be edited`);
  }
  return parseTextFile(path, files.read(path));
}

/** The lines of a user's text. A newline at its end closes the last line and starts no other. */
export const linesOfText = (text: string): string[] => splitLines(text).map((line) => toLine(line).text);

export const textOf = (line: Line | string): string => (typeof line === 'string' ? line : line.text);

export function withoutLeading(text: string, characters: string): string {
  let start = 0;
  while (start < text.length && characters.includes(text.charAt(start))) start++;
  return text.slice(start);
}

export const indentOf = (text: string): string => text.slice(0, text.length - withoutLeading(text, ' \t').length);

export function joinLines({ newline }: TextFile, lines: EditedLines): string {
  const endOf = (line: Line, index: number): string => line.end || (index < lines.length - 1 ? newline : '');
  return lines.map((line, at) => (typeof line === 'string' ? line + newline : line.text + endOf(line, at))).join('');
}

export const withLines = (file: TextFile, lines: EditedLines): Rewrite => ({ file, body: joinLines(file, lines) });

/** The file as it would be read after these lines were written, for edits that build on each other. */
export function afterEdit(file: TextFile, lines: EditedLines): TextFile {
  const body = joinLines(file, lines);
  return { ...file, body, lines: splitLines(body).map(toLine) };
}

export const changesFile = ({ file, body }: Rewrite): boolean => body !== file.body;

export const bytesOf = ({ file, body }: Rewrite): Buffer => encode(file.mark + body);

/** Another process may have written the file since it was read, and its change would be lost. */
export function requireUnchanged({ path, bytes }: TextFile, now: Buffer | undefined): void {
  if (now === undefined || now.equals(bytes ?? Buffer.alloc(0))) return;
  throw new UserError(`${path} was changed by something else while it was being edited, and is left as it is`);
}

/** Writes the file whole or not at all. `whenNew` is for a file that did not exist. */
export function saveTextFile(files: FileWriter, rewrite: Rewrite, whenNew?: FileAttributes): void {
  const { file } = rewrite;
  if (!changesFile(rewrite) && file.bytes !== undefined) return;
  requireUnchanged(file, files.read(file.path));
  const links = files.status(file.path)?.links ?? 0;
  if (links > 0 && (rewrite.keepsInode ?? links > 1)) files.overwrite(file.path, bytesOf(rewrite));
  else files.write(file.path, bytesOf(rewrite), file.bytes === undefined ? whenNew : undefined);
}
