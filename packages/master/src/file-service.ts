import { createHash } from 'node:crypto';
import { constants, createReadStream, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileFacts, ReplyOf, RequestHandlers } from '@saltern/bus';
import type { Mapping } from '@saltern/data';
import type { FileTree, TreeFile } from '@saltern/tree';
import type { MasterParts } from './parts.ts';

const CHUNK_BYTES = 512 * 1024;
/** A larger file is hashed beside the event loop, where it would hold up sign-ins and returns. */
const HASHED_AT_ONCE_BYTES = 2 * 2 ** 20;
const FILES_A_TURN = 100;
const MAX_REMEMBERED_HASHES = 1000;

async function streamedHash(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) hash.update(chunk);
  return hash.digest('hex');
}

/** Serves `salt://`. Every path goes through the confined tree, which is opened anew for each request. */
function fileHandlers(
  roots: (minion: string, jid?: string) => FileTree,
): Pick<RequestHandlers, 'environments' | 'list' | 'find' | 'read'> {
  const largeHashes = new Map<string, Promise<string>>();

  function hashOfLarge(path: string): Promise<string> {
    const { dev, ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    const version = [dev, ino, size, mtimeNs, ctimeNs].join();
    if (largeHashes.size >= MAX_REMEMBERED_HASHES) largeHashes.clear();
    const hash = largeHashes.get(version) ?? streamedHash(path);
    hash.catch(() => largeHashes.delete(version));
    largeHashes.set(version, hash);
    return hash;
  }

  async function factsOf(file: TreeFile): Promise<FileFacts> {
    const { size, mode, localPath } = file;
    return { size, mode, sha256: size > HASHED_AT_ONCE_BYTES ? await hashOfLarge(localPath) : file.sha256() };
  }

  return {
    environments: async ({ jid }, { id }) => ({ names: [...(await roots(id, jid).environments())] }),

    async list({ saltenv, folder, jid }, { id }) {
      const tree = roots(id, jid);
      const { files, directories, symlinks } = await tree.list(saltenv, folder);
      const facts = new Map<string, FileFacts>();
      for (const path of folder === undefined ? [] : files) {
        const file = await tree.find(saltenv, path);
        if (file) facts.set(path, await factsOf(file));
        if (facts.size % FILES_A_TURN === 0) await nextTurn();
      }
      return { files: [...files], directories: [...directories], symlinks: new Map(symlinks), facts };
    },

    async find({ saltenv, path, jid }, { id }) {
      const file = await roots(id, jid).find(saltenv, path);
      return { facts: file && (await factsOf(file)) };
    },

    async read({ saltenv, path, offset, jid }, { id }) {
      const file = await roots(id, jid).find(saltenv, path);
      if (!file || offset >= file.size) return { chunk: new Uint8Array() };
      const handle = await open(file.localPath, constants.O_RDONLY | constants.O_NONBLOCK);
      try {
        const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, file.size - offset));
        const { bytesRead } = await handle.read(chunk, 0, chunk.length, offset);
        return { chunk: chunk.subarray(0, bytesRead) };
      } finally {
        await handle.close();
      }
    },
  };
}

type TreeRequest = 'environments' | 'list' | 'find' | 'read' | 'pillar' | 'tops' | 'saltclass';

/** Files, pillar and tops, each at the commits that the asking job began with. */
export function treeService(parts: MasterParts): Pick<RequestHandlers, TreeRequest> {
  const { data, trees } = parts;
  const pinned = async <Request extends { jid?: string }>({ jid, ...request }: Request, minion: string) => ({
    ...request,
    revision: await trees.revisionFor(minion, jid),
  });
  return {
    ...fileHandlers((minion, jid) => trees.files({ minion, jid })),
    pillar: async (request, session) =>
      data.pillar(session, request.mode === 'kept' ? request : await pinned(request, session.id)),
    async tops(request, { id }) {
      const tops = await data.render(id, { kind: 'tops', ...(await pinned(request, id)) });
      return Object.fromEntries(tops as Mapping) as ReplyOf<'tops'>;
    },
    saltclass: async (request, { id }) => ({
      value: await data.render(id, { kind: 'saltclass', ...(await pinned(request, id)) }),
    }),
  };
}
