import { once } from 'node:events';
import { hostname, networkInterfaces } from 'node:os';
import { fullHostName } from '@saltern/config';
import { timerMs } from '@saltern/values';
import type { Network } from '../network.ts';

const send: Network['send'] = async (request) => (await import('./http.ts')).exchange(request);

/** Node's modules for the network are slow to load, so each is loaded where it is used. */
export const localNetwork: Network = {
  hostName: () => hostname(),
  fullHostName,
  addresses: () =>
    Object.entries(networkInterfaces()).flatMap(([label, entries = []]) =>
      entries.map(({ family, address, cidr }) => ({
        version: family === 'IPv4' ? 4 : 6,
        address,
        prefix: Number(cidr?.split('/')[1]),
        label,
      })),
    ),
  async lookUp(name, family = 0) {
    const { lookup } = await import('node:dns/promises');
    return (await lookup(name, { family, all: true })).map(({ address }) => address);
  },
  async resolver({ timeoutMs, tries, server }) {
    const { Resolver } = await import('node:dns/promises');
    const resolver = new Resolver({ timeout: timeoutMs, tries });
    if (server) resolver.setServers([server]);
    return resolver;
  },
  async accepts(host, port, timeout) {
    const socket = (await import('node:net')).connect({ host, port, timeout });
    return new Promise((resolve) => {
      const end = (accepted: boolean) => () => {
        socket.destroy();
        resolve(accepted);
      };
      socket.on('connect', end(true)).on('timeout', end(false)).on('error', end(false));
    });
  },
  async connect(endpoint, timeoutMs) {
    const socket = (await import('node:net')).connect(endpoint);
    const timer = setTimeout(
      () => socket.destroy(new Error(`Connecting timed out after ${timeoutMs / 1000} s`)),
      timerMs(timeoutMs),
    );
    await once(socket, 'connect').finally(() => clearTimeout(timer));
    return socket;
  },
  get: (request) => send({ ...request, method: 'GET', body: undefined }),
  send,
};
