import { expect, test } from 'vitest';
import { all, bytes, job, onBothDatabases } from '../../../../test/support/store.ts';

const run = (jid: string, master = 'one') => ({ jid, master, request: bytes(1) });

onBothDatabases(({ opened }) => {
  test('an id belongs to one run or one job', async () => {
    const { runs, jobs } = await opened();
    await jobs.create(job('1'), []);
    expect([await runs.create(run('1')), await runs.create(run('2')), await runs.create(run('2'))]).toEqual([
      false,
      true,
      false,
    ]);
  });

  test('runs are listed newest first, across pages', async () => {
    const { runs } = await opened();
    const jids = Array.from({ length: 250 }, (_, index) => String(1000 + index));
    await Promise.all(jids.map((jid) => runs.create(run(jid))));
    expect((await all(runs.all())).map(({ jid }) => jid)).toEqual(jids.reverse());
  });

  test("only a dead master's unfinished runs are interrupted, and only ended ones expire", async () => {
    const { runs } = await opened();
    await Promise.all([run('1'), run('2'), run('3', 'two')].map((each) => runs.create(each)));
    await runs.finish('1', bytes(7), 100);
    await runs.interrupt('one', 200);
    expect(await runs.find('1')).toMatchObject({ result: bytes(7), finished_ms: 100 });
    expect(await runs.find('2')).toMatchObject({ result: null, finished_ms: 200 });
    expect(await runs.unfinished()).toMatchObject([{ jid: '3' }]);
    expect([await runs.removeSome(150), await runs.removeSome(150)]).toEqual([true, false]);
    expect((await all(runs.all())).map(({ jid }) => jid)).toEqual(['3', '2']);
  });
});
