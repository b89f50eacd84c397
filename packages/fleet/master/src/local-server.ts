import { once } from 'node:events';
import { chmodSync, rmSync, statSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { AccessError, AUTO_WARNING, frame, localSocketPath, readFrames, UnavailableError } from '@saltern/client';
import { makePrivateFolder } from '@saltern/disk';
import { describeError, type Loose, UserError, type Value } from '@saltern/values';
import { Authenticator } from './access/authenticator.ts';
import { dispatch, principalOf } from './local-dispatch.ts';
import type { Answer } from './local-exchange.ts';
import type { MasterParts } from './parts.ts';

type Which = 'private' | 'shared';

/** Anybody on the machine can write to the shared socket before showing who they are, so that is bounded. */
const MAX_REQUEST_BYTES = { private: 64 * 2 ** 20, shared: 8 * 2 ** 20 };
const MAX_UNREAD_SHARED = 64;
const SHARED_REQUEST_MS = 10_000;
/** A reader that is this far behind is dropped. One that follows a job then starts over from the store. */
const MAX_UNREAD_BYTES = 64 * 2 ** 20;

/** One reason for all, since making an error for each connection is a large part of what it costs. */
const HUNG_UP = { message: 'The reader has gone' };

function answerOn(socket: Socket): Answer {
  const closing = new AbortController();
  socket.on('close', () => closing.abort(HUNG_UP));
  return {
    closed: closing.signal,
    send(item: Loose) {
      if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy();
      if (!socket.writable) return;
      // Thousands of returns are stored together, and so go out in one write.
      if (!socket.writableCorked) process.nextTick(() => socket.uncork(), socket.cork());
      socket.write(frame(['item', item]));
    },
    async drained() {
      closing.signal.throwIfAborted();
      if (socket.writableNeedDrain) await once(socket, 'drain', { signal: closing.signal });
    },
  };
}

async function requestOn(socket: Socket, which: Which): Promise<Value[]> {
  const timer = which === 'shared' ? setTimeout(() => socket.destroy(), SHARED_REQUEST_MS) : undefined;
  try {
    const chunks = socket.iterator({ destroyOnReturn: false });
    const { value: request } = await readFrames(chunks, MAX_REQUEST_BYTES[which]).next();
    socket.on('readable', () => socket.read());
    return Array.isArray(request) ? request : [];
  } finally {
    clearTimeout(timer);
  }
}

function errorFrame(error: unknown, isOwner: boolean): Buffer {
  if (error instanceof UnavailableError) return frame(['error', describeError(error), 'unavailable']);
  if (error instanceof UserError)
    return frame(['error', describeError(error), error instanceof AccessError ? error.refusal : null]);
  return frame(['error', isOwner ? describeError(error) : 'The master failed; its log says why', 'fault']);
}

async function listenOn(which: Which, parts: MasterParts, authenticator: Authenticator): Promise<() => void> {
  const [sockets, unread] = [new Set<Socket>(), new Set<Socket>()];

  async function serve(socket: Socket): Promise<void> {
    const answer = answerOn(socket);
    let isOwner = false;
    try {
      unread.add(socket);
      const [name, body = null, shown = null] = await requestOn(socket, which).finally(() => unread.delete(socket));
      const principal = await principalOf(authenticator, shown, which);
      isOwner = principal.kind === 'owner';
      await dispatch(name, body, { parts, authenticator, principal, answer });
      socket.write(frame(['end']));
    } catch (error) {
      if (socket.destroyed) return;
      if (!(error instanceof UserError)) parts.log.error(describeError(error));
      socket.write(errorFrame(error, isOwner));
    }
    if (which === 'shared') socket.destroySoon();
    else socket.end();
  }

  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    // A command sends its request at once, so those that only hold a connection open keep none out.
    const [oldest] = unread;
    if (which === 'shared' && oldest && unread.size >= MAX_UNREAD_SHARED) unread.delete(oldest.destroy());
    void serve(socket);
  });
  const path = localSocketPath(parts.settings.sock_dir, which);
  // Salt's own sock_dir may be open to all, so the private socket must be that from its first moment.
  const umask = process.umask(which === 'private' ? 0o177 : 0o111);
  server.listen({ path, backlog: 4096 });
  process.umask(umask);
  await once(server, 'listening');
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}

/** Lets others pass through the folders that the master made for its sockets, though not list them. */
function openWayTo(sockDir: string): void {
  for (const folder of basename(dirname(sockDir)) === 'salt' ? [dirname(sockDir), sockDir] : [sockDir]) {
    const { mode, uid } = statSync(folder);
    if (uid === process.getuid?.()) chmodSync(folder, mode | 0o011);
  }
}

/**
 * The Unix sockets that commands use. Whoever can open the private one can do anything, so only the master's user
 * can. The shared one exists only where the config names other users.
 */
export async function listenLocally(parts: MasterParts): Promise<{ close(): void }> {
  const { sock_dir, external_auth, publisher_acl } = parts.settings;
  const authenticator = new Authenticator(parts);
  if (external_auth.has('auto')) parts.log.error(AUTO_WARNING);
  makePrivateFolder(sock_dir);
  for (const which of ['private', 'shared'] as const) rmSync(localSocketPath(sock_dir, which), { force: true });
  const closers = [await listenOn('private', parts, authenticator)];
  if (external_auth.size > 0 || publisher_acl.size > 0) {
    openWayTo(sock_dir);
    closers.push(await listenOn('shared', parts, authenticator));
  }
  return {
    close() {
      for (const close of closers) close();
    },
  };
}
