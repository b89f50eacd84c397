import { pack } from '@saltern/codecs';
import { expect, test } from 'vitest';
import { bounded } from '../../packages/fleet/minion/src/drift/bounded.ts';
import { PASSWORD, scratchApi } from '../support/api.ts';
import { eventually } from '../support/fleet.ts';
import { bytes, job, onBothDatabases, target } from '../support/store.ts';

test('the list and the metrics show a user the minions that they may reach, and resources at the interval', async () => {
  const { send } = await scratchApi({
    files: {
      'salt/top.sls': "base: {'*': [site]}",
      'salt/site.sls':
        "role: {grains.present: [value: web]}\n{% if grains.id == 'db1' %}no_good: test.fail_without_changes{% endif %}",
      'web1/minion.d/drift.conf': 'drift_interval: 1s',
    },
    minions: ['web1', 'db1'],
    users: { dba: [{ 'db*': ['test.ping'] }, '@runner'] },
  });
  const as = (username) => ({ username, password: PASSWORD, eauth: 'sharedsecret' });
  const run = async (user, low) => (await send('/run', { body: [{ ...as(user), ...low }] })).body.return[0];
  const list = (user) => run(user, { client: 'runner', fun: 'drift.list' });
  const metrics = async (user) => {
    const headers = { Authorization: `Basic ${btoa(`sharedsecret/${user}:${PASSWORD}`)}` };
    const { text } = await send('/metrics', { headers });
    return text.match(/^saltern_(minions_(drift|failed).*|minion_highstate\S+)/gm);
  };
  await run('admin', { client: 'local', tgt: '*', fun: 'state.apply' });
  await run('admin', { client: 'local', tgt: 'web1', fun: 'grains.setval', arg: ['role', 'other'] });
  await eventually(async () => (await list('admin')).web1);
  expect([await list('admin'), await list('dba')]).toEqual([{ web1: [expect.objectContaining({ id: 'role' })] }, {}]);
  const figures = (drifted, ...minions) => [
    `saltern_minions_drifted ${drifted}`,
    'saltern_minions_drift_unknown 0',
    'saltern_minions_failed 1',
    ...minions.map((minion) => `saltern_minion_highstate_age_seconds{minion="${minion}"}`),
  ];
  expect([await metrics('admin'), await metrics('dba')]).toEqual([figures(1, 'db1', 'web1'), figures(0, 'db1')]);
});

test('a report is cut to what a master takes, and still names the later states', () => {
  const state = new Map([
    ['id', 'x'.repeat(5000)],
    ['changes', new Map([['diff', 'y'.repeat(50_000)]])],
  ]);
  const cut = bounded(Array(1500).fill(state));
  expect([cut.length, pack(cut).length < 2 ** 20, cut[0].get('changes').has('diff')]).toEqual([1000, true, true]);
});

onBothDatabases(({ opened }) => {
  test("drift is kept for an accepted key, and a highstate's time outlasts its job", async () => {
    const store = await opened();
    const key = (minion) => [{ minion, status: 'accepted', public_key: 'key' }];
    for (const minion of ['a', 'b']) await store.minions.saveKeys(minion, key(minion));
    await store.drift.change('a', 'key', () => bytes(1));
    await store.drift.change('a', 'old key', () => bytes(2));
    await store.drift.change('b', 'key', () => null);
    expect(await store.drift.of(['a'])).toEqual([{ minion: 'a', states: bytes(1) }]);
    expect(await store.drift.minions('b')).toEqual([{ minion: 'b', isUnable: true }]);
    for (const [jid, finished_ms] of [
      ['2', 1],
      ['1', 2],
    ])
      await store.jobs.create(job(jid, { finished_ms }), [{ ...target('a'), condition: 'returned' }]);
    await store.jobs.removeSome(10, () => true);
    expect(await store.jobs.lastHighstates()).toEqual([{ minion: 'a', jid: '2' }]);
    await store.minions.saveKeys('a', []);
    expect([await store.drift.of(['a']), await store.jobs.lastHighstates()]).toEqual([[], []]);
  });
});
