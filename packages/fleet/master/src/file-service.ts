import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileFacts, ReplyOf, RequestHandlers, Session } from '@saltern/bus';
import { settingsToHandDown } from '@saltern/config';
import { lossIn, sha256OfLargeFile, type TreeFile } from '@saltern/tree';
import { type Mapping, messageOf, str, UserError } from '@saltern/values';
import type { Parts } from './parts.ts';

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

type TreeRequest = 'environments' | 'list' | 'find' | 'read' | 'pillar' | 'tops' | 'saltclass';

/** Files, pillar and tops, each as the asking job began with them. Every path goes through the confined tree. */
export function treeService({
  config,
  data,
  trees,
  jobs,
  log,
}: Parts<'config' | 'data' | 'jobs' | 'log' | 'trees'>): Pick<RequestHandlers, TreeRequest> {
  const pinned = async <Request extends { jid?: string }>({ jid, ...request }: Request, minion: string) => ({
    ...request,
    ...(await trees.versionFor(minion, jid)),
  });

  /** A job that cannot have its files is halted before the minion hears of it, and frees its slot for the next. */
  async function haltForLoss(text: string, minion: string, jid?: string): Promise<void> {
    const reason = lossIn(text);
    if (reason === undefined || jid === undefined || !(await trees.pins.pinOf(minion, jid)).snapshot) return;
    log.child({ jid, minion }).warn(`Job ${jid} is halted: ${reason}`);
    await jobs.steer(jid, { type: 'stopped', reason }).catch(() => {});
  }

  const halting =
    <Request extends { jid?: string }, Reply>(serve: (request: Request, session: Session) => Promise<Reply>) =>
    (request: Request, session: Session): Promise<Reply> =>
      serve(request, session).catch(async (error) => {
        await haltForLoss(messageOf(error), session.id, request.jid);
        throw error;
      });

  return {
    environments: halting(async ({ jid }, { id }) => ({
      names: [...(await (await trees.filesFor(id, jid)).environments())],
    })),

    list: halting(async ({ saltenv, folder, jid }, { id }) => {
      const tree = await trees.filesFor(id, jid);
      const { files, directories, symlinks } = await tree.list(saltenv, folder);
      const facts = new Map<string, FileFacts>();
      for (const path of folder === undefined ? [] : files) {
        const file = await tree.find(saltenv, path).catch(unlessRefused);
        if (file) facts.set(path, await factsOf(file));
        if (facts.size % FILES_A_TURN === 0) await nextTurn();
      }
      return { files: [...files], directories: [...directories], symlinks: new Map(symlinks), facts };
    }),

    find: halting(async ({ saltenv, path, jid }, { id }) => {
      const file = await (await trees.filesFor(id, jid)).find(saltenv, path);
      return { facts: file && (await factsOf(file)) };
    }),

    read: halting(async ({ saltenv, path, offset, jid }, { id }) => {
      const file = await (await trees.filesFor(id, jid)).find(saltenv, path);
      return { chunk: file && offset < file.size ? await chunkOf(file, offset) : new Uint8Array() };
    }),

    pillar: halting(async (request, session) => {
      const settings = settingsToHandDown(config);
      if (request.mode === 'kept') return { ...(await data.pillar(session, request)), settings };
      const reply = await data.pillar(session, await pinned(request, session.id));
      await haltForLoss([reply.pillar.get('_errors') ?? []].flat().map(str).join('\n'), session.id, request.jid);
      return { ...reply, settings };
    }),

    tops: halting(async (request, { id }) => {
      const tops = await data.render(id, { kind: 'tops', ...(await pinned(request, id)) });
      return Object.fromEntries(tops as Mapping) as ReplyOf<'tops'>;
    }),

    saltclass: halting(async (request, { id }) => ({
      value: await data.render(id, { kind: 'saltclass', ...(await pinned(request, id)) }),
    })),
  };
}
