import { expect, test } from 'vitest';
import { job, onBothDatabases, target } from '../../../../test/support/store.ts';
import { countedDays } from './run-counts.ts';

const today = countedDays().at(-1);
const returned = (run) => ({
  condition: 'returned',
  hold: null,
  failed: 0,
  previewed: 0,
  result: Buffer.from([1]),
  run,
});

onBothDatabases(({ newPlace }) => {
  test('a run counts once however it is stored, and outlasts its job for a week', async () => {
    const store = await (await newPlace()).open();
    const [changed, failed] = [
      { day: today, changed: 1, failed: 0 },
      { day: today, changed: 0, failed: 1 },
    ];
    await store.jobs.create(job('1'), ['a', 'b', 'c'].map(target));
    await Promise.all([1, 2].map(() => store.jobs.saveTarget('1', 'a', returned(changed))));
    await store.jobs.saveTarget('1', 'b', { condition: 'silent', hold: null, failed: 1 });
    for (const _repeat of [1, 2]) {
      await store.jobs.saveTarget('1', 'a', returned(changed));
      await store.jobs.amendTarget('1', 'b', ['silent'], returned(failed));
      await store.jobs.create(job('2', { finished_ms: 1 }), [{ ...target('a'), ...returned(changed) }]);
    }
    await store.jobs.create(job('3'), [{ ...target('a'), ...returned({ ...changed, day: '20200101' }) }]);
    expect((await store.activity.targetsBefore('a', '3')).targets.map(({ jid }) => jid)).toEqual(['2', '1']);
    await store.jobs.removeSome(2);
    await store.activity.removeOldCounts();
    expect(await store.activity.countsOn(today)).toEqual({ day: today, runs: 3, changed: 2, failed: 1 });
    expect(await store.activity.countsOn('20200101')).toMatchObject({ runs: 0 });
  });

  test('equal lists of packages are stored once, and go when no accepted minion has them', async () => {
    const store = await (await newPlace()).open();
    const parts = [Buffer.from('one'), Buffer.from('two')];
    const report = (minion, key = minion) =>
      store.packages.save({ minion, stamp: 's', manager: 'rpm', digest: 'd', reported_ms: 1.7e12 }, key, parts);
    for (const minion of ['a', 'b', 'c'])
      await store.minions.saveKeys(minion, [{ minion, status: 'accepted', public_key: minion }]);
    await Promise.all([report('a'), report('b'), report('c', 'a former key'), store.activity.noteSeen('a')]);
    expect(await Promise.all(['a', 'c'].map((minion) => store.packages.stampOf(minion, 2)))).toEqual(['s', undefined]);
    expect(await store.packages.stampOf('a', 3)).toBe('');
    expect([...(await store.activity.lastSeen(['a', 'b'])).keys()]).toEqual(['a']);

    await store.minions.saveKeys('a', []);
    expect((await store.activity.lastSeen(['a'])).size).toBe(0);
    expect(await store.packages.removeUnused()).toBe(false);
    expect(await store.packages.partOf(['d'], 1)).toEqual(new Map([['d', parts[1]]]));
    await store.packages.forget('b');
    expect(await store.packages.removeUnused()).toBe(true);
    expect((await store.packages.partOf(['d'], 1)).size).toBe(0);
  });
});
