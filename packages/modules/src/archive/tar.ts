import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { UserError } from '@saltern/data';
import type { ReadOnlyHost } from '@saltern/engine';
import { extract, type Header } from 'tar-stream';
import type { Member } from './member.ts';

/** By the first bytes of their files. Node itself reads only gzip. */
const DECOMPRESSORS = new Map([
  ['425a68', 'bzip2'],
  ['fd377a585a00', 'xz'],
  ['5d0000', 'xz'],
  ['28b52ffd', 'zstd'],
]);
const KINDS = new Map<Header['type'], Member['kind']>([
  ['file', 'file'],
  ['contiguous-file', 'file'],
  ['directory', 'directory'],
  ['symlink', 'symlink'],
  ['link', 'hardLink'],
]);

async function* decompressWith(program: string, path: string, { commands }: ReadOnlyHost): AsyncGenerator<Buffer> {
  const found = commands.which(program);
  if (found === undefined) throw new UserError(`it is compressed with ${program}, which is not installed`);
  const child = spawn(found, ['-dc', resolve(path)], { stdio: ['ignore', 'pipe', 'pipe'] });
  let complaint = '';
  child.stderr.on('data', (text: Buffer) => {
    complaint = (complaint + text.toString()).slice(-1000);
  });
  const ended = once(child, 'close').catch(() => [1]);
  try {
    yield* child.stdout;
    if ((await ended)[0] !== 0) throw new UserError(complaint.trim() || `${program} failed`);
  } finally {
    child.kill();
  }
}

function decompressed(path: string, host: ReadOnlyHost): Readable {
  const start = host.files.readPart(path, 6).toString('hex');
  if (start === '') throw new UserError('it is empty');
  const program = [...DECOMPRESSORS].find(([magic]) => start.startsWith(magic))?.[1];
  if (program) return Readable.from(decompressWith(program, path, host), { objectMode: false });
  const bytes = createReadStream(path);
  return start.startsWith('1f8b') ? pipeline(bytes, createGunzip(), () => {}) : bytes;
}

function describe(header: Header, content: AsyncIterable<Uint8Array>): Member {
  // The library would give the packed form of a sparse file as its contents.
  const isSparse = Object.keys(header.pax ?? {}).some((key) => key.startsWith('GNU.sparse'));
  if (isSparse || header.type === null) throw new UserError(`${header.name} is a sparse file, or of an unknown kind`);
  const kind = KINDS.get(header.type) ?? 'other';
  return {
    name: kind === 'directory' ? header.name.replace(/\/?$/, '/') : header.name,
    kind,
    mode: header.mode & 0o7777,
    modified: header.mtime,
    owner: { uid: header.uid, gid: header.gid, user: header.uname, group: header.gname },
    target: header.linkname ?? '',
    content: () => content,
  };
}

/** Reads a tar file, plain or compressed, as a stream. */
export async function* tarMembers(path: string, host: ReadOnlyHost): AsyncGenerator<Member> {
  const input = decompressed(path, host);
  const entries = extract({ allowUnknownFormat: true } as Parameters<typeof extract>[0]);
  input.on('error', (error) => entries.destroy(error));
  input.pipe(entries as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of entries) {
      yield describe(entry.header, entry as AsyncIterable<Uint8Array>);
      entry.resume();
    }
  } finally {
    input.destroy();
  }
}
