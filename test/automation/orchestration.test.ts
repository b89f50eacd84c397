import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { isAlive, markOf } from '@saltern/disk';
import { expect, test } from 'vitest';
import { listenTo } from '../support/events.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

const master = { id: 'boss' };
const byId = ({ data }) => Object.fromEntries(Object.values(data.boss).map((step) => [step.__id__, step]));

async function orchestrate(fleet, sls, ...args) {
  fleet.write({ 'salt/orch.sls': sls });
  return byId(await fleet.runner('state.orchestrate', 'orch', ...args));
}

test('steps drive minions, runners, keys and the master itself', async () => {
  const files = {
    'salt/change.sls': 'a: test.succeed_with_changes',
    'salt/second.sls': "a:\n  test.configurable_test_state: [result: {{ grains.id != 'web1' }}]",
    'salt/secret.sls': "{{ pillar.path }}:\n  file.managed: [contents: '{{ pillar.text }}']",
    'salt/inner.sls': 'a: test.nop',
  };
  const fleet = await scratchFleet({ files, master, minions: ['web1', 'web2'] });
  const token = await fleet.runner('secret.seal', 'web1', 'hunter2');
  const steps = await orchestrate(
    fleet,
    `
passed: {salt.state: [tgt: web1, sls: secret, pillar: {path: '${fleet.root}/secret', text: hello}]}
sealed: {salt.state: [tgt: web1, sls: secret, pillar: {path: '${fleet.root}/secret', text: '${token}'}]}
previewed: {salt.state: [tgt: web1, sls: change, test: true]}
absent: {salt.function: [name: test.ping, tgt: [web1, ghost], tgt_type: list]}
excused: {salt.function: [name: test.ping, tgt: [web1, ghost], tgt_type: list, expect_minions: false]}
words: {salt.function: [name: test.arg, tgt: web1, arg: [a=1, '2'], fail_function: test.arg]}
keys: {salt.wheel: [name: key.list, match: accepted]}
both: {salt.parallel_runners: [runners: {one: [name: state.orch, kwarg: {mods: inner}], two: [name: no.such]}]}
unknown: {salt.runner: [name: no.such]}
local: {file.managed: [name: '${fleet.root}/note', contents: "{{ grains.id }} {{ salt.saltutil.runner('manage.up') | join(',') }}"]}
listener: {salt.wait_for_event: [name: 'app/*', id_list: [web2], parallel: true]}
sender: {salt.function: [name: event.send, tgt: web2, arg: [app/up]]}
halting: {salt.state: [tgt: 'web*', sls: second, batch: 1, failhard: true, require: [listener]]}
never: test.nop
`,
  );
  expect(steps).toMatchObject({
    sealed: { result: false },
    previewed: { result: null },
    absent: { result: false, changes: { ret: { ghost: false, web1: true } }, warnings: ['Not connected: ghost'] },
    excused: { result: true },
    words: { result: true, changes: { ret: { web1: { args: ['2'], kwargs: { a: 1 } } } } },
    keys: { changes: { return: { minions: ['web1', 'web2'] } } },
    both: { result: false, comment: 'Runner two failed.', changes: { ret: { one: { success: true } } } },
    unknown: { result: false, comment: expect.stringContaining("'no.such' is not available") },
    listener: { result: true, changes: { minions_seen: ['web2'] } },
    halting: { result: false, warnings: ['Not started, since the rollout halted: web2'] },
  });
  expect(steps.never).toBeUndefined();
  expect(fleet.read('secret')).toBe('hello\n');
  expect(fleet.read('note')).toBe('boss web1,web2\n');
  const [jid] = Object.keys(await fleet.runner('jobs.list_jobs', 'search_function=runner.state.orchestrate'));
  const own = await fleet.runner('jobs.list_jobs', `search_metadata={orchestration_jid: '${jid}'}`);
  expect(Object.keys(own)).toContain(steps.halting.__jid__);
});

test('a preview calls nothing on the master, and one that starts itself ends', async () => {
  const fleet = await scratchFleet({ master: { ...master, max_orchestrations: 2 } });
  const sls = 'again: {salt.runner: [name: state.orchestrate, mods: orch]}';
  expect(await orchestrate(fleet, sls, 'test=True')).toMatchObject({ again: { result: null, changes: {} } });
  const { again } = await orchestrate(fleet, sls);
  expect(again.result).toBe(false);
  expect(JSON.stringify(again)).toContain('already runs 2 orchestrations within others');
});

test('an orchestration ends with its master, commands and all, and runs no onfail', async () => {
  const fleet = await scratchFleet({ master });
  const events = await listenTo(fleet);
  fleet.write({
    'salt/orch.sls': `
slow: {cmd.run: [name: 'echo $$ >${fleet.root}/pid; exec sleep 600', parallel: true]}
wait: {salt.wait_for_event: [name: never, id_list: [a]]}
undo: {file.managed: [name: '${fleet.root}/undone', contents: x, onfail: [wait]]}`,
  });
  const asked = fleet.start('salt-run', 'state.orchestrate', 'orch');
  const { jid } = await events.until(/^salt\/run\/\d+\/new$/);
  const pid = Number(await eventually(() => fleet.read('pid')));
  await fleet.daemons.master.stop();
  expect((await asked.ended).status).toBe(1);
  await eventually(() => !isAlive(markOf(pid)));
  // The master's pipes close only when the orchestration, which shares one, has ended too.
  await fleet.daemons.master.ended;
  expect(fleet.read('undone')).toBe('');
  expect((await fleet.runner('jobs.lookup_jid', jid)).boss.return).toContain('[Interrupted]');
});

test('an orchestration can be ended between its steps, even while every slot is taken', async () => {
  const waiting = (root) => `touch ${root}/waiting; until [ -e ${root}/go ]; do sleep 0.05; done`;
  const fleet = await scratchFleet({ master: { ...master, max_orchestrations: 1 } });
  const events = await listenTo(fleet);
  fleet.write({ 'salt/inner.sls': `wait: {cmd.run: [name: '${waiting(fleet.root)}']}` });
  const steps = orchestrate(fleet, 'first: {salt.runner: [name: state.orchestrate, mods: inner]}\nsecond: test.nop');
  await eventually(() => existsSync(`${fleet.root}/waiting`));
  const [{ jid }] = events.tagged(/^salt\/run\/\d+\/new$/);
  await fleet.run('salt-run', 'state.soft_kill', jid, 'second');
  fleet.write({ go: '' });
  expect(Object.keys(await steps)).toEqual(['first']);
});

test("a sealed value in the master's own pillar stops only a step that uses it, and saltutil.wheel answers under `return`", async () => {
  const files = { 'pillar/top.sls': "base: {'*': [db]}", 'pillar/db.sls': "password: {{ 'hunter2' | seal }}" };
  const fleet = await scratchFleet({ files, master });
  const said = "{{ 'hunter2' in pillar.password }} {{ salt.saltutil.wheel('key.list_all')['return'].minions }}";
  const steps = await orchestrate(
    fleet,
    `a: {test.configurable_test_state: [comment: "${said}"]}
b: {file.managed: [name: '${fleet.root}/password', contents: '{{ pillar.password }}']}`,
  );
  expect(steps.a).toMatchObject({ result: true, comment: 'False []' });
  expect(steps.b).toMatchObject({ result: false, comment: expect.stringContaining('Cannot open a sealed value') });
  expect(existsSync(`${fleet.root}/password`)).toBe(false);
});

test('a key that a step makes reaches the caller and the steps that use it, and no store, event or log', async () => {
  const files = { 'salt/seed.sls': 'ROOT/seeded:\n  file.managed: [contents: {{ pillar.key | json }}]', seeded: 'old' };
  const settings = { ...master, state_events: true, log_level: 'debug' };
  const fleet = await scratchFleet({ files, master: settings, minions: ['host'] });
  const events = await listenTo(fleet);
  const steps = await orchestrate(
    fleet,
    `
{% set key = salt.saltutil.wheel('key.gen')['return'].priv %}
made: {salt.wheel: [name: key.gen_accept, id_: db1, fire_event: true]}
seeded: {salt.state: [tgt: host, sls: seed, pillar: {key: {{ key | json }}}]}
passed: {salt.runner: [name: state.single, kwarg: {fun: test.nop, name: {{ key | json }}}]}
`,
  );
  const keys = [steps.made.changes.return.priv, fleet.read('seeded')].map((key) => key.trim().split(':')[2]);
  expect(keys.map(({ length }) => length)).toEqual([86, 86]);
  const { jid } = await events.until(/^salt\/run\/\d+\/new$/);
  await events.until(new RegExp(`^salt/run/${jid}/ret$`));
  expect(byId((await fleet.runner('jobs.lookup_jid', jid)).boss.return).made.changes.return).toEqual({
    pub: steps.made.changes.return.pub,
    priv: 'saltern-key:<redacted>\n',
  });
  expect((await fleet.run('salt-run', 'batch.retry', steps.seeded.__jid__)).stderr).toContain('are secret');

  const places = { events: inspect(events.all, { depth: null }), log: fleet.daemons.master.seen.stderr };
  for (const path of readdirSync(fleet.masterDir, { recursive: true }))
    if (statSync(join(fleet.masterDir, path)).isFile()) places[path] = fleet.read(join('master', path));
  expect(Object.keys(places).filter((place) => keys.some((key) => places[place].includes(key)))).toEqual([]);
});

test('a result that is larger than a socket holds arrives whole', async () => {
  const fleet = await scratchFleet({ master, minions: [] });
  const steps = await orchestrate(fleet, "long: {test.show_notification: [text: {{ 'x' * 3000000 }}]}");
  expect(steps.long.comment).toHaveLength(3_000_000);
});
