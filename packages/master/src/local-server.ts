import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { frame, localSocketPath, readFrames } from '@saltern/client';
import { describeError, type Loose, UserError, type Value } from '@saltern/data';
import { makePrivateFolder } from '@saltern/disk';
import { type Answer, answerLocally } from './local-handlers.ts';
import type { MasterParts } from './parts.ts';

const MAX_REQUEST_BYTES = 64 * 2 ** 20;
/** A reader that is this far behind is dropped. One that follows a job then starts over from the store. */
const MAX_UNREAD_BYTES = 64 * 2 ** 20;

function answerOn(socket: Socket): Answer {
  const closing = new AbortController();
  socket.on('close', () => closing.abort());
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

async function serve(socket: Socket, parts: MasterParts): Promise<void> {
  const answer = answerOn(socket);
  try {
    const { value: request, done } = await readFrames(
      socket.iterator({ destroyOnReturn: false }),
      MAX_REQUEST_BYTES,
    ).next();
    if (done) return;
    socket.on('readable', () => socket.read());
    const [name, body = null] = Array.isArray(request) ? request : ([] as Value[]);
    await answerLocally(parts, name, body, answer);
    socket.end(frame(['end']));
  } catch (error) {
    if (socket.destroyed) return;
    if (!(error instanceof UserError)) parts.log.error(describeError(error));
    socket.end(frame(['error', describeError(error)]));
  }
}

/** The Unix socket that commands use. Whoever can open it can do anything, so only the master's user can. */
export async function listenLocally(parts: MasterParts): Promise<{ close(): void }> {
  const path = localSocketPath(parts.settings.sock_dir);
  makePrivateFolder(dirname(path));
  rmSync(path, { force: true });
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    void serve(socket, parts);
  });
  // Salt's own sock_dir may be open to all, so the socket must be private from its first moment.
  const umask = process.umask(0o177);
  server.listen({ path, backlog: 4096 });
  process.umask(umask);
  await once(server, 'listening');
  return {
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
