import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../../../../scripts/free-ports.mjs';
import { openPort } from './port.ts';

test("past a minion's limit of connections, its oldest makes room, and no other's", async () => {
  const [port, clients, said] = [await freePorts(), [], []];
  const close = await openPort('127.0.0.1', port, { say: (_source, line) => said.push(line) }, (client) => {
    client.trust(clients.push(client) === 1 ? 'other' : 'greedy');
    client.socket.write('in');
  });
  onTestFinished(close);
  while (clients.length < 258)
    await once(
      connect(port, '127.0.0.1').on('error', () => {}),
      'data',
    );
  expect(clients.flatMap(({ socket }, index) => (socket.destroyed ? [index] : []))).toEqual([1]);
  expect(said).toHaveLength(1);
});
