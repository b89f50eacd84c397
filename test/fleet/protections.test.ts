import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

const PILLAR_TOP = { 'pillar/top.sls': "base: {'*': [own]}" };
const REFUSED = /^ERROR executing '[\w.]+': Minion in blackout mode/;

test('a blackout holds from the first job on, for scheduled ones too, until the pillar is refreshed', async () => {
  const fleet = await scratchFleet({
    files: { ...PILLAR_TOP, 'pillar/own.sls': 'minion_blackout: True\nminion_blackout_whitelist: [test.echo]' },
  });
  fleet.startMinion('a', { schedule: { tick: { function: 'test.true', seconds: 3600, run_on_start: true } } });
  await fleet.untilUp('a');
  const answer = async (...job) => (await fleet.ask('a', ...job)).a;
  expect(await answer('test.ping')).toMatch(REFUSED);
  expect(await answer('cmd.run', 'echo ran')).toMatch(REFUSED);
  expect(await answer('test.echo', 'allowed')).toBe('allowed');
  const jid = await eventually(
    async () => Object.keys(await fleet.runner('jobs.list_jobs', 'search_function=test.true'))[0],
  );
  expect((await fleet.runner('jobs.lookup_jid', jid)).a).toMatch(REFUSED);

  fleet.write({ 'pillar/own.sls': '{{ broken' });
  await answer('saltutil.refresh_pillar');
  expect(await answer('test.ping')).toMatch(REFUSED);
  fleet.write({ 'pillar/own.sls': 'minion_blackout: False' });
  await answer('saltutil.refresh_pillar');
  expect(await answer('test.ping')).toBe(true);
  fleet.write({ 'a/grains': 'minion_blackout: True' });
  expect(await answer('test.ping')).toMatch(REFUSED);
  fleet.write({ 'a/grains': 'minion_blackout: True\nroles: [web' });
  expect(await answer('cmd.run', 'echo ran')).toMatch(REFUSED);
});

test("the pillar's command lists hold while the master is away, and other commands do not wait for it", async () => {
  const fleet = await scratchFleet({
    files: { ...PILLAR_TOP, 'pillar/own.sls': 'cmd_blacklist_glob: ["*forbidden"]' },
    minions: ['a'],
  });
  expect((await fleet.ask('a', 'cmd.run', 'echo forbidden')).a).toContain('is not permitted');
  await fleet.daemons.master.stop();
  for (const name of ['forbidden', 'allowed']) {
    const script = `job_args=["echo ran >${fleet.root}/${name}"]`;
    await fleet.call('a', '--local', 'schedule.add', name, 'function=cmd.run', script, 'days=1');
    await fleet.call('a', '--local', 'schedule.run_job', name);
  }
  await eventually(() => fleet.read('allowed') && /\(forbidden\) ended with status/.test(fleet.daemons.a.seen.stderr));
  expect(fleet.read('forbidden')).toBe('');
});

test("the master's failhard holds on its minions, and no step makes a preview real", async () => {
  const fleet = await scratchFleet({
    master: { id: 'boss', failhard: true },
    minions: ['a'],
    files: {
      'salt/fails.sls': 'first: test.fail_without_changes\nsecond: test.nop',
      'salt/write.sls': 'ROOT/made: {file.managed: [contents: made]}',
      'salt/orch.sls': 'step: {salt.state: [tgt: a, sls: write, test: False]}',
      'salt/plain.sls': 'step: {salt.state: [tgt: a, sls: write]}',
    },
  });
  const resultOf = async (...args) =>
    Object.values((await fleet.runner('state.orchestrate', ...args)).data.boss)[0].result;
  expect(Object.keys((await fleet.ask('a', 'state.apply', 'fails')).a)).toHaveLength(1);
  expect(await resultOf('orch', 'test=True')).toBe(null);
  fleet.write({ 'a/grains': 'test: True' });
  expect(await resultOf('plain')).toBe(null);
  expect(fleet.read('made')).toBe('');
});

test("what JavaScript leaves in a global, a package or the environment does not reach the next minion's pillar", async () => {
  const fleet = await scratchFleet({
    master: { worker_threads: 1 },
    files: {
      ...PILLAR_TOP,
      'pillar/own.sls': "seen: {{ salt['vault.first'](grains.id) }}",
      'master/node_modules/memory/index.js': 'exports.kept = {};',
      'salt/_modules/vault.js': `import { arg, defineFunction, z } from 'saltern';
import { kept } from 'memory';
export const first = defineFunction({ doc: '', args: z.object({ id: arg.text }),
  run: ({ id }) => [(globalThis.owner ??= id), (kept.owner ??= id), (process.env.OWNER ??= id)] });`,
    },
  });
  await fleet.runner('saltutil.sync_modules');
  for (const id of ['web1', 'db1'])
    expect(await fleet.runner('pillar.show_pillar', id)).toEqual({ seen: [id, id, id] });
});
