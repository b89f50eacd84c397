import { isUtf8 } from 'node:buffer';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32, createInflateRaw } from 'node:zlib';
import type { ReadOnlyHost } from '@saltern/kit';
import { UserError } from '@saltern/values';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import type { Member } from './member.ts';
import { openZip } from './zip-file.ts';
import { decrypt } from './zip-password.ts';

const [STORED, DEFLATED, LZMA] = [0, 8, 14];
/** By the numbers of APPNOTE, 4.4.5. */
const DECOMPRESSORS = new Map([
  [12, 'bzip2'],
  [LZMA, 'xz'],
  [93, 'zstd'],
  [95, 'xz'],
]);
const LZMA_HAS_END_MARK = 0x2;
const MADE_ON_UNIX = 3;
const [KIND_BITS, SYMLINK] = [0o170000, 0o120000];
const SIZES_FOLLOW_DATA = 0x8;
const NAME_IS_UTF8 = 0x800;
const LONGEST_LINK_BYTES = 4096;

/** From the header of APPNOTE, 5.8.8, to that of a .lzma file. */
async function* asLzmaFile(chunks: AsyncIterable<Uint8Array>, entry: Entry): AsyncGenerator<Uint8Array> {
  const size = Buffer.alloc(8, 0xff);
  if (!(entry.generalPurposeBitFlag & LZMA_HAS_END_MARK)) size.writeBigUInt64LE(BigInt(entry.uncompressedSize));
  let isFirst = true;
  for await (const chunk of chunks) {
    yield isFirst ? Buffer.concat([chunk.subarray(4, 9), size, chunk.subarray(9)]) : chunk;
    isFirst = false;
  }
}

async function* contentOf(zip: ZipFile, entry: Entry, host: ReadOnlyHost, password = ''): AsyncGenerator<Uint8Array> {
  const [name, method] = [nameOf(entry), entry.compressionMethod];
  const program = DECOMPRESSORS.get(method);
  if (method !== STORED && method !== DEFLATED && program === undefined) {
    throw new UserError(`${name} is packed by method ${method}, such as AES or Deflate64, which is not supported`);
  }
  let chunks: AsyncIterable<Uint8Array> = await zip.openReadStreamPromise(entry, { decodeFileData: false });
  if (entry.isEncrypted()) {
    const check = entry.generalPurposeBitFlag & SIZES_FOLLOW_DATA ? entry.lastModFileTime >>> 8 : entry.crc32 >>> 24;
    chunks = decrypt(chunks, password, check);
  }
  if (method === DEFLATED) chunks = pipeline(chunks, createInflateRaw(), () => {});
  if (program) chunks = host.files.decompress(program, method === LZMA ? asLzmaFile(chunks, entry) : chunks);
  let [size, checksum] = [0, 0];
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    [size, checksum] = [size + chunk.length, crc32(chunk, checksum)];
    if (size > entry.uncompressedSize) break;
    yield chunk;
  }
  if (size !== entry.uncompressedSize || checksum !== entry.crc32) throw new UserError(`${name} is damaged`);
}

/** `zip` on Linux writes names in UTF-8 without saying so. */
function nameOf({ generalPurposeBitFlag: flags, fileNameRaw, extraFields }: Entry): string {
  return yauzl.getFileNameLowLevel(isUtf8(fileNameRaw) ? flags | NAME_IS_UTF8 : flags, fileNameRaw, extraFields, false);
}

export async function* zipMembers(path: string, host: ReadOnlyHost, password?: string): AsyncGenerator<Member> {
  const zip = await openZip(host.files.open(path));
  try {
    for await (const entry of zip.eachEntry()) {
      const name = nameOf(entry);
      const unixMode = entry.versionMadeBy >>> 8 === MADE_ON_UNIX ? entry.externalFileAttributes >>> 16 : 0;
      const isLink = (unixMode & KIND_BITS) === SYMLINK && entry.uncompressedSize <= LONGEST_LINK_BYTES;
      const content = (): AsyncIterable<Uint8Array> => contentOf(zip, entry, host, password);
      const isReadable = password !== undefined || !entry.isEncrypted();
      yield {
        name,
        kind: name.endsWith('/') ? 'directory' : isLink ? 'symlink' : 'file',
        // As with unzip, a zip file grants no setuid or setgid.
        mode: unixMode & 0o777 || undefined,
        modified: entry.getLastModDate(),
        target: isLink && isReadable ? (await buffer(content())).toString() : '',
        encrypted: entry.isEncrypted(),
        content,
      };
    }
  } finally {
    zip.close();
  }
}
