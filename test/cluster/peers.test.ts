/** @module-tag postgres */
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { eventually } from '../support/fleet.ts';
import { sharedPostgres } from '../support/postgres.ts';
import { claim, finish, puppet, scratchCluster } from './scratch-cluster.ts';

const server = sharedPostgres();

test("a peer's call and the word of a reboot pass between masters", async () => {
  const { a, b } = await scratchCluster(await server(), { peer: { lb1: ['test.ping'] }, gather_job_timeout: 0.1 });
  const [one, two] = [puppet('one'), puppet('two')];
  const [first] = [await one.join(b), await two.join(a)];
  await a.untilUp('one', 'two');

  const call = { fun: 'test.ping', args: [], kwargs: new Map() };
  const lb = await sessionAs(a, 'lb1');
  const published = lb.request('publish', { target: 'one', targetType: 'glob', call, timeoutMs: 30_000 });
  await finish(first, await eventually(() => one.offers[0]), 'pong');
  expect((await published).returns).toMatchObject([{ minion: 'one', value: 'pong' }]);

  const jid = await a.submit('-b', '1', '-t', '120', '-L', 'one,two', 'system.reboot');
  await one.offered(jid);
  await claim(first, jid);
  await first.request('rebooting', { jid });
  first.close();
  await sleep(1000);
  expect([(await b.runner('batch.status', jid)).status, two.offers]).toEqual(['running', []]);
  await finish(await one.join(b, [jid]), jid, '');
  await two.offered(jid);
});
