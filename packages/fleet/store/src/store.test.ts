import fc from 'fast-check';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { all, bytes, job, onBothDatabases, target } from '../../../../test/support/store.ts';

onBothDatabases(({ newPlace, opened }) => {
  test('jobs and returns outlast the process, and an id is given once', async () => {
    const place = await newPlace();
    const first = await place.open();
    const targets = Array.from({ length: 1200 }, (_, index) => target(`it's-m${index}`, index));
    expect(await Promise.all([first.jobs.create(job('1'), targets), first.jobs.create(job('1'), [])])).toEqual([
      true,
      false,
    ]);
    await first.jobs.saveTarget('1', "it's-m7", {
      condition: 'returned',
      hold: null,
      failed: 1,
      result: bytes(0, 255),
    });
    await first.close();

    const { jobs } = await place.open();
    expect(await jobs.unfinished()).toEqual([job('1')]);
    const rows = await all(jobs.resultsOf('1'));
    expect(rows).toHaveLength(1200);
    expect(rows.filter(({ result }) => result)).toMatchObject([
      { minion: "it's-m7", failed: 1, result: bytes(0, 255) },
    ]);
  });

  test('a late return changes only a target that was silent', async () => {
    const { jobs } = await opened();
    await jobs.create(job('1'), [{ ...target('a'), condition: 'silent' }, target('b')]);
    expect([await jobs.silentIn('a'), await jobs.silentIn('b')]).toEqual([['1'], []]);
    const amend = (minion) =>
      jobs.amendTarget('1', minion, ['silent'], { condition: 'returned', hold: null, failed: 0 });
    expect([await amend('a'), await amend('a'), await amend('b')]).toEqual([true, false, false]);
  });

  test('only jobs that ended long enough ago are removed, with their returns', async () => {
    const { jobs } = await opened();
    for (const [jid, finished_ms] of [
      ['1', 10],
      ['2', 30],
      ['3', null],
    ])
      await jobs.create(job(jid, { finished_ms }), [target('a')]);
    expect([await jobs.removeSome(20), await jobs.removeSome(20)]).toEqual([true, false]);
    expect([(await all(jobs.all())).map(({ jid }) => jid), await jobs.targetsOf('1')]).toEqual([['3', '2'], []]);
  });

  test('a write that fails takes none that must be kept with it', async () => {
    const { jobs } = await opened();
    await jobs.create(job('1'), [target('a')]);
    const kept = jobs.saveTarget('1', 'a', { condition: 'running', hold: 'job', failed: 0 });
    await expect(jobs.create(job('2'), [target(null)])).rejects.toThrow('cannot write to its store');
    await kept;
    expect([await jobs.find('2'), await jobs.targetsOf('1')]).toMatchObject([undefined, [{ condition: 'running' }]]);
  });

  test('a pillar is saved only beside the grains that it was compiled for', async () => {
    const { minions } = await opened();
    const row = { minion: 'a', grains: bytes(1), pillar: bytes(2), saltenv: null, pillarenv: null };
    await minions.saveData(row);
    await minions.savePillar({ ...row, pillar: bytes(3) });
    await minions.savePillar({ ...row, grains: bytes(9), pillar: bytes(4) });
    await minions.savePillar({ ...row, minion: 'b' });
    expect(await minions.data()).toEqual([{ ...row, pillar: bytes(3) }]);
  });

  test('without an accepted key, nothing of a minion stays', async () => {
    const { minions } = await opened();
    await minions.saveKeys('a', [{ minion: 'a', status: 'accepted', public_key: 'k' }]);
    await minions.saveData({ minion: 'a', grains: bytes(1), pillar: bytes(2), saltenv: null, pillarenv: null });
    await minions.changeMine('a', [], [{ minion: 'a', name: 'ip', value: bytes(3), allow: null }]);
    expect([await minions.data(), await minions.mine('ip')]).toMatchObject([
      [{ pillar: bytes(2) }],
      [{ value: bytes(3) }],
    ]);
    await minions.saveKeys('a', [{ minion: 'a', status: 'rejected', public_key: 'k' }]);
    expect([await minions.data(), await minions.mine('ip')]).toEqual([[], []]);
  });

  test('any text comes back whole, and sorts and compares by its bytes', async () => {
    const { jobs } = await opened();
    const text = fc.string({ unit: fc.constantFrom(..."\0\x01\x02aAbB-_ ~9é€😀'\\"), minLength: 1, maxLength: 4 });
    const names = [...new Set(fc.sample(text, { numRuns: 600, seed: 8 }))];
    await jobs.create(job('1'), names.map(target));
    const sorted = names.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    expect((await all(jobs.resultsOf('1'))).map(({ minion }) => minion)).toEqual(sorted);
  });

  test('numbers and bytes come back as they went in, and counts as numbers', async () => {
    const place = await newPlace();
    const { jobs } = await place.open();
    const row = job('1', {
      created_ms: 1766679085123.25,
      request: Buffer.from(Array.from({ length: 256 }, (_, n) => n)),
    });
    await jobs.create(row, [target('a', 2 ** 53 - 1), target('b', -1)]);
    expect(await jobs.find('1')).toMatchObject(row);
    const figures = sql`select count(*) as n, sum(position) as total, max(position) > 0 as flag from targets`;
    expect(await place.ask(figures)).toEqual([{ n: 2, total: 2 ** 53 - 2, flag: 1 }]);
    await expect(place.ask(sql`select ${true}`)).rejects.toThrow('A boolean cannot be a parameter');
  });

  test('a store from a newer release is refused, unharmed', async () => {
    const place = await newPlace();
    const store = await place.open();
    await store.jobs.create(job('1'), []);
    await store.close();
    await place.ask(sql`insert into store_format values (99)`);
    const content = () => Promise.all([place.ask(sql`select * from store_format`), place.ask(sql`select * from jobs`)]);
    const before = await content();
    await expect(place.open()).rejects.toThrow('This store has format 99');
    expect(await content()).toEqual(before);
  });
});
