import { isAscii, isUtf8 } from 'node:buffer';
import { splitLines } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { FileAttributes, FileReader, FileWriter } from './files.ts';

/** The text and what an edit adds to it must fit in one string, which holds 512 MiB. */
export const LARGEST_EDITED_BYTES = 400 * 2 ** 20;
const MOST_EDITED_LINES = 10_000_000;

/** What an edit may need of the heap: for each byte of the file, and for each line if it goes by lines. */
const HEAP_BYTES = { aByte: 3, aLine: 200 };
const PIECE = 2 ** 20;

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
  /** Split when first asked for, as they take several times the memory of the text. */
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

/** A process whose heap overflows is ended without a word to the user. */
function requireMemory(path: string, bytes: number): void {
  if (bytes < 16 * PIECE || bytes < process.getBuiltinModule('node:v8').getHeapStatistics().total_available_size)
    return;
  throw new UserError(`${path} is too large for this machine: it needs ${Math.ceil(bytes / PIECE)} MiB of memory`, {
    hint: 'If the machine has that much to spare, allow it with NODE_OPTIONS=--max-old-space-size=MIB.',
  });
}

/** Each piece ends before a place at which `mayCut` holds. */
function inPieces<T>(length: number, mayCut: (at: number) => boolean, convert: (from: number, to: number) => T): T[] {
  const pieces: T[] = [];
  for (let from = 0, to = PIECE; from < length; from = to, to += PIECE) {
    while (to < length && !mayCut(to)) to++;
    pieces.push(convert(from, to));
  }
  return pieces;
}

function escaped(found: string): string {
  const sequence = Buffer.from(found, 'latin1');
  return isUtf8(sequence) ? sequence.toString() : String.fromCharCode(...[...sequence].map((byte) => 0xdc00 + byte));
}

/** UTF-8, with any other byte held as a lone surrogate (Python's `surrogateescape`), so that it can be written back. */
function decode(bytes: Buffer): string {
  // Node keeps a large text outside the heap only if it is asked for as Latin-1.
  if (isUtf8(bytes)) return bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8');
  return inPieces(
    bytes.length,
    (at) => bytes.readUInt8(at) >> 6 !== 0b10,
    (from, to) => bytes.toString('latin1', from, to).replace(UTF8_SEQUENCE_OR_BYTE, escaped),
  ).join('');
}

function encode(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  // Latin-1 keeps the low byte of each surrogate, which is the byte that it stands for.
  const bytesOfPart = (part: string, index: number): Buffer => Buffer.from(part, index % 2 === 0 ? 'utf8' : 'latin1');
  const pieces = inPieces(
    text.length,
    (at) => (text.codePointAt(at - 1) as number) <= 0xffff,
    (from, to) =>
      Buffer.concat(
        text
          .slice(from, to)
          .split(/([\udc80-\udcff]+)/u)
          .map(bytesOfPart),
      ),
  );
  return Buffer.concat(pieces);
}

/** The line that starts at `from`. */
function lineAt(text: string, from = 0): Line {
  const feed = text.indexOf('\n', from);
  if (feed < 0) return { text: text.slice(from), end: '' };
  const end = text[feed - 1] === '\r' ? '\r\n' : '\n';
  return { text: text.slice(from, feed + 1 - end.length), end };
}

function linesIn(path: string, body: string): Line[] {
  let count = 0;
  for (let at = 0; at < body.length; at = body.indexOf('\n', at) + 1 || body.length) count++;
  if (count > MOST_EDITED_LINES) {
    throw new UserError(
      `${path} has more than ${MOST_EDITED_LINES / 1e6} million lines, the most that can be edited by line`,
      {
        hint: 'file.replace and file.search have no limit on lines.',
      },
    );
  }
  requireMemory(path, count * HEAP_BYTES.aLine + body.length * HEAP_BYTES.aByte);
  let at = 0;
  return Array.from({ length: count }, () => {
    const line = lineAt(body, at);
    at += line.text.length + line.end.length;
    return line;
  });
}

function withBody({ path, bytes, mark, newline }: Omit<TextFile, 'body' | 'lines'>, body: string): TextFile {
  let lines: Line[] | undefined;
  return {
    ...{ path, bytes, mark, body, newline },
    get lines() {
      lines ??= linesIn(path, body);
      return lines;
    },
  };
}

export function parseTextFile(path: string, bytes: Buffer | undefined): TextFile {
  if (bytes?.includes(0)) {
    throw new UserError(`Cannot perform string replacements on a binary file: ${path}`, {
      hint: 'It holds null bytes; if it is UTF-16 text, save it as UTF-8.',
    });
  }
  requireMemory(path, (bytes?.length ?? 0) * HEAP_BYTES.aByte * (bytes && isAscii(bytes) ? 1 : 2));
  const text = bytes === undefined ? '' : decode(bytes);
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  return withBody({ path, bytes, mark, newline: lineAt(text).end || '\n' }, text.slice(mark.length));
}

export function readTextFile(files: FileReader, path: string): TextFile {
  const status = files.status(path);
  if (status !== undefined && status.kind !== 'file') throw new UserError(`${path} is not a regular file`);
  if ((status?.size ?? 0) > LARGEST_EDITED_BYTES) {
    throw new UserError(
      `${path} is larger than ${LARGEST_EDITED_BYTES / 2 ** 20} MiB, the most that can be edited or searched`,
    );
  }
  return parseTextFile(path, files.read(path));
}

/** The lines of a user's text. A newline at its end closes the last line and starts no other. */
export const linesOfText = (text: string): string[] => splitLines(text).map((line) => lineAt(line).text);

export const textOf = (line: Line | string): string => (typeof line === 'string' ? line : line.text);

export function withoutLeading(text: string, characters: string): string {
  let start = 0;
  while (start < text.length && characters.includes(text.charAt(start))) start++;
  return text.slice(start);
}

export const indentOf = (text: string): string => text.slice(0, text.length - withoutLeading(text, ' \t').length);

export function joinLines({ newline }: TextFile, lines: EditedLines): string {
  const endOf = (line: Line, index: number): string => line.end || (index < lines.length - 1 ? newline : '');
  const piece = (from: number, to: number): string =>
    lines
      .slice(from, to)
      .map((line, at) => (typeof line === 'string' ? line + newline : line.text + endOf(line, from + at)))
      .join('');
  return inPieces(lines.length, () => true, piece).join('');
}

export const withLines = (file: TextFile, lines: EditedLines): Rewrite => ({ file, body: joinLines(file, lines) });

/** The file as it would be read after these lines were written, for edits that build on each other. */
export const afterEdit = (file: TextFile, lines: EditedLines): TextFile => withBody(file, joinLines(file, lines));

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
