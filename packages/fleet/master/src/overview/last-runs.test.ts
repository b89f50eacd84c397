import { jidAt } from '@saltern/jobs';
import { mapping } from '@saltern/values';
import { expect, test, vi } from 'vitest';
import { storePlace, target } from '../../../../../test/support/store.ts';
import { columnsOf, jobOfRow, rowOfJob } from '../jobs/records.ts';
import { lastRunsIn } from './last-runs.ts';
import { HIGHSTATE, scopeOf } from './state-runs.ts';

const PLAN = { batched: false, sizes: [1], failhard: false, restMs: 0, timeoutMs: 0, queueOfflineMs: 0 };
const [SUCCEEDED, FAILED] = [0, 1].map((failed) => ({ condition: 'returned', hold: null, failed }));
const DAY = 86_400;

async function history() {
  const { jobs } = await storePlace().open();
  async function add(
    secondsAgo,
    fun,
    targets,
    { args = [], kwargs = new Map(), isOver = true, endedSecondsAgo = secondsAgo } = {},
  ) {
    const createdMs = Date.now() - secondsAgo * 1000;
    const request = { target: '*', targetType: 'glob', calls: [{ fun, args, kwargs }], compound: false, user: 'a' };
    const row = rowOfJob({ jid: jidAt(createdMs), request, plan: PLAN, createdMs });
    await jobs.create(
      { ...row, finished_ms: isOver ? Date.now() - endedSecondsAgo * 1000 : null },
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
  await add(500, 'state.apply', { a: FAILED, b: FAILED, c: FAILED }, { args: ['web'] });
  await add(
    400,
    'state.sls',
    { a: SUCCEEDED, b: { condition: 'skipped' }, d: { condition: 'not_connected' } },
    { args: ['web'] },
  );
  await add(300, 'state.apply', { b: SUCCEEDED }, { kwargs: new Map([['test', true]]) });
  await add(250, 'state.highstate', { b: SUCCEEDED }, { args: [true] });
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

test('a failure stands until the same states or a highstate have succeeded', async () => {
  const { add, standings } = await history();
  await add(500, 'state.highstate', { a: FAILED, b: FAILED, e: FAILED });
  await add(490, 'state.apply', { c: FAILED, d: FAILED }, { args: ['web'] });
  await add(400, 'state.single', { a: SUCCEEDED, c: SUCCEEDED }, { args: ['test.nop', 'x'] });
  await add(390, 'state.apply', { a: SUCCEEDED }, { kwargs: new Map([['exclude', 'broken']]) });
  await add(
    300,
    'state.apply',
    { b: SUCCEEDED, d: SUCCEEDED, e: { condition: 'running', hold: 'job' } },
    { isOver: false },
  );
  expect(await standings()).toEqual({ a: 'failed', b: 'succeeded', c: 'failed', d: 'succeeded', e: 'failed' });

  // As from a minion's schedule, which the master hears of at its end.
  await add(200, 'state.apply', { a: SUCCEEDED }, { endedSecondsAgo: 0 });
  expect(await standings()).toMatchObject({ a: 'succeeded' });
});

test('a failed highstate outlasts its job', async () => {
  const { jobs, add, standings } = await history();
  await add(500, 'state.apply', { a: FAILED, b: FAILED, c: FAILED });
  await add(400, 'state.apply', { b: SUCCEEDED, c: { condition: 'not_connected', failed: 1 } });
  await add(300, 'state.sls', { a: SUCCEEDED, d: FAILED }, { args: ['web'] });
  while (await jobs.removeSome(Date.now(), (row) => scopeOf(jobOfRow(row).request) === HIGHSTATE));
  expect(await standings(100)).toEqual({ a: 'failed', c: 'failed' });
  await add(0, 'state.apply', { a: SUCCEEDED });
  expect(await standings(100)).toEqual({ a: 'succeeded', c: 'failed' });
});

test("a highstate that a minion's own data made a preview ends no failure, also once its job has expired", async () => {
  const { jobs, add, standings } = await history();
  const returned = (result, isPreview) =>
    columnsOf(SUCCEEDED, { value: mapping({ 'pkg_|-a_|-a_|-installed': mapping({ result }) }), retcode: 0, isPreview });
  await add(500, 'state.apply', { said: FAILED, shown: FAILED, applied: FAILED });
  const jid = await add(400, 'state.apply', { said: {}, shown: returned(null), applied: returned(null, false) });
  await jobs.saveTarget(jid, 'said', returned(true, true));
  await jobs.saveTarget(jid, 'said', SUCCEEDED);
  expect(await standings()).toEqual({ said: 'failed', shown: 'failed', applied: 'succeeded' });
  while (await jobs.removeSome(Date.now(), () => true));
  expect((await jobs.failedHighstates()).map(({ minion }) => minion).sort()).toEqual(['said', 'shown']);
});

test('a compound job applies the states of those of its calls that are no previews', () => {
  const call = (fun, ...args) => ({ fun, args, kwargs: new Map() });
  const scope = (...calls) => scopeOf({ calls, compound: calls.length > 1 });
  expect(scope(call('test.ping'), call('state.apply', 'web'))).toBe(scope(call('state.sls', 'web')));
  expect(scope(call('state.sls', 'web'), call('state.highstate'))).toBe(HIGHSTATE);
  expect(scope(call('test.ping'), call('state.highstate', true))).toBeUndefined();
});
