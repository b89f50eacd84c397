import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

/** The process that runs a job is the parent of the job's shell. */
const processOf = async (fleet) => (await fleet.ask('a', 'cmd.run', 'echo $PPID')).a;
const untilGone = (pid) => eventually(() => !existsSync(`/proc/${pid}/fd/0`), `the end of process ${pid}`);

test("a job's process takes the next job, which sees new grains, pillar and files, and ends with its daemon", async () => {
  const sls = (word) =>
    `say:\n  test.configurable_test_state:\n    - comment: ${word} {{ grains.tier }} {{ pillar.size }}\n`;
  const files = { 'pillar/top.sls': "base: {'*': [p]}", 'pillar/p.sls': 'size: small', 'a/grains': 'tier: one' };
  const fleet = await scratchFleet({ files: { ...files, 'salt/say.sls': sls('old') }, minions: ['a'] });
  const said = async () => Object.values((await fleet.ask('a', 'state.apply', 'say')).a)[0].comment;
  const first = await processOf(fleet);
  expect(await said()).toBe('old one small');
  fleet.write({ 'salt/say.sls': sls('new'), 'pillar/p.sls': 'size: large', 'a/grains': 'tier: two' });
  expect(await said()).toBe('new two large');
  expect(await processOf(fleet)).toBe(first);
  expect(await fleet.ask('a', 'saltutil.running')).toEqual({ a: [] });
  await fleet.daemons.a.stop();
  await untilGone(first);
});

test('nothing that a job leaves in its process reaches the next', async () => {
  const own =
    "import { defineFunction, z } from 'saltern';\nexport const go = defineFunction({ doc: '', args: z.object({}), run: () => 1 });";
  const fleet = await scratchFleet({ minions: ['a'] });
  const isReplacedAfter = async (...job) => {
    const before = await processOf(fleet);
    expect((await fleet.salt('a', ...job)).status).toBe(0);
    return (await processOf(fleet)) !== before;
  };
  expect(await isReplacedAfter('cmd.run', 'exit 0')).toBe(false);
  expect(await isReplacedAfter('environ.setval', 'LEFT', 'behind')).toBe(true);
  expect(await fleet.ask('a', 'environ.get', 'LEFT')).toEqual({ a: '' });
  expect(await isReplacedAfter('secret.seal', 'hush')).toBe(true);
  const { a: token } = await fleet.ask('a', 'secret.seal', 'hush');
  fleet.write({ 'salt/open.sls': `cat >/dev/null: {cmd.run: [stdin: '${token}']}` });
  expect(await isReplacedAfter('state.apply', 'open')).toBe(true);
  fleet.write({ 'salt/_modules/own.ts': own });
  await fleet.salt('a', 'saltutil.sync_modules');
  expect(await isReplacedAfter('own.go')).toBe(true);
});

test('a waiting process ends after job_process_linger, and one that is killed costs no job', async () => {
  const fleet = await scratchFleet({ minions: ['a'] });
  const killed = await processOf(fleet);
  process.kill(Number(killed), 'SIGKILL');
  await eventually(() => !existsSync(`/proc/${killed}`));
  expect(await fleet.ask('a', 'cmd.run', 'echo fine')).toEqual({ a: 'fine' });
  await fleet.daemons.a.stop();
  fleet.startMinion('a', { job_process_linger: 0.1 });
  await fleet.untilUp('a');
  await untilGone(await processOf(fleet));
});

test('a job that waits for a place can be killed, and holds up no other', async () => {
  const fleet = await scratchFleet();
  fleet.startMinion('a', { process_count_max: 1 });
  await fleet.untilUp('a');
  const start = async (...job) => /\d{20}/.exec((await fleet.salt('--async', 'a', ...job)).stdout)[0];
  const [running, waiting] = [await start('test.sleep', '600'), await start('cmd.run', 'exit 0')];
  await eventually(async () => (await fleet.ask('a', 'saltutil.running')).a.length === 2, 'both jobs');
  expect(await fleet.ask('a', 'saltutil.kill_job', waiting)).toEqual({
    a: `Job ${waiting} was removed from the queue`,
  });
  await fleet.ask('a', 'saltutil.kill_job', running);
  expect(await fleet.ask('a', 'cmd.run', 'echo next')).toEqual({ a: 'next' });
});
