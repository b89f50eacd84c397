/** @module-tag postgres */
import { identityFrom } from '@saltern/keys';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';
import { askPostgres, PASSWORD, sharedPostgres } from '../support/postgres.ts';
import { claim, finish, puppet, scratchCluster } from './scratch-cluster.ts';

const server = sharedPostgres();
const isComplete = ({ status }) => status === 'complete';

test("a dead master's rollout and minions go to the other, and each minion runs it once", async () => {
  const { a, b, startMinion, gated } = await scratchCluster(await server(), { gather_job_timeout: 60 });
  for (const id of ['m1', 'm2']) startMinion(id, a, b);
  await b.untilUp('m1', 'm2');
  const jid = await a.submit('-b', '1', '*', 'cmd.run', gated, 'template=jinja');
  await eventually(() => a.lines('log').length === 1);
  await a.daemons.master.stop();
  const watch = b.start('salt-run', 'batch.watch', jid);
  a.write({ open: '' });
  expect((await watch.ended).status).toBe(0);
  expect(a.lines('log')).toEqual(['m1', 'm2']);
});

test('a master that was frozen cannot advance the rollout that it lost, and joins again', async () => {
  const { a, b, store } = await scratchCluster(await server(), { gather_job_timeout: 120 });
  const [first, second, third] = ['m1', 'm2', 'm3'].map(puppet);
  const [onA, alsoOnA] = await Promise.all([first.join(a), second.join(a), third.join(b)]);
  await a.untilUp('m1', 'm2', 'm3');
  const salt = a.start('salt', '-b', '1', '-t', '120', '*', 'cmd.run', 'true');
  const jid = await eventually(() => first.offers[0]);
  expect(await claim(onA, jid)).toBe(true);

  a.daemons.master.child.kill('SIGSTOP');
  const returning = finish(onA, jid, 'late');
  await askPostgres(store, `update masters set expires_ms = 0 where name like '%:${a.port}'`);
  await eventually(() => b.daemons.master.seen.stderr.includes(`Took over job ${jid}`));
  await b.runner('batch.stop', jid);
  await b.run('salt-key', '-y', '-d', 'm3');
  // Its memory says that m1's return frees the slot for m2.
  const claiming = claim(alsoOnA, jid);
  a.daemons.master.child.kill('SIGCONT');

  await returning;
  expect(await claiming).toBe(false);
  expect(await b.runner('batch.status', jid)).toMatchObject({
    status: 'halted',
    minions: { succeeded: ['m1'], skipped: ['m2', 'm3'] },
  });
  expect((await salt.ended).stdout).toContain('late');
  await b.untilUp('m1', 'm2');
  expect((await a.keys()).minions).toEqual(['m1', 'm2']);
});

test('while PostgreSQL is away new jobs are refused, and returns wait and arrive later', async () => {
  const postgres = await server();
  const { a, b, startMinion, gated } = await scratchCluster(postgres);
  startMinion('web', b);
  await a.untilUp('web');
  const jid = await a.submit('web', 'cmd.run', gated, 'template=jinja');
  await eventually(() => a.lines('log').length === 1);
  const refused = { status: 1, stderr: expect.stringContaining('cannot reach its store') };

  postgres.freeze();
  expect(await b.salt('web', 'test.ping')).toMatchObject(refused);
  await postgres.kill();
  expect(await a.salt('web', 'test.ping')).toMatchObject(refused);
  a.write({ open: '' });
  const outbox = `web/var/lib/saltern/minion/jobs/${jid}.return`;
  await eventually(() => a.read(outbox));

  await postgres.start();
  await eventually(() => !a.read(outbox));
  expect((await b.untilStatus(jid, isComplete)).minions).toEqual({ succeeded: ['web'] });
  expect(Object.keys(await b.runner('jobs.list_jobs'))).toEqual([jid]);
  for (const { daemons } of [a, b]) expect(daemons.master.seen.stderr).not.toMatch(/^\s+at /m);
});

test('a master that cannot read its mail serves no minion, so a deleted key is of no use there', async () => {
  const { a, b, store } = await scratchCluster(await server());
  const identity = identityFrom();
  const signIn = () => sessionAs(b, 'web', { identity, role: 'call' });
  const session = await signIn();
  await askPostgres(
    store,
    `insert into mail select lease, '', 1, 'not a letter' from masters where name like '%:${b.port}'`,
  );
  await a.run('salt-key', '-y', '-d', 'web');
  expect(await session.closed).toMatchObject({ reason: 'busy' });
  await expect(signIn()).rejects.toThrow('cannot reach its store');
});

test('a master that starts while PostgreSQL is away waits and says why, unless waiting cannot help', async () => {
  const postgres = await server();
  const fleet = await scratchFleet({ master: { store: await postgres.newDatabase() } });
  await fleet.daemons.master.stop('SIGTERM');
  await postgres.stop();
  async function waitingMaster() {
    const master = fleet.start('salt-master', '-l', 'info');
    await eventually(() => /cannot be reached: .*ECONNREFUSED.* starts when it is back/.test(master.seen.stderr));
    return master;
  }
  expect(await (await waitingMaster()).stop('SIGTERM')).toEqual([0, null]);
  const away = { status: 1, stderr: expect.stringContaining('PostgreSQL cannot be reached') };
  expect(await fleet.run('salt-master', '-d')).toMatchObject(away);

  const master = await waitingMaster();
  expect(await fleet.run('salt-key', '-L')).toMatchObject(away);
  await postgres.start();
  await eventually(() => master.seen.stderr.includes('Listening on'));
  expect(master.seen.stderr).not.toContain(PASSWORD);
  await master.stop('SIGTERM');

  fleet.write({ 'master/master': fleet.read('master/master').replace(PASSWORD, 'wrong') });
  expect(await fleet.run('salt-master')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('password authentication failed'),
  });
});
