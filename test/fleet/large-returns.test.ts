import { createHash } from 'node:crypto';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { scratchApi } from '../support/api.ts';
import { sessionAs } from '../support/bus.ts';
import { listenTo, socketOf } from '../support/events.ts';
import { scratchFleet } from '../support/fleet.ts';

const MINIONS = ['m1', 'm2', 'm3', 'm4', 'm5', 'm6'];
const returnOf = (id) => [id, `${id} `.repeat(2 ** 19)];
const digestOf = (value) => createHash('sha256').update(JSON.stringify(value)).digest('hex');
const ALL = digestOf(Object.fromEntries(MINIONS.map((id) => [id, returnOf(id)])));
const JOB = { target: '*', targetType: 'glob', compound: false, user: 'kim' };

async function connectAll(fleet) {
  for (const id of MINIONS) {
    const onJob = ({ jid }) => session.request('return', { jid, result: { value: returnOf(id), retcode: 0 } });
    const session = await sessionAs(fleet, id, { role: 'daemon', onJob });
    await session.request('ready', { held: [] });
  }
}

/** Submits a job, and reads nothing more until it has ended. */
async function readLate(fleet) {
  const updates = socketOf(fleet).follow({ ...JOB, calls: [{ fun: 'test.large', args: [], kwargs: mapping() }] }, () =>
    expect.fail('the master was lost'),
  );
  const { jid } = (await updates.next()).value;
  await fleet.untilStatus(jid, ({ status }) => status === 'complete');
  const returns = [];
  for await (const { minion, value } of updates) if (value) returns.push([minion, value]);
  return { jid, digest: digestOf(Object.fromEntries(returns.sort())) };
}

test('a slow reader, the jobs runners and the API get every return of a large job, and an event says that it lacks them', async () => {
  const { fleet, send, login } = await scratchApi();
  await connectAll(fleet);
  const { jid, digest } = await readLate(fleet);
  expect(digest).toBe(ALL);

  const events = await listenTo(fleet);
  expect(digestOf(await fleet.runner('jobs.lookup_jid', jid))).toBe(ALL);
  expect((await events.until(/^salt\/run\/\d+\/ret$/)).return).toMatch(/^VALUE_TRIMMED/);
  const { body } = await send(`/jobs/${jid}`, { token: await login() });
  expect([digestOf(body.return[0]), body.info[0].Minions, body.info[0].Result.m6.success]).toEqual([
    ALL,
    MINIONS,
    true,
  ]);
  await fleet.daemons.master.stop();
  expect(Object.keys((await fleet.runner('jobs.print_job', jid))[jid].Result)).toEqual(MINIONS);
});

test('without job_cache, a slow reader gets them all the same', async () => {
  const fleet = await scratchFleet({ master: { job_cache: false } });
  await connectAll(fleet);
  expect((await readLate(fleet)).digest).toBe(ALL);
});
