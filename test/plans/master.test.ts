import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchCluster } from '../cluster/scratch-cluster.ts';
import { scratchApi } from '../support/api.ts';
import { sharedPostgres } from '../support/postgres.ts';

const server = sharedPostgres();

test('a plan takes the right to its call on its minions, a second person, and no blackout', async () => {
  const { fleet, runAs } = await scratchApi({
    minions: ['web1'],
    master: { plan_second_person: true },
    files: { 'salt/s.sls': 'ROOT/f:\n  file.managed: [{contents_pillar: word}, {show_changes: False}]\n' },
    users: {
      author: [{ 'web*': [{ 'state.apply': { args: ['s'], kwargs: { pillar: null } } }] }],
      colleague: ['state.apply'],
      reviewer: ['state.apply', '@plan'],
      stranger: [{ 'db*': ['state.apply'] }, '@plan'],
    },
  });
  const ask = (user, fun, arg = [], kwarg = {}) => runAs(user, { client: 'runner', fun, arg, kwarg });
  const value = async (...asked) => (await ask(...asked)).body.return[0];
  const create = (user, sls = 's') =>
    ask(user, 'plan.create', [['web1', 'web9'], sls], { tgt_type: 'list', pillar: { word: 'plum-77' } });

  expect((await create('stranger')).text).toContain('may not run state.apply');
  expect((await create('author', 'other')).text).toContain('may not run state.apply');
  const [plan] = (await create('author')).body.return;
  expect(await value('reviewer', 'plan.show', [plan.id])).toEqual(plan);
  const listed = await value('reviewer', 'plan.list');
  expect(listed).toMatchObject([{ id: plan.id, user: 'author', sls: 's', applied: false }]);
  expect(JSON.stringify([plan, listed])).not.toContain('plum-77');
  for (const user of ['stranger', 'colleague']) {
    expect(await value(user, 'plan.list')).toEqual([]);
    for (const fun of ['plan.show', 'plan.apply']) expect((await ask(user, fun, [plan.id])).text).toContain('may not');
  }
  expect((await ask('author', 'plan.apply', [plan.id])).text).toContain('plan_second_person');
  const direct = await fleet.salt('-L', 'web1', 'state.apply', 'other', `stored_plan=${plan.id}`);
  expect(direct.stderr).toContain('not the job of the plan');
  expect((await ask('reviewer', 'plan.apply', [plan.id], { batch: 'many' })).text).toContain('Invalid batch');
  expect(fleet.read('f')).toBe('');

  expect(await value('reviewer', 'plan.apply', [plan.id], { batch: '1' })).toMatchObject({ returns: { web1: {} } });
  expect(fleet.read('f')).toBe('plum-77\n');
  expect((await ask('reviewer', 'plan.apply', [plan.id])).text).toContain("applied already by 'reviewer'");

  await fleet.salt('web1', 'grains.setval', 'minion_blackout', 'True');
  expect((await fleet.runner('plan.create', 'web1,gone', 's', 'tgt_type=list')).failed).toEqual({
    gone: 'Minion did not return. [Not connected]',
    web1: expect.stringContaining('blackout'),
  });
  await fleet.daemons.master.stop('SIGTERM');
  expect(await fleet.runner('plan.show', plan.id)).toEqual(plan);
  expect(readFileSync(join(fleet.masterDir, 'var/lib/saltern/master/store.db')).includes('plum-77')).toBe(false);
});

test('of two callers on two masters, one applies the plan', { tags: 'postgres' }, async () => {
  const { a, b, startMinion } = await scratchCluster(await server());
  for (const master of [a, b]) master.write({ 'salt/s.sls': `echo ran >>${a.root}/log: cmd.run\n` });
  startMinion('m', a);
  await b.untilUp('m');
  const { id } = await b.runner('plan.create', 'm', 's');
  const ends = await Promise.all([a, b].map((master) => master.run('salt-run', 'plan.apply', id)));
  expect(ends.map(({ status }) => status).sort()).toEqual([0, 1]);
  expect(ends.find(({ status }) => status === 1).stderr).toContain('applied already');
  expect(a.lines('log')).toEqual(['ran']);
});
