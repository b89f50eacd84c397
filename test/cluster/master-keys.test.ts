/** @module-tag postgres */
import { expect, test } from 'vitest';
import { sharedPostgres } from '../support/postgres.ts';
import { scratchCluster } from './scratch-cluster.ts';

const server = sharedPostgres();

test('a rotation on one master reaches the other, running or stopped, and so do its minions', async () => {
  const { a, b, startMinion } = await scratchCluster(await server());
  startMinion('web', b, a);
  await a.untilUp('web');
  expect((await a.runner('key.rotate_master')).need_old).toEqual({});
  await b.daemons.master.stop('SIGTERM');
  await a.untilUp('web');
  const { current } = await a.runner('key.rotate_master');
  expect((await a.runner('key.retire_master')).retired).toHaveLength(2);
  await b.startMaster();
  expect(await b.ask('web', 'key.rotate')).toEqual({ web: expect.stringMatching(/^\w\w:/) });
  await a.daemons.master.stop('SIGTERM');
  await b.untilUp('web');
  expect(await b.ask('web', 'key.finger_master')).toEqual({ web: current });
});
