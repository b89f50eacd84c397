import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const volumes = (...names) => names.map((name) => `${name}: docker_volume.absent\n`).join('');

test('states ask for the version once, and again after a change', async () => {
  const [socket, asked] = [`${scratchFolder({})}/engine`, []];
  const engine = createServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(url === '/version' ? 200 : 404, { connection: 'close' }).end('{"ApiVersion": "1.41"}');
  });
  await once(engine.listen(socket), 'listening');
  onTestFinished(() => engine.close());
  const { call } = await scratchMinion({
    'etc/minion': `docker.url: unix://${socket}\n`,
    'salt/all.sls': `${volumes('a', 'b')}'true': cmd.run\n${volumes('c')}`,
  });
  await call('state.apply', 'all');
  expect(asked.slice(0, 5)).toEqual([
    '/version',
    '/v1.41/volumes/a',
    '/v1.41/volumes/b',
    '/version',
    '/v1.41/volumes/c',
  ]);
});

test('a preview allows for an engine that is down, also when it need not ask for the version', async () => {
  const { call } = await scratchMinion({
    'etc/minion': "docker.url: unix://ROOT/none\ndocker.version: '1.44'\n",
    'salt/all.sls': 'a: docker_volume.present\n',
  });
  expect(Object.values(await call('state.apply', 'all', keywords({ test: true })))).toMatchObject([{ result: null }]);
});
