import type { Server, Socket } from 'node:net';
import type { Site } from './app.ts';

const COMPLAIN_EVERY_MS = 60_000;

/** Closes a connection past a limit at once, before it has cost a handshake. */
export function limitConnections(server: Server, { settings, log }: Site): void {
  const byAddress = new Map<string, number>();
  let complainedAt = -Infinity;
  function complain(setting: 'max_connections' | 'max_connections_per_address', address = 'an unknown address'): void {
    if (performance.now() - complainedAt < COMPLAIN_EVERY_MS) return;
    complainedAt = performance.now();
    log.warn(`Refused a connection from ${address}: '${setting}' is ${settings[setting]}, and that many are open`);
  }

  server.maxConnections = settings.max_connections;
  server.on('drop', (peer) => complain('max_connections', peer?.remoteAddress));
  server.prependListener('connection', (socket: Socket) => {
    const { remoteAddress: address = '' } = socket;
    const open = byAddress.get(address) ?? 0;
    if (open >= settings.max_connections_per_address) {
      complain('max_connections_per_address', address);
      socket.destroy();
      return;
    }
    byAddress.set(address, open + 1);
    socket.once('close', () => {
      const left = (byAddress.get(address) ?? 1) - 1;
      if (left > 0) byAddress.set(address, left);
      else byAddress.delete(address);
    });
  });
}
