import { once } from 'node:events';
import { connect, createServer, type Server } from 'node:net';
import { UserError } from '@saltern/values';

const KEY_LINE = /^saltern-master:v1:([\w-]{43})\n$/;
const LONGEST_ANSWER = 200;
const TIMEOUT_MS = 10_000;

/** Tells whoever connects the master's public key, and reads nothing. */
export async function serveMasterKey(address: string, port: number, publicKey: () => Buffer): Promise<Server> {
  const line = (): string => `saltern-master:v1:${publicKey().toString('base64url')}\n`;
  const server = createServer((socket) => socket.on('error', () => {}).end(line(), () => socket.destroy()));
  await once(server.listen({ host: address, port, backlog: 4096 }), 'listening');
  return server;
}

export async function fetchMasterKey(address: string, port: number, signal?: AbortSignal): Promise<Buffer> {
  const socket = connect({ host: address, port, timeout: TIMEOUT_MS });
  socket.on('timeout', () => socket.destroy(new UserError(`${address}:${port} did not answer`)));
  // Node 20 would never take the listener of `connect`'s own option off a signal that lasts as long as the daemon.
  const abort = (): unknown => socket.destroy(new UserError('the attempt was given up'));
  signal?.addEventListener('abort', abort);
  socket.on('close', () => signal?.removeEventListener('abort', abort));
  if (signal?.aborted) abort();
  let answer = '';
  for await (const chunk of socket) {
    answer += chunk;
    if (answer.length > LONGEST_ANSWER) break;
  }
  const encoded = KEY_LINE.exec(answer)?.[1];
  if (encoded === undefined) throw new UserError(`What answers at ${address}:${port} is not a Saltern master`);
  return Buffer.from(encoded, 'base64url');
}
