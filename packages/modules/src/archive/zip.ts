import { isUtf8 } from 'node:buffer';
import { constants } from 'node:fs';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32, createInflateRaw } from 'node:zlib';
import { UserError } from '@saltern/data';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import type { Member } from './member.ts';
import { decrypt } from './zip-password.ts';

const [STORED, DEFLATED] = [0, 8];
const MADE_ON_UNIX = 3;
const SIZES_FOLLOW_DATA = 0x8;
const NAME_IS_UTF8 = 0x800;
const LONGEST_LINK_BYTES = 4096;

async function* contentOf(zip: ZipFile, entry: Entry, name: string, password = ''): AsyncGenerator<Uint8Array> {
  if (entry.compressionMethod !== STORED && entry.compressionMethod !== DEFLATED) {
    throw new UserError(
      `${name} is packed by method ${entry.compressionMethod}; only deflate is supported, without AES`,
    );
  }
  let chunks: AsyncIterable<Uint8Array> = await zip.openReadStreamPromise(entry, { decodeFileData: false });
  if (entry.isEncrypted()) {
    const check = entry.generalPurposeBitFlag & SIZES_FOLLOW_DATA ? entry.lastModFileTime >>> 8 : entry.crc32 >>> 24;
    chunks = decrypt(chunks, password, check);
  }
  if (entry.compressionMethod === DEFLATED) chunks = pipeline(chunks, createInflateRaw(), () => {});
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

export async function* zipMembers(path: string, password?: string): AsyncGenerator<Member> {
  const zip = await yauzl.openPromise(path, { autoClose: false, decodeStrings: false });
  try {
    for await (const entry of zip.eachEntry()) {
      const name = nameOf(entry);
      const unixMode = entry.versionMadeBy >>> 8 === MADE_ON_UNIX ? entry.externalFileAttributes >>> 16 : 0;
      const isLink =
        (unixMode & constants.S_IFMT) === constants.S_IFLNK && entry.uncompressedSize <= LONGEST_LINK_BYTES;
      const content = (): AsyncIterable<Uint8Array> => contentOf(zip, entry, name, password);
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
