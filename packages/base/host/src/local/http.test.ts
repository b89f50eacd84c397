import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { localHost } from './index.ts';

test('a timeout of years, which stands for none, does not run out at once', async () => {
  const server = createServer((_request, response) => setTimeout(() => response.writeHead(204).end(), 20));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(`http://127.0.0.1:${server.address().port}/`);
  const years = { connectSeconds: 99_999_999, timeoutSeconds: 99_999_999 };
  expect((await localHost.network.get({ url, headers: {}, ...years })).statusCode).toBe(204);
});
