import { join } from 'node:path';
import { loadMinionConfig } from '@saltern/config';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';

const jobsOf = async (fleet, fun) => Object.entries(await fleet.runner('jobs.list_jobs', `search_function=${fun}`));

test('a daemon follows its config, its pillar and salt-call, and keeps returns for a master that is away', async () => {
  const fleet = await scratchFleet({
    files: {
      'pillar/top.sls': "base: {'*': [jobs]}",
      'pillar/jobs.sls': '{}',
      'salt/first.sls': 'ROOT/started: {file.touch: []}',
    },
  });
  const append = (name) => ({ function: 'file.append', args: [join(fleet.root, name), 'ran'] });
  fleet.write({ pillared: '', away: '' });
  fleet.startMinion('web1', { startup_states: 'sls', sls_list: ['first'] });
  await eventually(async () => (await jobsOf(fleet, 'state.sls')).length === 1);

  fleet.write({
    'pillar/jobs.sls': JSON.stringify({ schedule: { p: { ...append('pillared'), run_on_start: true } } }),
  });
  await fleet.ask('web1', 'saltutil.refresh_pillar');
  await eventually(() => fleet.read('pillared'));
  await eventually(async () => (await jobsOf(fleet, 'file.append')).length === 1);

  await fleet.daemons.master.stop();
  const script = `job_args=["echo ran >>${fleet.root}/away; echo out"]`;
  await fleet.call('web1', '--local', 'schedule.add', 'a', 'function=cmd.run', script, 'days=1', 'metadata={m: 1}');
  await fleet.call('web1', '--local', 'schedule.run_job', 'a');
  await eventually(() => fleet.read('away'));
  await fleet.daemons.web1.stop();
  await fleet.startMaster();
  fleet.startMinion('web1', {});
  const [jid, job] = await eventually(async () => (await jobsOf(fleet, 'cmd.run'))[0]);
  expect(job).toMatchObject({ Target: 'web1', User: 'minion:web1', Metadata: { m: 1 } });
  expect(await fleet.runner('jobs.lookup_jid', jid)).toEqual({ web1: 'out' });
  expect((await fleet.ask('web1', 'schedule.job_status', 'a')).web1._next_fire_time).toMatch(/^\d{4}-/);
  expect(fleet.lines('away')).toEqual(['ran']);
});

test("a minion's own return is stored once, and never in the job of another", async () => {
  const fleet = await scratchFleet();
  const job = { jid: '20260105120000000777', call: { fun: 'test.echo', args: [], kwargs: mapping() }, isKept: true };
  const [web1, web2] = [await sessionAs(fleet, 'web1'), await sessionAs(fleet, 'web2')];
  for (const [session, value] of [
    [web1, 'one'],
    [web2, 'two'],
    [web1, 'again'],
    [web2, 'again'],
  ])
    await session.request('ownReturn', { job, result: { value, retcode: 0 } });
  const jids = (await jobsOf(fleet, 'test.echo')).map(([jid]) => jid);
  expect(await Promise.all(jids.map((jid) => fleet.runner('jobs.lookup_jid', jid)))).toEqual([
    { web1: 'one' },
    { web2: 'two' },
  ]);

  const mastersId = { job: { ...job, jid: '20260105120000000000' }, result: { value: 1, retcode: 0 } };
  await expect(web1.request('ownReturn', mastersId)).rejects.toThrow('refused');
});

test('refresh_beacons and the runner mine.update take up what is new in the pillar', async () => {
  const fleet = await scratchFleet({ files: { 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': '{}' } });
  fleet.startMinion('web1', {});
  await eventually(async () => (await fleet.runner('manage.joined')).includes('web1'));
  fleet.write({ 'pillar/own.sls': 'beacons: {diskusage: [/: 100%]}\nmine_functions: {test.echo: [hi]}' });
  expect(await fleet.ask('web1', 'saltutil.refresh_beacons')).toEqual({ web1: true });
  expect((await fleet.ask('web1', 'beacons.list', 'return_yaml=False')).web1).toHaveProperty('diskusage');
  expect(Object.keys(await fleet.runner('mine.update', 'web*'))).toEqual(['web1']);
  expect(await fleet.runner('mine.get', 'web1', 'test.echo')).toEqual({ web1: 'hi' });
});

test('a beacon with run_once looks once, and dry_run cannot slip into a real job', async () => {
  const fleet = await scratchFleet();
  const { seen } = fleet.start('salt-run', 'state.event', 'salt/beacon/*');
  const count = (name) => seen.stdout.split(`salt/beacon/web1/${name}/`).length - 1;
  const load = [{ beacon_module: 'load' }, { averages: { '1m': [-2, -1] } }];
  fleet.startMinion('web1', { beacons: { steady: load } });
  await eventually(() => count('steady') > 0);
  await fleet.ask('web1', 'beacons.add', 'once', JSON.stringify([...load, { run_once: true }]));
  await eventually(() => count('once') > 0);
  const before = count('steady');
  await eventually(() => count('steady') > before + 1);
  expect(count('once')).toBe(1);
  const { web1 } = await fleet.ask('web1', 'schedule.add', 'a', 'function=test.ping', 'days=1', 'dry_run=True');
  expect(web1).toContain("'dry_run' is not supported");
});

test('the master refuses a flood of events from one minion, and still hears the others', async () => {
  const fleet = await scratchFleet();
  const [web1, web2] = [await sessionAs(fleet, 'web1'), await sessionAs(fleet, 'web2')];
  const events = Array(100).fill({ tag: 'load/', data: mapping() });
  const flood = Promise.all(Array.from({ length: 400 }, () => web1.request('beacon', { events })));
  await expect(flood).rejects.toThrow('A minion may send 10000 events at once');
  await expect(web2.request('beacon', { events })).resolves.toEqual({});
});

test('a job that still waits on its minion can be killed, and never runs', async () => {
  const fleet = await scratchFleet();
  fleet.startMinion('web1', { process_count_max: 1 });
  await fleet.untilUp('web1');
  const first = await fleet.submit('web1', 'test.sleep', '600');
  const second = await fleet.submit('web1', 'cmd.run', `echo ran >${fleet.root}/second`);
  await eventually(async () => (await fleet.ask('web1', 'saltutil.find_job', second)).web1.pid === null);
  await fleet.ask('web1', 'saltutil.kill_job', second);
  await eventually(async () =>
    /killed before it had started/.test((await fleet.runner('jobs.lookup_jid', second)).web1),
  );
  await fleet.ask('web1', 'saltutil.kill_job', first);
  expect(await fleet.ask('web1', 'cmd.run', 'echo next')).toEqual({ web1: 'next' });
  expect(fleet.read('second')).toBe('');
});

test("the master's schedule calls runners, and names a job that it cannot follow", async () => {
  const schedule = { lost: { function: 'no.such', seconds: 1 }, bad: { function: 'manage.up', cron: 'often' } };
  const fleet = await scratchFleet({
    master: { schedule: { ...schedule, up: { function: 'manage.up', seconds: 1 } } },
  });
  await eventually(async () => (await jobsOf(fleet, '*manage.up')).length >= 2);
  await expect
    .poll(() => fleet.daemons.master.seen.stderr)
    .toMatch(/'bad' does not run: 'often' is not a cron expression/);
  await expect.poll(() => fleet.daemons.master.seen.stderr).toMatch(/'lost' was not run/);
});

test('saved jobs stand beside those of other config files, and unsaved ones are not written', async () => {
  const minion = await scratchMinion({ 'etc/minion': 'schedule: {main: {function: test.ping, days: 1}}' });
  const wanted = { name: 'saved', function: 'test.ping', hours: 1 };
  expect(await minion.state('schedule.present', { ...wanted, test: true })).toMatchObject({ result: null });
  expect(await minion.state('schedule.present', wanted)).toMatchObject({ changes: { saved: 'added' } });
  expect(await minion.state('schedule.present', wanted)).toMatchObject({ result: true, changes: {} });
  await minion.call('schedule.add', 'brief', keywords({ function: 'test.ping', hours: 1, persist: false }));

  const { settings } = await loadMinionConfig({ configDir: join(minion.root, 'etc'), overrides: { id: 'web1' } });
  expect([...settings.schedule.keys()]).toEqual(['main', 'saved']);
});
