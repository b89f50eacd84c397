import { expect, test } from 'vitest';
import { scratchApi } from '../support/api.ts';

const looks = { '@runner': ['overview.*'] };

async function scratchOverview(settings) {
  const api = await scratchApi(settings);
  const ask = async (user, view, kwarg) =>
    (await api.runAs(user, { client: 'runner', fun: `overview.${view}`, kwarg })).body.return[0];
  const lastJob = async () => (await ask('admin', 'jobs')).jobs[0].jid;
  return { ...api, ask, lastJob };
}

test("others' jobs show no pillar and no passwords to one who may only look, and each look is recorded", async () => {
  const { fleet, ask, runAs, lastJob } = await scratchOverview({
    minions: ['web1'],
    files: { 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': 'key: hunter2' },
    users: {
      viewer: [looks],
      kim: [looks, { web1: ['pillar.*', 'test.*'] }],
      lee: [looks, { 'db*': ['pillar.*', 'test.*'] }],
      historian: [looks, '@jobs'],
    },
  });
  const [minion, minions] = ['web1', ['web1']];
  const whoSees = async (secret, ...asked) => {
    const seeing = [];
    for (const user of ['viewer', 'kim', 'lee', 'historian'])
      if (JSON.stringify(await ask(user, ...asked)).includes(secret)) seeing.push(user);
    return seeing;
  };

  await fleet.salt(minion, 'test.ping,pillar.get', ',', 'key');
  const jid = await lastJob();
  for (const asked of [
    ['return', { jid, minion }],
    ['returns', { jid, minions }],
    ['history', { minion }],
  ])
    expect([asked, await whoSees('hunter2', ...asked)]).toEqual([asked, ['kim', 'historian']]);

  const kwarg = { pillar: { key: 'swordfish' }, password: 'swordfish', test: true };
  const check = 'test.true token=swordfish';
  await runAs('kim', {
    tgt: minion,
    fun: 'test.true',
    arg: ['shown'],
    kwarg,
    batch: '1',
    health_check: check,
    health_timeout: 0,
  });
  for (const asked of [
    ['job', { jid: await lastJob() }],
    ['jobs', { search: 'swordfish' }],
    ['history', { minion }],
  ])
    expect([asked, await whoSees('swordfish', ...asked)]).toEqual([asked, ['kim', 'historian']]);
  expect((await ask('viewer', 'jobs')).jobs[0].arguments).toBe('shown pillar=<redacted> password=<redacted> test=True');

  await ask('viewer', 'returns', { jid, minions: ['web1', 'web2'] });
  await ask('viewer', 'minion', { minion });
  for (const some of [['web1'], ['web2']]) await ask('viewer', 'minions', { minions: some, grains: ['os'] });
  await ask('viewer', 'job_words', { jid });
  const { records } = await fleet.runner('audit.search', 'user=viewer', 'function=overview.*');
  expect(records.map((record) => record.function).reverse()).toEqual(
    ['return', 'returns', 'history', 'minion', 'minions', 'job_words'].map((view) => `overview.${view}`),
  );
});

test('a retry is offered for as many minions as it takes, those that were undone too', async () => {
  const { fleet, ask } = await scratchOverview({
    minions: ['web1', 'web2'],
    files: { 'salt/site.sls': "own: test.{{ 'nop' if grains.id == 'web1' else 'fail_without_changes' }}" },
  });
  await fleet.run('salt', '-b', '1', '--undo-on-failure', 'web*', 'state.apply', 'site');
  const [{ jid }] = (await ask('admin', 'jobs', { only: 'rollouts' })).jobs;
  expect((await ask('admin', 'job', { jid })).standings).toEqual(['succeeded', 'failed']);
  expect((await ask('admin', 'job_actions', { jid })).to_retry).toBe(2);
  expect((await fleet.runner('batch.retry', jid)).minions).toEqual(['web1', 'web2']);
});
