import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { ReadOnlyHost } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { extract, type Header } from 'tar-stream';
import type { Member } from './member.ts';
import { type SparseMap, withHoles, withoutSparseHeaders } from './sparse.ts';

/** By the first bytes of their files. Node itself reads only gzip. */
const DECOMPRESSORS = new Map([
  ['425a68', 'bzip2'],
  ['fd377a585a00', 'xz'],
  ['5d0000', 'xz'],
  ['28b52ffd', 'zstd'],
  ['4c5a495001', 'lzip'],
  ['04224d18', 'lz4'],
  ['894c5a4f', 'lzop'],
  ['1f9d', 'gzip'],
]);
const KINDS = new Map<Header['type'], Member['kind']>([
  ['file', 'file'],
  ['contiguous-file', 'file'],
  ['directory', 'directory'],
  ['symlink', 'symlink'],
  ['link', 'hardLink'],
]);

const NODE_TYPES = new Map<Header['type'], string>([
  ['fifo', 'p'],
  ['character-device', 'c'],
  ['block-device', 'b'],
]);

function decompressed(path: string, host: ReadOnlyHost): AsyncIterable<Uint8Array> {
  const start = host.files.readPart(path, 6).toString('hex');
  if (start === '') throw new UserError('it is empty');
  const program = [...DECOMPRESSORS].find(([magic]) => start.startsWith(magic))?.[1];
  const bytes = host.files.stream(path);
  if (program) return host.files.decompress(program, bytes);
  return start.startsWith('1f8b') ? pipeline(bytes, createGunzip(), () => {}) : bytes;
}

function paxMapOf({ name }: Header, pax: Readonly<Record<string, string>>) {
  if (!Object.keys(pax).some((key) => key.startsWith('GNU.sparse'))) return undefined;
  if (pax['GNU.sparse.major'] === '1') return { size: Number(pax['GNU.sparse.realsize']) };
  const numbers = pax['GNU.sparse.map']?.split(',').map(Number);
  if (numbers === undefined) throw new UserError(`${name} is a sparse file in the format 0.0, which is not supported`);
  return { size: Number(pax['GNU.sparse.size']), numbers };
}

/** `oldMaps` are those of the sparse files that are still to come, to which the library gives no type. */
function describe(header: Header, content: AsyncIterable<Uint8Array>, oldMaps: SparseMap[]): Member {
  const pax = (header.pax ?? {}) as Record<string, string>;
  const map = header.type === null ? oldMaps.shift() : paxMapOf(header, pax);
  const type = NODE_TYPES.get(header.type);
  const kind = map ? 'file' : type ? 'node' : KINDS.get(header.type);
  if (kind === undefined) throw new UserError(`${header.name} is of an unknown kind`);
  return {
    name: kind === 'directory' ? header.name.replace(/\/?$/, '/') : (pax['GNU.sparse.name'] ?? header.name),
    kind,
    node: type ? [type, ...(type === 'p' ? [] : [header.devmajor, header.devminor].map(String))] : undefined,
    mode: header.mode & 0o7777,
    modified: header.mtime,
    owner: {
      uid: Number(pax.uid ?? header.uid),
      gid: Number(pax.gid ?? header.gid),
      user: pax.uname ?? header.uname,
      group: pax.gname ?? header.gname,
    },
    target: header.linkname ?? '',
    content: () => (map ? withHoles(content, map) : content),
  };
}

/** Reads a tar file, plain or compressed, as a stream. */
export async function* tarMembers(path: string, host: ReadOnlyHost): AsyncGenerator<Member> {
  const oldMaps: SparseMap[] = [];
  const input = Readable.from(
    withoutSparseHeaders(decompressed(path, host), (map) => oldMaps.push(map)),
    { objectMode: false },
  );
  const entries = extract({ allowUnknownFormat: true } as Parameters<typeof extract>[0]);
  input.on('error', (error) => entries.destroy(error));
  input.pipe(entries as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of entries) {
      yield describe(entry.header, entry as AsyncIterable<Uint8Array>, oldMaps);
      entry.resume();
    }
  } finally {
    input.destroy();
  }
}
