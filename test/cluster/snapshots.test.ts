/** @module-tag postgres */
import { expect, test } from 'vitest';
import { eventually } from '../support/fleet.ts';
import { sharedPostgres } from '../support/postgres.ts';
import { claim, finish, puppet, scratchCluster } from './scratch-cluster.ts';

const server = sharedPostgres();

test("another master serves a job's snapshot from its own roots, and halts the job where they differ", async () => {
  const { a, b } = await scratchCluster(await server(), { gather_job_timeout: 120 });
  const same = { 'salt/same': 'same', 'salt/big': 'x'.repeat(17 * 2 ** 20), 'pillar/top.sls': "base: {'*': [p]}" };
  a.write({ ...same, 'pillar/p.sls': 'word: tried' });
  b.write({ ...same, 'pillar/p.sls': 'word: other', 'salt/extra': '' });
  const [first, second] = ['m1', 'm2'].map(puppet);
  const [onB] = await Promise.all([first.join(b), second.join(b)]);
  await a.untilUp('m1', 'm2');
  const jid = await a.submit('-b', '1', '-t', '120', '*', 'state.apply');
  await eventually(() => first.offers[0]);
  expect(await claim(onB, jid)).toBe(true);
  for (const master of [a, b]) master.write({ 'salt/same': 'edited', 'pillar/p.sls': 'word: edited' });
  await a.daemons.master.stop('SIGTERM');

  const asked = { saltenv: 'base', jid };
  const read = async (path) => Buffer.from((await onB.request('read', { ...asked, path, offset: 0 })).chunk).toString();
  expect([await read('same'), (await read('big'))[0]]).toEqual(['same', 'x']);
  expect((await onB.request('list', asked)).files).toEqual(['big', 'same']);
  const { pillar } = await onB.request('pillar', { mode: 'once', jid });
  expect([...pillar.keys()]).toEqual(['_errors']);
  await finish(onB, jid);
  expect(await b.untilStatus(jid, ({ status }) => status === 'halted')).toMatchObject({
    reason: expect.stringContaining('p.sls has changed'),
    minions: { skipped: ['m2'] },
  });
});
