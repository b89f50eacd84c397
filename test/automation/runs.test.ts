import { mapping, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { listenTo, socketOf } from '../support/events.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

async function run(fleet, kind, fun, kwargs = {}, isAsync = false) {
  const call = { kind, fun, args: [], kwargs: mapping(kwargs), user: 'ops', isAsync };
  const report = await socketOf(fleet).ask('run', call);
  return { ...report, value: toPlain(report.value ?? null) };
}

test('a run is announced, and stored only when nobody waits for it', async () => {
  const fleet = await scratchFleet({ master: { id: 'boss' } });
  const events = await listenTo(fleet);
  const waited = await run(fleet, 'runner', 'test.arg', { a: 1 });
  const facts = { fun: 'runner.test.arg', fun_args: [{ a: 1 }], user: 'ops' };
  const ended = { ...facts, return: { args: [], kwargs: { a: 1 } }, success: true };
  expect(await events.until(RegExp(`${waited.tag}/new`))).toMatchObject({ ...facts, jid: waited.jid });
  expect(await events.until(RegExp(`${waited.tag}/ret`))).toMatchObject(ended);

  const { jid, tag } = await run(fleet, 'runner', 'test.arg', { a: 1 }, true);
  await events.until(RegExp(`${tag}/ret`));
  const value = async (fun, kwargs) => (await run(fleet, 'runner', fun, kwargs)).value;
  const summary = { Function: 'runner.test.arg', User: 'ops', Target: 'boss' };
  expect(await value('jobs.list_jobs')).toEqual({ [jid]: expect.objectContaining(summary) });
  expect(await value('jobs.lookup_jid', { jid })).toEqual({ boss: { ...ended, jid } });
  expect(await value('jobs.exit_success', { jid })).toEqual({ boss: true });
  expect(await value('jobs.list_job', { jid })).toMatchObject({ ...summary, Result: { boss: { retcode: 0 } } });

  await expect(run(fleet, 'runner', 'test.sleep', { s: 1 }, true)).rejects.toThrow('Passed invalid arguments');
  await expect(run(fleet, 'wheel', 'test.arg')).rejects.toThrow("'test.arg' is not available");
});

test('a run that its master did not outlive reads as interrupted, and expires', async () => {
  const fleet = await scratchFleet({ master: { id: 'boss' } });
  const { jid } = await run(fleet, 'runner', 'test.sleep', { s_time: 600 }, true);
  expect(Object.keys(await fleet.runner('jobs.active'))).toEqual([jid]);
  await fleet.daemons.master.stop();
  const interrupted = { boss: { success: false, return: expect.stringContaining('[Interrupted]') } };
  expect(await fleet.runner('jobs.lookup_jid', jid)).toMatchObject(interrupted);

  fleet.write({ 'master/master.d/keep.conf': 'keep_jobs_seconds: 0.1' });
  await fleet.startMaster();
  expect(await fleet.runner('jobs.active')).toEqual({});
  await eventually(async () => Object.keys((await run(fleet, 'runner', 'jobs.list_jobs')).value).length === 0);
});

test('neither a secret to seal nor pillar reaches the events', async () => {
  const files = { 'pillar/top.sls': "base: {'*': [db]}", 'pillar/db.sls': 'password: hunter2' };
  const fleet = await scratchFleet({ files, minions: ['web1'] });
  const events = await listenTo(fleet);
  await run(fleet, 'runner', 'secret.seal', { minion: 'web1', value: 'hunter2' });
  await run(fleet, 'runner', 'salt.execute', { tgt: 'web1', fun: 'secret.seal', arg: ['hunter2'] });
  for (const fun of ['pillar.show_pillar', 'cache.pillar'])
    expect(JSON.stringify(await run(fleet, 'runner', fun))).toContain('hunter2');
  await run(fleet, 'runner', 'event.send', { tag: 'done' });
  await events.until(/^done$/);
  expect(JSON.stringify(events.all)).not.toContain('hunter2');
});

test('wheel functions take keys through their life, and only the key that was shown', async () => {
  const fleet = await scratchFleet({ master: { auto_accept: false, presence_events: true } });
  const events = await listenTo(fleet);
  const wheel = async (fun, kwargs) => (await run(fleet, 'wheel', fun, kwargs)).value;
  for (const id of ['web1', 'web2']) fleet.startMinion(id);
  await eventually(async () => (await wheel('key.list', { match: 'pre' })).minions_pre.length === 2);

  const shown = (await wheel('key.finger', { match: 'web1' })).minions_pre;
  expect(await wheel('key.finger', { match: 'web1,master.pub' })).toHaveProperty(['local', 'master.pub']);
  const match = { minions_pre: ['web2'] };
  const stale = await wheel('key.accept_dict', { match, fingerprints: { web2: shown.web1 } });
  expect(stale).toBe('The key of web2 is no longer the one that was shown');
  expect(await wheel('key.reject_dict', { match })).toEqual({ minions_rejected: ['web2'] });
  expect(await wheel('key.accept_dict', { match: { minions_pre: ['web1'] }, fingerprints: shown })).toEqual({
    minions: ['web1'],
  });
  expect(await wheel('minions.connected')).toEqual(['web1']);
  expect(await events.until(/^salt\/presence\/change$/)).toMatchObject({ new: ['web1'], lost: [] });

  expect(await wheel('key.accept', { match: '*' })).toEqual({ minions: ['web1'], minions_rejected: ['web2'] });
  expect(await wheel('key.reject', { match: 'web1' })).toEqual({ minions: ['web1'] });
  expect(await wheel('key.delete', { match: 'web1,db1' })).toEqual({});
  expect(await wheel('key.list_all')).toMatchObject({ minions: [], minions_rejected: ['web2'], local: ['master.pub'] });
  expect(await events.until(/^salt\/presence\/change$/, 2)).toMatchObject({ new: [], lost: ['web1'] });

  const { priv } = await wheel('key.gen_accept', { id_: 'db1' });
  expect(await wheel('key.gen_accept', { id_: 'db1' })).toEqual({});
  fleet.write({ 'db1/etc/salt/pki/minion/saltern-minion.key': priv });
  fleet.startMinion('db1');
  await events.until(/^salt\/minion\/db1\/start$/);
  expect(JSON.stringify(events.all)).not.toContain(priv.trim());
});
