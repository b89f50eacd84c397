import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

/** Starts a rollout whose health check hangs the first time, and gives the process of that. */
async function hangingCheck(master = {}) {
  const fleet = await scratchFleet({ minions: ['web'], master });
  const hang = `cmd.run 'cd ${fleet.root}; [ -e pid ] && exit 1; echo $$ >pid; exec sleep 600'`;
  const jid = await fleet.submit('-b', '1', '--health-check', hang, '--health-timeout', '1', 'web', 'test.ping');
  const pid = await eventually(() => fleet.lines('pid')[0]);
  return { fleet, jid, untilKilled: () => eventually(() => !existsSync(`/proc/${pid}`), 'the end of the check') };
}

test('a health check that hangs is killed, one that is not yet claimed never starts, and both are unhealthy', async () => {
  const { fleet, jid, untilKilled } = await hangingCheck({ gather_job_timeout: 60 });
  const offers = [];
  const slow = await sessionAs(fleet, 'slow', { role: 'daemon', onJob: (offer) => offers.push(offer.jid) });
  await slow.request('ready', { held: [] });
  const other = await fleet.submit(
    '-b',
    '1',
    '--health-check',
    'test.ping',
    '--health-timeout',
    '1',
    'slow',
    'test.ping',
  );
  await slow.request('return', { jid: other, result: { value: true, retcode: 0 } });
  await untilKilled();
  expect((await fleet.runner('batch.status', jid)).minions).toEqual({ unhealthy: ['web'] });
  await fleet.untilStatus(other, ({ minions }) => minions.unhealthy);
  expect(await slow.request('claim', { jid: offers[1] })).toEqual({ granted: false });
});

test('a health check that a restart of the master has orphaned is killed', async () => {
  const { fleet, jid, untilKilled } = await hangingCheck();
  await fleet.daemons.master.stop();
  await fleet.startMaster();
  await untilKilled();
  await fleet.untilStatus(jid, ({ minions }) => minions.unhealthy);
});

test('a health check that was written off while its daemon was away is killed when that is back', async () => {
  const { fleet, jid, untilKilled } = await hangingCheck({ gather_job_timeout: 0.2 });
  await fleet.daemons.web.stop();
  await fleet.untilStatus(jid, ({ minions }) => minions.unhealthy);
  fleet.startMinion('web');
  await untilKilled();
});
