import { EventEmitter, once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { countUnstored, isParked, mayTake } from './intake.ts';

test('while returns wait for the store, large messages are not read and small ones are; then all arrive in order', async () => {
  const [accepted, received] = [[], []];
  const server = createServer((socket) => {
    const chunks = [];
    accepted.push(socket);
    socket.on('data', (chunk) => mayTake(socket, chunk) && chunks.push(chunk));
    socket.on('end', () => received.push(Buffer.concat(chunks)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const send = (bytes) => connect(server.address().port, '127.0.0.1').end(bytes);
  const store = new EventEmitter();
  countUnstored(2 ** 30, once(store, 'done'));

  const large = Buffer.from(Uint32Array.from({ length: 2 ** 18 }, (_, index) => index).buffer);
  for (let count = 0; count < 5; count++) send(large);
  await vi.waitUntil(() => accepted.filter(isParked).length === 5, 20_000);
  send('small');
  await vi.waitUntil(() => received.length > 0, 20_000);
  expect(received.map(String)).toEqual(['small']);
  expect(Math.max(...accepted.map(({ bytesRead }) => bytesRead))).toBeLessThan(large.length / 4);

  store.emit('done');
  await vi.waitUntil(() => received.length === 6, 20_000);
  expect(received.filter((bytes) => bytes.equals(large))).toHaveLength(5);
});
