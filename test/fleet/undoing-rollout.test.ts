import { expect, test } from 'vitest';
import { LocalClient } from '../../packages/fleet/client/src/index.ts';
import { scratchApi } from '../support/api.ts';
import { listenTo } from '../support/events.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

/** Its undo logs itself and waits for a gate. The run fails on a minion that is marked to. */
const RELEASE = `version:
  file.managed: [name: 'ROOT/version-{{ grains.id }}', contents: new]
step:
  cmd.run:
    - name: echo run {{ grains.id }} >>ROOT/log
    - undo: echo undo {{ grains.id }} >>ROOT/log; until [ -e ROOT/open ]; do [ -d ROOT ] || exit; sleep 0.05; done
{% if grains.id == 'b' %}
broken: test.fail_without_changes
{% endif %}
`;

const fleetOf = (minions, files = {}, master = {}) =>
  scratchFleet({ minions, master, files: { 'salt/release.sls': RELEASE, log: '', 'version-a': 'old\n', ...files } });
const balancing = ({ root }, first = 'true') => [
  ...['--drain', `lb cmd.run 'echo out {id} >>${root}/log; ${first}'`],
  ...['--restore', `lb cmd.run 'echo in {id} >>${root}/log'`],
];

test('a drain and an undo go on through restarts of the master, each once, and a retry has the undone minions', async () => {
  const gate = (root) => `until [ -e ${root}/go ]; do [ -d ${root} ] || exit; sleep 0.05; done`;
  const fleet = await fleetOf(['a', 'b', 'lb']);
  const flags = ['-b', '1', '--undo-on-failure', ...balancing(fleet, gate(fleet.root))];
  const salt = fleet.start('salt', ...flags, '-L', 'a,b', 'state.apply', 'release');
  for (const [line, file] of [
    ['out a', 'go'],
    ['undo b', 'open'],
  ]) {
    await eventually(() => fleet.lines('log').includes(line), line);
    await fleet.daemons.master.stop();
    await fleet.startMaster();
    fleet.write({ [file]: '' });
  }
  const { status, stderr } = await salt.ended;
  expect(fleet.lines('log').join()).toBe('out a,run a,in a,out b,run b,undo b,in b,out a,undo a,in a');
  expect([status, fleet.read('version-a'), fleet.read('version-b')]).toEqual([2, 'old\n', '']);
  expect(stderr).toContain('Undone: a, b\n');
  const jid = Object.entries(await fleet.runner('jobs.list_jobs')).find(([, job]) => job.Function === 'state.apply')[0];
  const { undo } = await fleet.runner('batch.status', jid);
  expect((await fleet.runner('jobs.list_job', undo.a.jid)).Function).toBe('state.undo');
  expect((await fleet.runner('batch.retry', jid)).minions).toEqual(['a', 'b']);
});

test('minions that refuse the undo, or could not make one, are named in the results, the record and events', async () => {
  const edit = "edit: {cmd.run: [name: 'echo edited >ROOT/version-a', undo: False]}";
  const fleet = await fleetOf(['a'], { open: '', 'salt/edit.sls': edit });
  fleet.startMinion('b', { undo_max_runs: 0 });
  await fleet.untilUp('b');
  const events = await listenTo(fleet);
  const client = new LocalClient({ configDir: fleet.masterDir });
  const options = { batch: 1, undoOnFailure: true, healthCheck: ['state.apply', 'edit'] };
  const results = [];
  for await (const result of client.cmdIter('*', 'state.apply', ['release'], options)) results.push(result);
  expect(results).toMatchObject([
    { minion: 'a', retcode: 0, success: false, undo: 'refused' },
    { minion: 'b', return: expect.stringContaining('cannot undo a run'), undo: 'needless' },
  ]);
  expect(fleet.lines('log')).toEqual(['run a']);
  expect((await fleet.runner('jobs.list_job', results[0].jid)).Undo.a.not_undone).toBe('the undo was refused');
  await events.until(new RegExp(`^salt/batch/${results[0].jid}/not_undone/a$`));
});

test('a minion whose drain fails or reaches nobody does not start, and a preview drains none', async () => {
  const fleet = await fleetOf(['a', 'lb']);
  const roll = (flags, ...more) => fleet.salt(...flags, 'a', 'state.apply', 'release', ...more);
  expect((await roll([...balancing(fleet), '--undo-on-failure'], 'test=True')).status).toBe(0);
  expect(await roll(balancing(fleet, 'echo busy; false'))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('[Drain failed]'),
    stderr: expect.stringContaining('Not started, as the drain failed: a\n  a: lb: busy\n'),
  });
  expect((await roll(['--drain', 'nobody test.ping'])).stderr).toContain('nobody matches no minion');
  expect(fleet.lines('log')).toEqual(['out a']);
});

test("a user needs the right to each job of a rollout, and a drain is judged again by the next master's config", async () => {
  const users = { kim: [{ a: ['state.apply'] }, { lb: ['test.echo'] }] };
  const { fleet, runAs } = await scratchApi({ minions: ['a', 'lb'], users, files: { 'salt/ok.sls': 'ok: test.nop' } });
  const job = { tgt: 'a', fun: 'state.apply', arg: ['ok'] };
  for (const beyond of [{ undo_on_failure: true }, { drain: 'lb cmd.run true' }, { restore: '* test.echo {id}' }])
    expect((await runAs('kim', { ...job, ...beyond })).text).toContain('may not run');
  expect(await fleet.runner('jobs.list_jobs')).toEqual({});

  await fleet.daemons.a.stop();
  const { body } = await runAs('kim', {
    ...job,
    client: 'local_async',
    drain: 'lb test.echo {id}',
    queue_offline: 600,
  });
  await fleet.daemons.master.stop();
  fleet.write({ 'master/master': fleet.read('master/master').replace('test.echo', 'test.ping') });
  await fleet.startMaster();
  fleet.startMinion('a');
  const { minions } = await fleet.untilStatus(body.return[0].jid, ({ status }) => status === 'complete');
  expect(minions).toEqual({ failed: ['a'] });
  await eventually(() => fleet.daemons.master.seen.stderr.includes("'kim' may not run test.echo"));
});
