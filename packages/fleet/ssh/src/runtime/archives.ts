import { createReadStream, createWriteStream, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Readable, type Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { temporaryPathIn } from '@saltern/disk';
import { type RuntimeFile, withoutCondaPrefix } from '@saltern/installation';
import { pack } from 'tar-stream';

const CHUNK_BYTES = 2 ** 20;

async function writeWhole(path: string, source: AsyncIterable<unknown>, through: Transform): Promise<void> {
  const temporary = temporaryPathIn(dirname(path));
  try {
    await pipeline(source, through, createWriteStream(temporary, { flags: 'wx', mode: 0o600, flush: true }));
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Somebody is waiting for it, so it is compressed quickly rather than well. */
export function writeTarball(files: readonly RuntimeFile[], node: string, path: string): Promise<void> {
  const tar = pack();
  async function fill(): Promise<void> {
    for (const { source, path: inside, mode } of files) {
      const entry = tar.entry({
        name: `saltern/${inside}`,
        mode,
        size: statSync(source).size,
        mtime: new Date(86_400_000),
      });
      const portable = inside.startsWith('node/') ? withoutCondaPrefix(source, node) : undefined;
      await pipeline(
        portable ? Readable.from(portable) : createReadStream(source, { highWaterMark: CHUNK_BYTES }),
        entry as unknown as NodeJS.WritableStream,
      );
    }
    tar.finalize();
  }
  fill().catch((error) => tar.destroy(error));
  return writeWhole(path, tar, createGzip({ level: 1, chunkSize: CHUNK_BYTES }));
}

export const uncompress = (source: string, path: string): Promise<void> =>
  writeWhole(path, createReadStream(source), createGunzip({ chunkSize: CHUNK_BYTES }));
