import { constants } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { RequestOf } from '@saltern/bus';
import type { MasterSettings } from '@saltern/config';
import { errorCode, repr, UserError } from '@saltern/values';

const ABANDONED_AFTER_MS = 3_600_000;
const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;

const isPlainName = (name: string): boolean => !/^\.{0,2}$|[/\0]/.test(name);

async function removeAbandoned(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const status = await stat(join(folder, name)).catch(() => undefined);
    if (status && Date.now() - status.mtimeMs > ABANDONED_AFTER_MS) await rm(join(folder, name), { force: true });
  }
}

/** A piece that comes twice lands in the same place. */
async function gather(file: string, { path, offset, chunk, isLast }: RequestOf<'push'>): Promise<void> {
  const handle = await open(file, constants.O_WRONLY | constants.O_CREAT, 0o600);
  try {
    if ((await handle.stat()).size < offset) throw new UserError(`An earlier piece of ${repr(path)} is missing`);
    await handle.truncate(offset);
    for (let done = 0; done < chunk.length; )
      done += (await handle.write(chunk, done, chunk.length - done, offset + done)).bytesWritten;
    if (isLast) await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Takes a piece of `cp.push`. The file appears whole or not at all, and only in the minion's own folder. */
export async function takePush(settings: MasterSettings, minion: string, piece: RequestOf<'push'>): Promise<void> {
  const { file_recv, file_recv_max_size, cachedir } = settings;
  if (!file_recv) throw new UserError("The master takes no files, since its 'file_recv' is off");
  const names = piece.path.split('/');
  if (![minion, ...names].every(isPlainName)) throw new UserError(`${repr(piece.path)} is not a plain relative path`);
  const own = join(cachedir, 'minions', minion);
  const [gathered, file] = [join(own, 'incoming', piece.transfer), join(own, 'files', ...names)];
  try {
    if (piece.offset + piece.chunk.length > file_recv_max_size * 2 ** 20)
      throw new UserError(`The master takes files of at most ${file_recv_max_size} MiB, by 'file_recv_max_size'`);
    await mkdir(dirname(gathered), PRIVATE_FOLDER);
    if (piece.offset === 0) await removeAbandoned(dirname(gathered));
    await gather(gathered, piece);
    if (!piece.isLast) return;
    await mkdir(dirname(file), PRIVATE_FOLDER);
    await rename(gathered, file);
  } catch (error) {
    await rm(gathered, { force: true });
    if (error instanceof UserError) throw error;
    throw new UserError(`The master cannot write ${repr(piece.path)}: ${errorCode(error)}`, { cause: error });
  }
}
