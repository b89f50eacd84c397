import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

/** The kinds that a call asks an engine to prune. */
async function pruned(args) {
  const [socket, kinds] = [`${scratchFolder({})}/engine`, []];
  const engine = createServer(({ url }, response) => {
    kinds.push(url.split('/')[2]);
    response.setHeader('connection', 'close').end('{}');
  });
  await once(engine.listen(socket), 'listening');
  onTestFinished(() => engine.close());
  const { call } = await scratchMinion({
    'etc/minion': `docker.url: unix://${socket}\ndocker.version: '1.44'\n`,
  });
  await call('docker.prune', keywords(args));
  return kinds;
}

test.each([
  [{ until: '24h' }, ['containers', 'networks', 'images', 'build']],
  [{ label: 'shop' }, ['containers', 'networks', 'images']],
  [{ containers: false }, ['networks', 'images', 'build']],
  [{ volumes: true }, ['volumes']],
])('docker.prune with %j prunes %j', async (args, kinds) => expect(await pruned(args)).toEqual(kinds));

test('an empty filter does not prune everything', () =>
  expect(pruned({ label: '' })).rejects.toThrow('must not be empty'));
