import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../../../../scripts/free-ports.mjs';
import { openPort } from './port.ts';

test("past a minion's limit of connections, its oldest makes room, and no other's", async () => {
  const [port, visitors, said] = [await freePorts(), [], []];
  const close = await openPort('127.0.0.1', port, { say: (_source, line) => said.push(line) }, (visitor) => {
    visitor.trust(visitors.push(visitor) === 1 ? 'other' : 'greedy');
    visitor.socket.write('in');
  });
  onTestFinished(close);
  while (visitors.length < 258)
    await once(
      connect(port, '127.0.0.1').on('error', () => {}),
      'data',
    );
  expect(visitors.flatMap(({ socket }, index) => (socket.destroyed ? [index] : []))).toEqual([1]);
  expect(said).toHaveLength(1);
});
