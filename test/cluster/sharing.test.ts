/** @module-tag postgres */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { identityFrom } from '@saltern/keys';
import { mapping, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { connectAs, sessionAs } from '../support/bus.ts';
import { eventually } from '../support/fleet.ts';
import { sharedPostgres } from '../support/postgres.ts';
import { claim, finish, KEY_FILES, puppet, scratchCluster } from './scratch-cluster.ts';

const server = sharedPostgres();

test('either master reaches, targets and hears the whole fleet', async () => {
  const { a, b, startMinion } = await scratchCluster(await server());
  startMinion('one', a);
  startMinion('two', b);
  await b.untilUp('one', 'two');
  expect(await a.runner('manage.masters')).toHaveLength(2);

  const events = b.start('salt-run', 'state.event');
  await eventually(async () => {
    await a.runner('event.send', 'listening');
    return events.seen.stdout.includes('listening');
  });
  expect(await a.ask('*', 'cmd.run', 'echo hello')).toEqual({ one: 'hello', two: 'hello' });
  await eventually(() => ['one', 'two'].every((id) => events.seen.stdout.includes(`/ret/${id}`)));
  expect(events.seen.stdout.match(/salt\/job\/\d+\/ret\//g)).toHaveLength(2);

  await a.salt('two', 'grains.setval', 'role', 'db');
  expect(await a.ask('-G', 'role:db', 'test.ping')).toEqual({ two: true });
  expect(Object.keys(await b.runner('jobs.list_jobs'))).toHaveLength(3);
});

test('an answer of the mine follows what is changed through another master', async () => {
  const { a, b } = await scratchCluster(await server());
  const [db, web] = [await sessionAs(a, 'db'), await sessionAs(b, 'web')];
  const read = async () =>
    toPlain((await web.request('readMine', { target: 'role:db', type: 'grain', names: ['ip'] })).entries);
  for (const [role, value, expected] of [
    ['db', 1, { ip: { db: 1 } }],
    ['db', 2, { ip: { db: 2 } }],
    ['spare', 2, {}],
  ]) {
    await db.request('grains', { grains: mapping({ role }), recompile: false });
    await db.request('changeMine', { remove: [], store: [{ name: 'ip', value }] });
    expect(await read()).toEqual(expected);
  }
});

test('an id gets one key, whichever masters it is shown to, and a deleted key ends its sessions on all', async () => {
  const { a, b } = await scratchCluster(await server());
  const ids = Array.from({ length: 20 }, (_, index) => `m${index}`);
  const race = (id) => Promise.allSettled([a, b].map((master) => sessionAs(master, id)));
  const outcomes = await Promise.all(ids.map(race));
  expect(outcomes.map((pair) => pair.map(({ reason }) => reason?.reason ?? 'in').sort())).toEqual(
    ids.map(() => ['denied', 'in']),
  );
  expect(await a.keys()).toEqual(await b.keys());

  await a.run('salt-key', '-y', '-D');
  const sessions = outcomes.flat().flatMap(({ value }) => value ?? []);
  expect(await Promise.all(sessions.map(async ({ closed }) => (await closed).reason))).toEqual(
    ids.map(() => 'deleted'),
  );
});

test('a key is accepted for a minion that waits on another master, also by a command whose daemon is down', async () => {
  const { a, b } = await scratchCluster(await server(), { auto_accept: false });
  const waiting = await connectAs(b, 'web', { identity: identityFrom(), onWaiting() {} });
  await eventually(async () => (await a.keys()).minions_pre.length === 1);
  await a.daemons.master.stop('SIGTERM');
  expect(await b.runner('manage.masters')).toHaveLength(1);
  await a.run('salt-key', '-y', '-a', 'web');
  await waiting.signedIn;
  expect((await b.keys()).minions).toEqual(['web']);
});

test('a rollout is watched and steered from a master that does not drive it', async () => {
  const { a, b } = await scratchCluster(await server());
  const minions = ['m1', 'm2', 'm3'].map(puppet);
  const sessions = await Promise.all(minions.map((minion) => minion.join(b)));
  await a.untilUp('m1', 'm2', 'm3');
  const jid = await a.submit('-b', '1', '-t', '60', '*', 'cmd.run', 'true');
  const watch = b.start('salt-run', 'batch.watch', jid);
  await minions[0].offered(jid);
  expect(await claim(sessions[0], jid)).toBe(true);
  expect(await claim(sessions[1], jid)).toBe(false);
  await sessions[0].request('started', { jid, pid: 77 });
  expect(await b.runner('batch.pause', jid)).toMatchObject({ status: 'paused', minions: { running: ['m1'] } });
  expect((await b.runner('jobs.active'))[jid].Running).toEqual([{ m1: 77 }]);
  await finish(sessions[0], jid, 'first');
  expect(await b.runner('batch.list_active')).toMatchObject({ [jid]: { status: 'paused', left: 2, active: 0 } });
  await b.runner('batch.resume', jid);
  await minions[1].offered(jid);
  expect(await claim(sessions[1], jid)).toBe(true);
  await b.runner('batch.stop', jid);
  await finish(sessions[1], jid, 'second');
  expect((await watch.ended).stdout).toMatch(/first[\s\S]*second/);
  expect((await b.runner('batch.retry', jid)).minions).toEqual(['m3']);
});

test('the latest session of a minion counts, in whatever order the masters hear of them', async () => {
  const { a, b } = await scratchCluster(await server());
  const minion = puppet('web');
  const old = await minion.signIn(a);
  const current = await minion.join(b);
  await a.untilUp('web');
  const jid = await a.submit('-t', '60', 'web', 'cmd.run', 'true');
  await minion.offered(jid);
  expect(await claim(current, jid)).toBe(true);
  expect((await old.closed).reason).toBe('replaced');

  await expect(minion.join(a, [jid])).rejects.toThrow('If this host is a clone');
  current.close();
  const third = await minion.join(a, [jid]);
  expect((await b.runner('batch.status', jid)).minions).toEqual({ running: ['web'] });
  third.close();
  await minion.join(b, []);
  expect((await a.untilStatus(jid, ({ status }) => status === 'complete')).minions).toEqual({ interrupted: ['web'] });
});

test('a master that lacks one of the two keys, or has another, does not start and says what to copy', async () => {
  const { b } = await scratchCluster(await server());
  await b.daemons.master.stop();
  const refusal = (cause) => ({
    status: 1,
    stderr: expect.stringMatching(new RegExp(`${cause}.*Copy saltern-master.key and saltern-store.key from`, 's')),
  });
  for (const file of KEY_FILES.toReversed()) {
    b.write({ [file]: `saltern-key:v1:${Buffer.alloc(32, 1).toString('base64url')}\n` });
    expect(await b.run('salt-master')).toMatchObject(refusal(`${file}.*is not the one that goes with this store`));
  }
  rmSync(join(b.root, KEY_FILES[0]));
  expect(await b.run('salt-key', '-F')).toMatchObject(refusal("The master's key is missing"));
  expect(b.read(KEY_FILES[0])).toBe('');
});
