import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileFacts, ReplyOf, RequestOf } from '@saltern/bus';
import { type FileTree, loadBlame, sha256OfLargeFile, type TreeFile } from '@saltern/tree';
import { UserError } from '@saltern/values';

const CHUNK_BYTES = 512 * 1024;
/** A larger file is hashed beside the event loop, where it would hold up sign-ins and returns. */
const HASHED_AT_ONCE_BYTES = 2 * 2 ** 20;
const FILES_A_TURN = 100;

async function factsOf(file: TreeFile): Promise<FileFacts> {
  const { size, mode, keptBytes } = file;
  const isQuick = keptBytes !== undefined || size <= HASHED_AT_ONCE_BYTES;
  return { size, mode, sha256: isQuick ? file.sha256() : await sha256OfLargeFile(file.localPath) };
}

async function chunkOf(file: TreeFile, offset: number): Promise<Uint8Array> {
  if (file.keptBytes) return file.keptBytes().subarray(offset, offset + CHUNK_BYTES);
  const handle = await open(file.localPath, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, file.size - offset));
    const { bytesRead } = await handle.read(chunk, 0, chunk.length, offset);
    return chunk.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** A file that the job lists may be one that it never asks for. If it does, it is told why it cannot have it. */
function unlessRefused(error: unknown): undefined {
  if (!(error instanceof UserError)) throw error;
  return undefined;
}

/** It never fails, since a failed request for a file may halt a rollout. */
async function withBlame(finding: Promise<TreeFile | undefined>, seconds: number): Promise<ReplyOf<'find'>> {
  try {
    const file = await finding;
    const blame = file && (await (await loadBlame()).blameOf(file, seconds));
    return file && blame ? { facts: await factsOf(file), blame } : {};
  } catch {
    return {};
  }
}

type FileHandlers = {
  readonly [Name in 'environments' | 'list' | 'find' | 'read']: (
    request: RequestOf<Name>,
    asker: { readonly id: string },
  ) => Promise<ReplyOf<Name>>;
};

/** Answers the requests for files. Every path goes through the confined tree. */
export const fileHandlers = (
  filesFor: (minion: string, jid?: string) => Promise<FileTree>,
  settings: { readonly git_blame_timeout: number },
): FileHandlers => ({
  environments: async ({ jid }, { id }) => ({ names: [...(await (await filesFor(id, jid)).environments())] }),

  async list({ saltenv, folder, jid }, { id }) {
    const tree = await filesFor(id, jid);
    const { files, directories, symlinks } = await tree.list(saltenv, folder);
    const facts = new Map<string, FileFacts>();
    for (const path of folder === undefined ? [] : files) {
      const file = await tree.find(saltenv, path).catch(unlessRefused);
      if (file) facts.set(path, await factsOf(file));
      if (facts.size % FILES_A_TURN === 0) await nextTurn();
    }
    return { files: [...files], directories: [...directories], symlinks: new Map(symlinks), facts };
  },

  async find({ saltenv, path, jid, wantsBlame }, { id }) {
    const finding = filesFor(id, jid).then((tree) => tree.find(saltenv, path));
    if (wantsBlame) return withBlame(finding, settings.git_blame_timeout);
    const file = await finding;
    return { facts: file && (await factsOf(file)) };
  },

  async read({ saltenv, path, offset, jid }, { id }) {
    const file = await (await filesFor(id, jid)).find(saltenv, path);
    return { chunk: file && offset < file.size ? await chunkOf(file, offset) : new Uint8Array() };
  },
});
