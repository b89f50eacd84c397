import { describe, expect, onTestFinished, test } from 'vitest';
import { askPostgres, sharedPostgres } from '../../../../test/support/postgres.ts';
import { all, bytes, job, onBothDatabases, storePlace, target } from '../../../../test/support/store.ts';
import { stands } from './leases.ts';
import { connectForUpkeep } from './postgres.ts';

const key = (public_key, status = 'accepted') => ({ minion: 'a', status, public_key });
const data = (grains, pillar) => ({
  minion: 'a',
  grains: bytes(grains),
  pillar: bytes(pillar),
  saltenv: null,
  pillarenv: null,
});
const RETURNED = { condition: 'returned', hold: null, failed: 0 };

onBothDatabases(({ opened }) => {
  test('a slot is given once, and none below it afterwards', async () => {
    const { cluster } = await opened();
    const slots = [5, 5, 4, 1.7e12].map((slot) => cluster.once('nightly', slot));
    expect(await Promise.all([...slots, cluster.once('hourly', 1)])).toEqual([true, false, false, true, true]);
  });

  test('changes that share a transaction keep their order, and a return outlasts later ones', async () => {
    const { jobs } = await opened();
    const minions = Array.from({ length: 87 }, (_, index) => `m${100 + index}`);
    const resultOf = (index) => Buffer.alloc(index === 3 ? 2 ** 19 : 1, index);
    await jobs.create(job('1'), minions.map(target));
    await Promise.all([
      ...minions.map((minion, index) =>
        jobs.saveTarget('1', minion, { ...RETURNED, hold: 'checking', result: resultOf(index) }),
      ),
      ...minions.map((minion) => jobs.saveTarget('1', minion, { ...RETURNED, failed: 1 })),
    ]);
    const rows = await all(jobs.resultsOf('1'));
    expect(
      rows.map(({ position, hold, failed, result }) => [position, hold, failed, resultOf(position).equals(result)]),
    ).toEqual(minions.map((_, index) => [index, null, 1, true]));
  });

  test('a large job is removed a part at a time', async () => {
    const { jobs } = await opened();
    await jobs.create(
      job('1', { finished_ms: 1 }),
      Array.from({ length: 1012 }, (_, index) => target(`m${index}`)),
    );
    expect([await jobs.removeSome(2), (await jobs.targetsOf('1')).length]).toEqual([true, 500]);
    expect([await jobs.removeSome(2), await jobs.find('1'), await jobs.removeSome(2)]).toEqual([
      true,
      undefined,
      false,
    ]);
  });

  test('keys, data and pillar are saved only over what their writer saw', async () => {
    const { minions } = await opened();
    expect([await minions.saveKeys('a', [key('k')], []), await minions.saveKeys('a', [key('other')], [])]).toEqual([
      true,
      false,
    ]);
    await minions.saveData(data(1, 1), 'k');
    await minions.saveData(data(2, 2), 'other');
    await minions.savePillar(data(1, 3));
    await minions.savePillar(data(2, 4));
    expect([await minions.keys(['a']), await minions.data(['a', 'b'])]).toEqual([[key('k')], [data(1, 3)]]);
  });
});

describe('between masters', { tags: 'postgres' }, () => {
  const server = sharedPostgres();

  async function twoMasters() {
    const place = storePlace(await (await server()).newDatabase());
    const [one, two] = [await place.open(), await place.open()];
    await one.cluster.join('one', 'first', -1);
    await two.cluster.join('two', 'second', 600_000);
    await one.jobs.create(job('1'), [target('a')], 'one');
    return { one, two, url: place.url };
  }

  test('of two keys for one id, one is saved', async () => {
    const { one, two } = await twoMasters();
    for (let round = 0; round < 5; round++) {
      const saved = await Promise.all([
        one.minions.saveKeys('a', [key('x')], []),
        two.minions.saveKeys('a', [key('y', 'pending')], []),
      ]);
      expect(saved.toSorted()).toEqual([false, true]);
      expect(await one.minions.keys()).toEqual([saved[0] ? key('x') : key('y', 'pending')]);
      await one.minions.saveKeys('a', []);
    }
  });

  test('a lease that stands keeps its jobs, and nothing is written under one that is lost', async () => {
    const { one, two } = await twoMasters();
    await one.cluster.expel('two', true);
    expect([await two.jobs.adopt('1', 'two'), await two.cluster.renew('two', 600_000)]).toEqual([undefined, true]);

    await two.cluster.expel('one', true);
    expect(await two.jobs.orphans()).toEqual(['1']);
    expect([await one.jobs.adopt('1', 'one'), await two.jobs.adopt('1', 'two')]).toEqual([undefined, job('1')]);
    const writes = await Promise.all([
      one.cluster.renew('one', 1000),
      one.jobs.create(job('2'), [], 'one'),
      one.jobs.saveTarget('1', 'a', RETURNED, 'one'),
      one.jobs.saveStatus('1', { status: 'complete', reason: null, finished_ms: 1 }, 'one'),
      one.jobs.confirm('one'),
    ]);
    expect(writes).toEqual([false, false, false, false, false]);
    expect([await two.jobs.unfinished(), await two.jobs.targetsOf('1')]).toMatchObject([[job('1')], [target('a')]]);
  });

  test('a master that froze inside a transaction is expelled, and its writes are undone', async () => {
    const { two, url } = await twoMasters();
    const frozen = connectForUpkeep(url);
    onTestFinished(() => frozen.destroy());
    const open = await frozen.startTransaction().execute();
    expect(await stands(open, 'one')).toBe(true);
    await open.updateTable('targets').set(RETURNED).execute();
    while ((await two.jobs.orphans()).length === 0) await two.cluster.expel('one', true);
    await expect(open.commit().execute()).rejects.toThrow('cannot be reached');
    expect(await two.jobs.targetsOf('1')).toMatchObject([target('a')]);
  });

  test("a transaction's messages are one row for each other master, which stays until it is discarded", async () => {
    const { one, two, url } = await twoMasters();
    const send = one.cluster.outbox('one', (messages) => [{ number: messages.at(-1), body: bytes(...messages) }]);
    await Promise.all([1, 2, 3].map(send));
    await send(4);
    const read = async (marks) => (await two.cluster.mail('two', marks)).rows.map(({ body }) => [...body]);
    const marks = new Map([['one', 3]]);
    expect([await read(new Map()), await read(marks)]).toEqual([[[1, 2, 3], [4]], [[4]]]);
    await two.cluster.discardMail('two', marks);
    await one.cluster.discardMailToNobody();
    expect(await read(new Map())).toEqual([[4]]);
    await two.cluster.leave('two');
    await one.cluster.discardMailToNobody();
    expect(await askPostgres(url, 'select * from mail')).toEqual([]);
  });
});
