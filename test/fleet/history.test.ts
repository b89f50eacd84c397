import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { listenTo, socketOf } from '../support/events.ts';
import { command, eventually, scratchFleet } from '../support/fleet.ts';

const gate = (fleet) => `until [ -e ${fleet.root}/open ] || [ ! -d ${fleet.root} ]; do sleep 0.05; done`;

test('a run of salt-call is a job of its minion, unless it is kept out, local or mistyped', async () => {
  const fleet = await scratchFleet();
  fleet.configure('web');
  const events = await listenTo(fleet);
  await fleet.call('web', '--no-return-event', 'test.echo', 'kept out');
  await fleet.call('web', '--local', 'test.echo', 'local');
  await fleet.call('web', 'secret.sael', 'hunter2');
  await fleet.call('web', 'secret.seal', 'hunter2');
  const { jid } = JSON.parse((await fleet.call('web', '--metadata', 'cmd.run', 'echo no; exit 3')).stdout).local;

  expect(Object.values(await fleet.runner('jobs.list_jobs'))).toMatchObject([
    { Function: 'secret.seal', Arguments: ['<redacted>'], User: 'minion:web' },
    { Function: 'cmd.run', Arguments: ['echo no; exit 3'], Target: 'web' },
  ]);
  expect((await fleet.runner('jobs.list_job', jid)).Result).toMatchObject({ web: { return: 'no', success: false } });
  expect(await events.until(/\/ret\/web$/, 2)).toMatchObject({ jid, fun: 'cmd.run', return: 'no' });
  expect(inspect(events.all, { depth: null })).not.toContain('hunter2');
});

test('a run of salt-call that outlasts its master is handed in by the daemon', async () => {
  const fleet = await scratchFleet({ minions: ['web'] });
  const work = `echo began >${fleet.root}/log; ${gate(fleet)}; echo done`;
  const call = command('salt-call', ['-c', join(fleet.root, 'web'), 'cmd.run', work]);
  await eventually(() => fleet.read('log'));
  await fleet.daemons.master.stop();
  fleet.write({ open: '' });
  expect(await call.ended).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('when the daemon next signs in'),
  });
  await fleet.startMaster();
  const jid = await eventually(async () => Object.keys(await fleet.runner('jobs.list_jobs'))[0]);
  expect(await fleet.runner('jobs.lookup_jid', jid)).toEqual({ web: 'done' });
  await eventually(() => readdirSync(join(fleet.root, 'web/var/lib/saltern/minion/jobs')).length === 0);
});

test('without job_cache, only who follows a job gets its returns, and keeps them through a restart', async () => {
  const fleet = await scratchFleet({ minions: ['a', 'b'], master: { job_cache: false } });
  const work = `[ {{ grains.id }} = a ] || { echo began >${fleet.root}/log; ${gate(fleet)}; }; echo from {{ grains.id }}`;
  const jid = await fleet.submit('-b', '1', '*', 'cmd.run', work, 'template=jinja');
  await eventually(() => fleet.read('log'));
  const following = async (job) => {
    const returns = [];
    for await (const { minion, value } of socketOf(fleet).follow(job))
      if (value !== undefined) returns.push([minion, toPlain(value)]);
    return returns;
  };
  const events = await listenTo(fleet);
  const waiting = fleet.ask('*', 'cmd.run', work, 'template=jinja');
  await events.until(/\/ret\/a$/);
  await fleet.daemons.master.stop('SIGTERM');
  await fleet.startMaster();
  fleet.write({ open: '' });
  expect((await waiting).a).toBe('from a');

  await fleet.untilStatus(jid, ({ status }) => status === 'complete');
  const notKept = expect.stringContaining('job_cache is off');
  expect(await following(jid)).toEqual([
    ['a', notKept],
    ['b', notKept],
  ]);
  expect(await fleet.runner('jobs.lookup_jid', jid, 'missing=True')).toEqual({ a: notKept, b: notKept });
  expect(await fleet.runner('jobs.exit_success', jid)).toEqual({ a: true, b: true });
});

test('a master whose whole disk is put back runs a rollout on no minion again, and stops it', async () => {
  const fleet = await scratchFleet({ minions: ['a', 'b', 'c'] });
  const work = `echo {{ grains.id }} >>${fleet.root}/log; ${gate(fleet)}`;
  const jid = await fleet.submit('-b', '1', '*', 'cmd.run', work, 'template=jinja');
  await eventually(() => fleet.read('log'));
  const [data, image] = [join(fleet.masterDir, 'var/lib'), join(fleet.root, 'image')];
  await fleet.daemons.master.stop();
  cpSync(data, image, { recursive: true });
  await fleet.startMaster();
  fleet.write({ open: '' });
  await fleet.untilStatus(jid, ({ status }) => status === 'complete');

  await Promise.all(['master', 'b', 'c'].map((name) => fleet.daemons[name].stop()));
  rmSync(data, { recursive: true });
  cpSync(image, data, { recursive: true });
  await fleet.startMaster();
  for (const id of ['b', 'c']) fleet.startMinion(id);
  const { reason } = await fleet.untilStatus(jid, ({ status }) => ['halted', 'complete'].includes(status));
  expect(fleet.lines('log').sort()).toEqual(['a', 'b', 'c']);
  expect(reason).toMatch(/^[bc] has had it before, so the store was restored$/);
});
