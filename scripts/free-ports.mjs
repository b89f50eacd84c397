// Prints a free port on loopback whose neighbour above is free too, as a master needs.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';

async function isFree(port) {
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return false;
  }
  await once(server.close(), 'close');
  return true;
}

export async function freePorts() {
  for (;;) {
    // Below the range that the kernel hands to outgoing connections.
    const port = 10_000 + 2 * Math.floor(Math.random() * 10_000);
    if ((await isFree(port)) && (await isFree(port + 1))) return port;
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) process.stdout.write(`${await freePorts()}\n`);
