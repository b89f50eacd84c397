import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { messageOf, UserError } from '@saltern/values';
import type { PeerFaultLog } from '../peer-fault-log.ts';

const MAX_STRANGERS_AN_ADDRESS = 1024;
const MAX_STRANGERS = 4096;
const MAX_CONNECTIONS_A_MINION = 256;
const STRANGER_MS = 120_000;
const KEEP_ALIVE_MS = 30_000;

export interface Client {
  readonly socket: Socket;
  readonly address: string;
  /** It has shown a minion's key, and so is no longer timed, and counts as that minion's. */
  trust(minion: string): void;
}

/** Connections in groups of a limited size. The oldest makes room, so that idle ones cannot keep a minion out. */
class Groups {
  private readonly groups = new Map<string, Set<Socket>>();

  constructor(private readonly limit: number) {}

  /** Gives how to leave. */
  join(name: string, socket: Socket, onFull: () => void): () => void {
    const group = this.groups.get(name) ?? new Set();
    this.groups.set(name, group.add(socket));
    const [oldest = socket] = group;
    if (group.size > this.limit && group.delete(oldest)) {
      oldest.destroy();
      onFull();
    }
    return () => void (group.delete(socket) && group.size === 0 && this.groups.delete(name));
  }
}

/** Listens on a port, and bounds its connections. Gives how to stop. */
export async function openPort(
  host: string,
  port: number,
  faultLog: PeerFaultLog,
  onClient: (client: Client) => void,
): Promise<() => Promise<void>> {
  const sockets = new Set<Socket>();
  const strangers = new Groups(MAX_STRANGERS);
  const byAddress = new Groups(MAX_STRANGERS_AN_ADDRESS);
  const byMinion = new Groups(MAX_CONNECTIONS_A_MINION);

  function receive(socket: Socket): void {
    const address = socket.remoteAddress ?? '';
    const onFull = (): void =>
      faultLog.say(address, `Closed the oldest Salt connection to make room for one from ${address}`);
    const deadline = setTimeout(() => socket.destroy(), STRANGER_MS);
    let memberships = [byAddress.join(address, socket, onFull), strangers.join('all', socket, onFull)];
    const leaveAll = (): void => {
      clearTimeout(deadline);
      for (const leave of memberships) leave();
    };
    const trust = (minion: string): void => {
      leaveAll();
      memberships = socket.destroyed ? [] : [byMinion.join(minion, socket, onFull)];
    };
    sockets.add(socket);
    socket.on('close', () => {
      leaveAll();
      sockets.delete(socket);
    });
    onClient({ socket, address, trust });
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
  server.on('error', (error) => faultLog.say(host, `The Salt gateway cannot take a connection: ${error.message}`));
  return async () => {
    const closing = [once(server.close(), 'close'), ...[...sockets].map((socket) => once(socket, 'close'))];
    for (const socket of sockets) socket.destroy();
    await Promise.allSettled(closing);
  };
}
