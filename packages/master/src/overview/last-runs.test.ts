import { jidAt } from '@saltern/data';
import { expect, test, vi } from 'vitest';
import { storePlace, target } from '../../../../test/support/store.ts';
import { rowOfJob } from '../jobs/records.ts';
import { lastRunsIn } from './last-runs.ts';

const PLAN = { batched: false, sizes: [1], failhard: false, restMs: 0, timeoutMs: 0, queueOfflineMs: 0 };
const [SUCCEEDED, FAILED] = [0, 1].map((failed) => ({ condition: 'returned', hold: null, failed }));
const DAY = 86_400;

async function history() {
  const { jobs } = await storePlace().open();
  async function add(secondsAgo, fun, targets, { kwargs = new Map(), isOver = true } = {}) {
    const createdMs = Date.now() - secondsAgo * 1000;
    const request = { target: '*', targetType: 'glob', calls: [{ fun, args: [], kwargs }], compound: false, user: 'a' };
    const row = rowOfJob({ jid: jidAt(createdMs), request, plan: PLAN, createdMs });
    await jobs.create(
      { ...row, finished_ms: isOver ? createdMs : null },
      Object.entries(targets).map(([minion, facts], position) => ({ ...target(minion, position), ...facts })),
    );
    return row.jid;
  }
  const standings = async (keepSeconds = DAY) =>
    Object.fromEntries([...(await lastRunsIn(jobs, keepSeconds))].map(([minion, { standing }]) => [minion, standing]));
  return { jobs, add, standings };
}

test("a minion's last run is the newest that applied states and that it started", async () => {
  const { add, standings } = await history();
  await add(500, 'state.apply', { a: FAILED, b: FAILED, c: FAILED });
  await add(400, 'state.sls', { a: SUCCEEDED, b: { condition: 'skipped' }, d: { condition: 'not_connected' } });
  await add(300, 'state.apply', { b: SUCCEEDED }, { kwargs: new Map([['test', true]]) });
  await add(200, 'state.show_sls', { c: SUCCEEDED });
  expect(await standings()).toEqual({ a: 'succeeded', b: 'failed', c: 'failed' });
  expect(await standings(450)).toEqual({ a: 'succeeded' });
});

test('later looks follow new jobs, running ones and late returns, and read no settled job again', async () => {
  const { jobs, add, standings } = await history();
  const settled = await add(500, 'state.apply', { a: FAILED });
  const running = await add(400, 'state.apply', { b: {} }, { isOver: false });
  const silent = await add(300, 'state.apply', { c: { condition: 'silent', failed: 1 } });
  expect(await standings()).toEqual({ a: 'failed', c: 'silent' });

  await add(0, 'state.apply', { a: SUCCEEDED });
  await jobs.saveTarget(running, 'b', FAILED);
  await jobs.amendTarget(silent, 'c', ['silent'], SUCCEEDED);
  const read = vi.spyOn(jobs, 'targetsOf');
  expect(await standings()).toEqual({ a: 'succeeded', b: 'failed', c: 'succeeded' });
  expect(read).not.toHaveBeenCalledWith(settled);
});
