import { toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { eventually } from '../support/fleet.ts';
import { gatewayFleet, StandIn } from './stand-in.ts';

const PILLAR = { 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': 'secret: of {{ grains.id }}' };
const resultOf = (fleet, jid) => eventually(async () => (await fleet.runner('jobs.lookup_jid', jid)).web1);

test('both kinds are in one rollout, by grain and by pillar, before and after a restart of the master', async () => {
  const fleet = await gatewayFleet({ files: PILLAR });
  fleet.startMinion('ours', { grains: { role: 'web' } });
  const [web1, web2] = [await new StandIn(fleet).start(), await new StandIn(fleet, 'web2').start()];
  const all = { ours: true, web1: true, web2: true };
  await fleet.untilUp('ours');
  expect(await fleet.ask('-G', 'role:web', '-b', '2', 'test.ping')).toEqual(all);

  await fleet.daemons.master.stop('SIGTERM');
  await fleet.startMaster();
  await fleet.untilUp('ours', 'web1', 'web2');
  expect(await fleet.ask('-G', 'role:web', '-b', '2', 'test.ping')).toEqual(all);

  expect([web1.errors, web2.errors]).toEqual([0, 0]);
  web2.heard.length = 0;
  expect(await fleet.ask('-I', 'secret:of web1', 'test.ping')).toEqual({ web1: true });
  expect(await fleet.ask('web2', 'test.ping')).toEqual({ web2: true });
  expect(web2.heard).toHaveLength(1);
  web1.stop();
  await eventually(async () => (await fleet.runner('manage.down')).includes('web1'));
});

test('a job is waited for while the minion runs it, across a restart, and called interrupted once it does not', async () => {
  const fleet = await gatewayFleet({ master: { gather_job_timeout: 0.25 } });
  const minion = await new StandIn(fleet).start();
  const [lasting, lost] = [
    await fleet.submit('web1', 'test.sleep', '9'),
    await fleet.submit('web1', 'test.sleep', '9'),
  ];
  await eventually(() => minion.jobs.length === 2);
  await fleet.daemons.master.stop();
  await fleet.startMaster();
  minion.dead.add(lost);
  expect(await resultOf(fleet, lost)).toMatch(/^Minion did not return. \[Interrupted\]/);
  await minion.returns(lasting, { return: 'through' });
  expect(await resultOf(fleet, lasting)).toBe('through');
  expect(minion.jobs).toHaveLength(2);
});

test('sealed values fail by name for a Salt minion, and no plaintext is sent', async () => {
  const files = { ...PILLAR, 'pillar/own.sls': "db: {password: {{ 'hunter2' | seal }}}" };
  const fleet = await gatewayFleet({ files, master: { pillar_safe_render_error: false } });
  const minion = await new StandIn(fleet).start();
  expect(toPlain(await minion.ask('_pillar'))).toEqual({ _errors: [expect.stringContaining("'web1' runs Salt")] });
  fleet.write({ 'pillar/own.sls': 'db: {users: [sealed:v1:AAAA]}' });
  expect(toPlain(await minion.ask('_pillar'))._errors).toEqual([expect.stringContaining("'db:users:0' is sealed")]);
  for (const call of [
    ['secret.seal', 'hunter2'],
    ['state.apply', 'pillar={a: "sealed:v1:AAAA"}'],
  ])
    expect((await fleet.ask('web1', ...call)).web1).toContain('cannot open sealed values');
  expect(minion.jobs).toEqual([]);
});

test("a minion's events, beacons and scheduled returns are announced under its own id", async () => {
  const fleet = await gatewayFleet();
  const minion = new StandIn(fleet);
  await minion.signIn();
  const { seen } = fleet.start('salt-run', 'state.event');
  const event = '_minion_event app/ready';
  await eventually(() => minion.ask(event).then(() => seen.stdout.includes('app/ready')));
  const events = ['salt/beacon/web2/load/', 'salt/auth', 'salt/beacon/web1/load/'].map((tag) => ({
    tag,
    data: { id: 'web2' },
  }));
  await minion.ask(event, { events });
  await minion.returns('req', { schedule: 'nightly' });
  await eventually(() => seen.stdout.includes('nightly'));
  const lines = seen.stdout.trim().split('\n');
  expect(lines.filter((line) => !line.startsWith('app/ready')).map((line) => line.split('\t')[0])).toEqual([
    'salt/beacon/web1/load/',
    expect.stringMatching(/^salt\/job\/\d{20}\/ret\/web1$/),
  ]);
  expect(seen.stdout).not.toContain('web2');
});

test('a job is served a list of files that is no older than itself', async () => {
  const fleet = await gatewayFleet({ files: { 'salt/first': '' } });
  const minion = await new StandIn(fleet).start();
  expect(await minion.ask('_file_list')).toEqual(['first']);
  fleet.write({ 'salt/second': '' });
  await fleet.ask('web1', 'test.ping');
  expect(await minion.ask('_file_list')).toEqual(['first', 'second']);
});

test('a Salt minion is not sent a run that may have to be undone', async () => {
  const fleet = await gatewayFleet({});
  const minion = await new StandIn(fleet).start();
  expect((await fleet.ask('--undo-if-cut-off', '5', 'web1', 'state.apply')).web1).toContain('cannot undo a run');
  expect(minion.jobs).toEqual([]);
});
