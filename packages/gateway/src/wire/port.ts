import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { messageOf, UserError } from '@saltern/data';
import type { Complaints } from '../complaints.ts';

const MAX_STRANGERS_AN_ADDRESS = 1024;
const STRANGER_MS = 120_000;
const KEEP_ALIVE_MS = 30_000;

export interface Visitor {
  readonly socket: Socket;
  readonly address: string;
  /** It has shown a minion's key, and so is no longer counted or timed. */
  trust(): void;
}

/** Listens on a port, and bounds the connections of those who have proved nothing. Gives how to stop. */
export async function openPort(
  host: string,
  port: number,
  complaints: Complaints,
  onVisitor: (visitor: Visitor) => void,
): Promise<() => Promise<void>> {
  const sockets = new Set<Socket>();
  const strangers = new Map<string, number>();

  function receive(socket: Socket): void {
    const address = socket.remoteAddress ?? '';
    const others = strangers.get(address) ?? 0;
    if (others >= MAX_STRANGERS_AN_ADDRESS) {
      complaints.dropped(address, new UserError(`${others} connections from there have not signed in`));
      socket.destroy();
      return;
    }
    strangers.set(address, others + 1);
    let deadline: NodeJS.Timeout | undefined = setTimeout(() => socket.destroy(), STRANGER_MS);
    const trust = (): void => {
      if (!deadline) return;
      clearTimeout(deadline);
      deadline = undefined;
      const left = (strangers.get(address) ?? 1) - 1;
      if (left > 0) strangers.set(address, left);
      else strangers.delete(address);
    };
    sockets.add(socket);
    socket.on('close', () => {
      trust();
      sockets.delete(socket);
    });
    onVisitor({ socket, address, trust });
  }

  const server = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS }, receive);
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (cause) {
    throw new UserError(`The Salt gateway cannot listen on ${host}, port ${port}: ${messageOf(cause)}`, {
      hint: "Is Salt's own master still running? 'publish_port' and 'ret_port' choose the ports.",
      cause,
    });
  }
  server.on('error', (error) => complaints.say(host, `The Salt gateway cannot take a connection: ${error.message}`));
  return async () => {
    const closing = [once(server.close(), 'close'), ...[...sockets].map((socket) => once(socket, 'close'))];
    for (const socket of sockets) socket.destroy();
    await Promise.allSettled(closing);
  };
}
