import type { Logger } from '@saltern/config';
import { messageOf, pack, UserError } from '@saltern/data';
import type { MasterKey } from '@saltern/keys';
import { Context, Router } from 'zeromq';
import { ROUTING_ID_BYTES } from './handshake.ts';
import { serveMasterKey } from './key-port.ts';
import { type BusListener, Peer } from './peer.ts';
import { endpointOf, isIPv6, receiveAll, SOCKET_OPTIONS, z85 } from './sockets.ts';

export interface BusServerOptions {
  readonly address: string;
  readonly port: number;
  readonly ipv6: boolean;
  readonly key: MasterKey;
  readonly log: Logger;
  readonly listener: BusListener;
}

export interface BusServer {
  close(): Promise<void>;
}

/** For each heartbeat a thread searches the timers of all its connections, so more threads do less work in all. */
const IO_THREADS = 8;
const SIGN_INS_A_SECOND = 1000;
const BUSY = { reason: 'busy', message: 'The master is busy with other sign-ins' };

/** Reports a lost connection as an empty message. The binding has no public name for ZMQ_ROUTER_NOTIFY. */
class NotifyingRouter extends Router {
  notifyOfDisconnects(): void {
    this.setInt32Option(97, 2);
  }
}

function rateLimit(perSecond: number): () => boolean {
  let [second, used] = [0, 0];
  return () => {
    const now = Math.floor(performance.now() / 1000);
    if (now !== second) [second, used] = [now, 0];
    return ++used <= perSecond;
  };
}

export async function listenOnBus({ address, port, ipv6, key, log, listener }: BusServerOptions): Promise<BusServer> {
  const router = new NotifyingRouter({
    ...SOCKET_OPTIONS,
    context: new Context({ ioThreads: IO_THREADS, blocky: false }),
    ipv6: ipv6 || isIPv6(address),
    mandatory: true,
    backlog: 4096,
    handshakeInterval: 120_000,
    receiveHighWaterMark: 8,
    curveServer: true,
    curveSecretKey: z85(key.secret),
  });
  router.notifyOfDisconnects();
  const peers = new Map<string, Peer>();
  const maySignIn = rateLimit(SIGN_INS_A_SECOND);

  async function send(routingId: Buffer, frame: Buffer): Promise<boolean> {
    try {
      await router.send([routingId, frame]);
      return true;
    } catch {
      return false;
    }
  }

  function receive([routingId, ...frames]: Buffer[]): void {
    // An id that ZeroMQ chose is short and can be guessed, and so could be taken over.
    if (routingId?.length !== ROUTING_ID_BYTES) return;
    const name = routingId.toString('latin1');
    const known = peers.get(name);
    if (frames.length === 1 && frames[0]?.length === 0) known?.end();
    else if (known) known.receive(frames);
    else if (!maySignIn()) void send(routingId, pack(['refused', BUSY]));
    else {
      const link = { routingId, masterKey: key.public, listener, log };
      const peer = new Peer({ ...link, send: (frame) => send(routingId, frame), forget: () => peers.delete(name) });
      peers.set(name, peer);
      peer.receive(frames);
    }
  }

  let keyPort: Awaited<ReturnType<typeof serveMasterKey>> | undefined;
  try {
    keyPort = await serveMasterKey(address, port + 1, key.public);
    await router.bind(endpointOf(address === '0.0.0.0' && ipv6 ? '*' : address, port));
  } catch (cause) {
    keyPort?.close();
    router.close();
    const hint = "Is another master running? 'interface' and 'bus_port' choose the address.";
    throw new UserError(`Cannot listen on ${address}, ports ${port} and ${port + 1}: ${messageOf(cause)}`, {
      hint,
      cause,
    });
  }
  const receiving = receiveAll(router, receive);
  return {
    async close() {
      keyPort.close();
      router.close();
      await receiving;
    },
  };
}
