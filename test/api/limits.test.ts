import { once } from 'node:events';
import { get } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { scratchApi } from '../support/api.ts';
import { eventually } from '../support/fleet.ts';

/** A connection that has been answered once and stays open; nothing if it is closed instead. */
async function held(port, localAddress) {
  const socket = connect({ host: '127.0.0.1', port, localAddress }).on('error', () => {});
  onTestFinished(() => socket.destroy());
  socket.write('GET /nowhere HTTP/1.1\r\nHost: api\r\n\r\n');
  return new Promise((resolve) => socket.once('data', () => resolve(socket)).once('close', () => resolve(undefined)));
}

test('connections are limited for each address and in all, and a closed one makes room', async () => {
  const { port, daemon } = await scratchApi({ api: { max_connections: 3, max_connections_per_address: 2 } });
  const sockets = [];
  for (const last of [1, 1, 1]) sockets.push(await held(port, `127.0.0.${last}`));
  sockets.push(await eventually(() => held(port, '127.0.0.2')), await held(port, '127.0.0.3'));
  expect(sockets.map(Boolean)).toEqual([true, true, false, true, false]);
  await eventually(() => daemon.seen.stderr.includes("from 127.0.0.1: 'max_connections_per_address' is 2"));
  sockets[0].destroy();
  await eventually(() => held(port, '127.0.0.1'));
});

test("a user's streams of events are limited, which costs other users nothing", async () => {
  const { url, login } = await scratchApi({ users: { viewer: ['test.ping'] } });
  const [token, othersToken] = [await login('viewer'), await login()];
  async function open(shown) {
    const [response] = await once(get(`${url}/events?token=${shown}`, { agent: false }), 'response');
    onTestFinished(() => response.destroy());
    return response.on('error', () => {});
  }
  const streams = await Promise.all(Array.from({ length: 101 }, () => open(token)));
  expect(streams.map(({ statusCode }) => statusCode).sort()).toEqual([...Array(100).fill(200), 429]);
  expect((await open(othersToken)).statusCode).toBe(200);
  streams.find(({ statusCode }) => statusCode === 200).destroy();
  await eventually(async () => (await open(token)).statusCode === 200);
});
