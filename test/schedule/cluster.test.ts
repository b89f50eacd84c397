import { jidAt } from '@saltern/jobs';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { puppet, scratchCluster } from '../cluster/scratch-cluster.ts';
import { eventually } from '../support/fleet.ts';
import { scratchPostgres } from '../support/postgres.ts';

test('two masters take each turn once, and store once a return that both are sent', { tags: 'postgres' }, async () => {
  const schedule = { up: { function: 'manage.up', seconds: 1 } };
  const { a, b } = await scratchCluster(await scratchPostgres(), { schedule });
  const sinceMs = Date.now();
  const jidsOf = async (fun) => Object.keys(await a.runner('jobs.list_jobs', `search_function=${fun}`));

  const web1 = puppet('web1');
  const job = { jid: '20260105120000000777', call: { fun: 'test.echo', args: [], kwargs: mapping() }, isKept: true };
  for (const master of [a, b])
    await (await web1.signIn(master)).request('ownReturn', { job, result: { value: 1, retcode: 0 } });
  expect(await jidsOf('test.echo')).toEqual([job.jid]);

  const runs = await eventually(async () => {
    const { length } = (await jidsOf('*manage.up')).filter((jid) => jid >= jidAt(sinceMs));
    return length >= 10 && length;
  });
  // Beyond one a second: a turn at each end, and one that each master may have begun before.
  expect(runs).toBeLessThanOrEqual((Date.now() - sinceMs) / 1000 + 4);
});
