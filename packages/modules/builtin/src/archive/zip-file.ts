import { Readable } from 'node:stream';
import type { OpenFile } from '@saltern/kit';
import yauzl, { type ZipFile } from 'yauzl';

const CHUNK_BYTES = 64 * 1024;
const END_MARK = Buffer.from('PK\x05\x06', 'latin1');
const ZIP64_MARK = 0x07064b50;
const [END_BYTES, ZIP64_LOCATOR_BYTES, LONGEST_COMMENT_BYTES] = [22, 20, 0xffff];

/** Where the zip file lies in a file that has a launcher before it or padding after it (APPNOTE, 4.3.16). */
function extentOf({ size, readAt }: OpenFile): { start: number; end: number } {
  const from = Math.max(0, size - ZIP64_LOCATOR_BYTES - END_BYTES - LONGEST_COMMENT_BYTES);
  const tail = readAt(from, size - from);
  const at = tail.length < END_BYTES ? -1 : tail.lastIndexOf(END_MARK, tail.length - END_BYTES);
  if (at < 0) return { start: 0, end: size };
  const isZip64 = at >= ZIP64_LOCATOR_BYTES && tail.readUInt32LE(at - ZIP64_LOCATOR_BYTES) === ZIP64_MARK;
  const start = isZip64 ? 0 : from + at - tail.readUInt32LE(at + 12) - tail.readUInt32LE(at + 16);
  return { start: Math.max(0, start), end: Math.min(size, from + at + END_BYTES + tail.readUInt16LE(at + 20)) };
}

class PartOfFile extends yauzl.RandomAccessReader {
  constructor(
    private readonly file: OpenFile,
    private readonly start: number,
  ) {
    super();
  }

  override _readStreamForRange(from: number, to: number): Readable {
    const { file, start } = this;
    function* chunks(): Generator<Buffer> {
      for (let at = from; at < to; at += CHUNK_BYTES) yield file.readAt(start + at, Math.min(CHUNK_BYTES, to - at));
    }
    return Readable.from(chunks(), { objectMode: false });
  }

  override close(done: (error: Error | null) => void): void {
    this.file.close();
    done(null);
  }
}

export function openZip(file: OpenFile): Promise<ZipFile> {
  const { start, end } = extentOf(file);
  const options = { autoClose: false, decodeStrings: false };
  return yauzl.fromRandomAccessReaderPromise(new PartOfFile(file, start), end - start, options);
}
