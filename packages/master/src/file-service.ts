import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileFacts, ReplyOf, RequestHandlers } from '@saltern/bus';
import { settingsToHandDown } from '@saltern/config';
import type { Mapping } from '@saltern/data';
import { type FileTree, sha256OfLargeFile, type TreeFile } from '@saltern/tree';
import type { MasterParts } from './parts.ts';

const CHUNK_BYTES = 512 * 1024;
/** A larger file is hashed beside the event loop, where it would hold up sign-ins and returns. */
const HASHED_AT_ONCE_BYTES = 2 * 2 ** 20;
const FILES_A_TURN = 100;

async function factsOf(file: TreeFile): Promise<FileFacts> {
  const { size, mode } = file;
  return { size, mode, sha256: size > HASHED_AT_ONCE_BYTES ? await sha256OfLargeFile(file.localPath) : file.sha256() };
}

/** Serves `salt://`. Every path goes through the confined tree, which is opened anew for each request. */
function fileHandlers(
  roots: (minion: string, jid?: string) => FileTree,
): Pick<RequestHandlers, 'environments' | 'list' | 'find' | 'read'> {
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
    pillar: async (request, session) => ({
      ...(await data.pillar(session, request.mode === 'kept' ? request : await pinned(request, session.id))),
      settings: settingsToHandDown(parts.config),
    }),
    async tops(request, { id }) {
      const tops = await data.render(id, { kind: 'tops', ...(await pinned(request, id)) });
      return Object.fromEntries(tops as Mapping) as ReplyOf<'tops'>;
    },
    saltclass: async (request, { id }) => ({
      value: await data.render(id, { kind: 'saltclass', ...(await pinned(request, id)) }),
    }),
  };
}
