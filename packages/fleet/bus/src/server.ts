import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { pack } from '@saltern/codecs';
import type { Logger } from '@saltern/config';
import { messageOf, UserError } from '@saltern/values';
import { CurveSocket } from './curve-socket.ts';
import { isParked } from './intake.ts';
import { serveMasterKey } from './key-port.ts';
import { atLowPriority } from './low-priority.ts';
import { type BusListener, Peer, type ServedKeys } from './peer.ts';

export interface BusServerOptions {
  readonly address: string;
  readonly port: number;
  readonly ipv6: boolean;
  readonly keys: ServedKeys;
  readonly log: Logger;
  readonly listener: BusListener;
}

export interface BusServer {
  close(): Promise<void>;
}

/** Connections that are not signed in. The oldest makes room, so that idle ones cannot keep a minion out. */
const MAX_STRANGERS = 16_384;
const TURN_MS = 100;
const HANDSHAKES_A_TURN = 100;

/** Silence is counted in sweeps and not in time, so that a master that was frozen holds it against nobody. */
const SWEEP_MS = 5000;
/** A minion's own heartbeat comes every third sweep. docs/rollouts.md promises the drop within 30 seconds. */
const [SWEEPS_TO_PING, SWEEPS_TO_DROP] = [4, 6];

/** Lets so many start in each turn, and has the others wait in order. A turn waits for the sign-ins that are under way. */
function inTurns(start: (socket: Socket) => void): (socket: Socket) => void {
  const waiting = new Set<Socket>();
  let started = 0;
  function admit(): void {
    for (const socket of waiting) {
      if (started === HANDSHAKES_A_TURN) return;
      waiting.delete(socket);
      if (socket.destroyed) continue;
      if (started++ === 0) setTimeout(atLowPriority, TURN_MS, nextTurn).unref();
      start(socket);
    }
  }
  function nextTurn(): void {
    started = 0;
    admit();
  }
  return (socket) => {
    waiting.add(socket);
    socket.once('close', () => waiting.delete(socket));
    admit();
  };
}

export async function listenOnBus({ address, port, ipv6, keys, log, listener }: BusServerOptions): Promise<BusServer> {
  const strangers = new Set<Socket>();
  const served = new Map<Socket, { readonly link: CurveSocket; silentSweeps: number }>();

  const serve = inTurns((socket) => {
    const link = new CurveSocket(socket, keys.served, {
      maxBytes: () => peer.maxBytes(),
      hasPriority: () => peer.isReadyDaemon,
      onMessage: (frame) => peer.receive(frame),
      onFault: (error) => peer.refuse(error),
    });
    const peer: Peer = new Peer({
      socket: link,
      address: socket.remoteAddress?.replace(/^::ffff:/, '') ?? 'an unknown address',
      keys,
      listener,
      log,
      onWelcome: () => strangers.delete(socket),
    });
    const entry = { link, silentSweeps: 0 };
    served.set(socket, entry);
    socket.on('data', () => {
      entry.silentSweeps = 0;
    });
    socket.on('close', () => {
      served.delete(socket);
      peer.end();
    });
    socket.resume();
  });

  const server = createServer({ noDelay: true, pauseOnConnect: true }, (socket) => {
    strangers.add(socket);
    socket.on('error', () => {}).on('close', () => strangers.delete(socket));
    const [oldest = socket] = strangers;
    if (strangers.size > MAX_STRANGERS && strangers.delete(oldest)) oldest.destroy();
    serve(socket);
  });

  let keyPort: Awaited<ReturnType<typeof serveMasterKey>> | undefined;
  const host = address === '0.0.0.0' && ipv6 ? '::' : address;
  try {
    keyPort = await serveMasterKey(host, port + 1, () => keys.served[0].public);
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (cause) {
    keyPort?.close();
    const hint = "Is another master running? 'interface' and 'bus_port' choose the address.";
    throw new UserError(`Cannot listen on ${address}, ports ${port} and ${port + 1}: ${messageOf(cause)}`, {
      hint,
      cause,
    });
  }
  server.on('error', (error) => log.warn(`Cannot take a minion's connection: ${error.message}`));

  const sweeping = setInterval(() => {
    for (const [socket, entry] of served) {
      // Neither its heartbeats nor its pings are read. A message tells both ZeroMQ and the minion that the master lives.
      if (isParked(socket)) entry.link.mention(pack(['pong']));
      else if (++entry.silentSweeps === SWEEPS_TO_PING) entry.link.ping();
      else if (entry.silentSweeps === SWEEPS_TO_DROP) socket.destroy();
    }
  }, SWEEP_MS).unref();

  return {
    async close() {
      clearInterval(sweeping);
      keyPort.close();
      // A master that stops has not lost its minions, and must not write them off.
      for (const socket of [...strangers, ...served.keys()]) socket.removeAllListeners('close').destroy();
      await once(server.close(), 'close');
    },
  };
}
