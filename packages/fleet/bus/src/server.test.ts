import { once } from 'node:events';
import { connect } from 'node:net';
import { silentLog } from '@saltern/config';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePorts } from '../../../../scripts/free-ports.mjs';
import { listenOnBus } from './server.ts';

test('a connection that falls silent is dropped within the 30 seconds that the manual promises', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const [address, port] = ['127.0.0.1', await freePorts()];
  const server = await listenOnBus({ address, port, ipv6: false, keys: { served: [] }, log: silentLog, listener: {} });
  onTestFinished(() => server.close());
  const socket = connect(port, address);
  await once(socket, 'data');
  const closed = once(socket, 'close').then(() => 'dropped');
  vi.advanceTimersByTime(30_000);
  expect(await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, 20_000, 'kept').unref())])).toBe(
    'dropped',
  );
});
