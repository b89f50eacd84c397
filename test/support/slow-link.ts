import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { freePorts } from '../../scripts/free-ports.mjs';

async function trickle(from, to, bytesPerSecond) {
  for await (const chunk of from) {
    await sleep((chunk.length / bytesPerSecond) * 1000);
    if (to.destroyed) return;
    to.write(chunk);
  }
}

/** Gives a port pair that leads to a master's, at this rate each way. What is under way is lost with its connection. */
export async function slowLink(masterPort, bytesPerSecond) {
  const port = await freePorts();
  for (const offset of [0, 1]) {
    const server = createServer((near) => {
      const far = connect(masterPort + offset, '127.0.0.1');
      const cut = () => [near, far].map((socket) => socket.end().destroySoon());
      for (const socket of [near, far]) socket.on('error', cut);
      trickle(near, far, bytesPerSecond).then(cut, cut);
      trickle(far, near, bytesPerSecond).then(cut, cut);
    });
    onTestFinished(() => void server.close());
    await once(server.listen(port + offset, '127.0.0.1'), 'listening');
  }
  return port;
}
