import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, rmSync, statSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { AccessError, AUTO_WARNING, frame, localSocketPath, readFrames, UnavailableError } from '@saltern/client';
import { apiFolderIn, reloadMarkIn } from '@saltern/config';
import { makePrivateFolder, writeAtomically } from '@saltern/disk';
import { describeError, UserError, type Value } from '@saltern/values';
import { Authenticator } from './access/authenticator.ts';
import { type User, unknownCaller } from './access/principal.ts';
import { SocketAnswer } from './local-answer.ts';
import { dispatch, principalOf } from './local-dispatch.ts';
import type { MasterParts } from './parts.ts';

/**
 * Only the master's user can open `private`. The others do nothing without credentials: anybody can open `shared`, and
 * the group `saltern` can open `api`, on which the master believes what it is told of a caller's address.
 */
type Which = 'private' | 'api' | 'shared';

interface Listener {
  /** Ends the answers under way, such as streams of events, of the users who have lost a right. */
  endRevoked(): Promise<unknown>;
  close(): void;
}

const pathOf = (which: Which, sockDir: string): string =>
  which === 'api' ? localSocketPath(apiFolderIn(sockDir)) : localSocketPath(sockDir, which);

/** Anybody on the machine can write to the shared socket before showing who they are, so that is bounded. */
const MAX_REQUEST_BYTES = { private: 64 * 2 ** 20, api: 64 * 2 ** 20, shared: 8 * 2 ** 20 };
const MAX_UNREAD_SHARED = 64;
const SHARED_REQUEST_MS = 10_000;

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

async function listenOn(which: Which, parts: MasterParts, authenticator: Authenticator): Promise<Listener> {
  const [sockets, unread] = [new Set<Socket>(), new Set<Socket>()];
  const users = new Map<Socket, User>();

  function dismiss(socket: Socket): void {
    if (!users.delete(socket)) return;
    socket.write(errorFrame(unknownCaller(), false));
    socket.destroySoon();
  }

  async function serve(socket: Socket): Promise<void> {
    const answer = new SocketAnswer(socket);
    let isOwner = false;
    let stopListening: (() => void) | undefined;
    try {
      unread.add(socket);
      const [name, body = null, shown = null] = await requestOn(socket, which).finally(() => unread.delete(socket));
      const principal = await principalOf(parts, authenticator, shown, which);
      isOwner = principal.kind === 'owner';
      if (principal.kind === 'user') users.set(socket, principal);
      if (principal.kind === 'user' && principal.token)
        stopListening = authenticator.tokens.onRemoval(principal.token, () => dismiss(socket));
      await dispatch(name, body, { parts, authenticator, principal, answer });
      await answer.sent();
      socket.write(frame(['end']));
    } catch (error) {
      if (socket.destroyed) return;
      if (!(error instanceof UserError)) parts.log.error(describeError(error));
      await answer.sent();
      socket.write(errorFrame(error, isOwner));
    } finally {
      users.delete(socket);
      stopListening?.();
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
  const path = pathOf(which, parts.settings.sock_dir);
  // Salt's own sock_dir may be open to all, so the private socket must be that from its first moment.
  const umask = process.umask(which === 'private' ? 0o177 : 0o111);
  server.listen({ path, backlog: 4096 });
  process.umask(umask);
  await once(server, 'listening');
  return {
    endRevoked: () =>
      Promise.all(
        [...users].map(async ([socket, user]) => {
          if (!(await authenticator.stillHolds(user))) dismiss(socket);
        }),
      ),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Lets others pass through the folders that the master made for its sockets, though not list them. */
function openWayTo(sockDir: string): void {
  for (const folder of basename(dirname(sockDir)) === 'salt' ? [dirname(sockDir), sockDir] : [sockDir]) {
    const { mode, uid } = statSync(folder);
    if (uid === process.getuid?.()) chmodSync(folder, mode | 0o011);
  }
}

/** The group of the units' users may enter it. Where there is none, the API is root or the master's own user. */
function makeApiFolder(sockDir: string): void {
  const folder = makePrivateFolder(apiFolderIn(sockDir));
  if (spawnSync('chgrp', ['saltern', '--', folder]).status !== 0) return;
  chmodSync(folder, 0o710);
  openWayTo(sockDir);
}

const ORPHANS_EVERY_MS = 60_000;

/**
 * The Unix sockets that commands use. Whoever can open the private one can do anything, so only the master's user
 * can. The API's and the shared one always ask for credentials, and exist only where the config has a use for them.
 */
export async function listenLocally(parts: MasterParts): Promise<{ close(): void }> {
  const { settings, log } = parts;
  const { sock_dir } = settings;
  const authenticator = new Authenticator(parts);
  const listeners = new Map<Which, Listener>();
  makePrivateFolder(sock_dir);
  for (const which of ['private', 'shared'] as const) rmSync(pathOf(which, sock_dir), { force: true });
  rmSync(apiFolderIn(sock_dir), { force: true, recursive: true });

  async function followConfig(): Promise<void> {
    if (settings.external_auth.has('auto')) log.error(AUTO_WARNING);
    const open = async (which: Which) => listeners.set(which, await listenOn(which, parts, authenticator));
    if (!listeners.has('private')) await open('private');
    if (!listeners.has('shared') && (settings.external_auth.size > 0 || settings.publisher_acl.size > 0)) {
      openWayTo(sock_dir);
      await open('shared');
      await authenticator.tokens.followCluster();
    }
    if (!listeners.has('api') && settings.rest_cherrypy) {
      makeApiFolder(sock_dir);
      await open('api');
    }
  }

  async function removeOrphanedTokens(): Promise<void> {
    if (settings.external_auth.size > 0)
      await authenticator.tokens.removeOrphans().catch((error) => log.debug(describeError(error)));
  }

  await followConfig();
  void removeOrphanedTokens();
  const timer = setInterval(removeOrphanedTokens, ORPHANS_EVERY_MS).unref();
  parts.reloads.push(async () => {
    authenticator.reload();
    await Promise.all([...listeners.values()].map((listener) => listener.endRevoked()));
    await followConfig();
    void removeOrphanedTokens();
    if (listeners.has('api')) writeAtomically(reloadMarkIn(sock_dir), '', { durable: false });
  });
  return {
    close() {
      clearInterval(timer);
      for (const listener of listeners.values()) listener.close();
    },
  };
}
