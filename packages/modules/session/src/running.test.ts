import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

type Results = Record<string, { __id__: string; comment: string; result: boolean; changes: object }>;

const resultsOf = (value: unknown): Results[string][] => Object.values(value as Results);
const ids = (value: unknown): string[] => resultsOf(value).map(({ __id__ }) => __id__);

const GATED = `
gate:
  cmd.run:
    - name: touch ROOT/started; until test -e ROOT/go; do sleep 0.02; done
    - timeout: 30
second: test.nop
third: test.nop`;

/** A minion whose run of `gated` is at work in its first state until `release`. */
async function busyMinion() {
  const minion = await scratchMinion({ 'salt/gated.sls': GATED, 'salt/quick.sls': 'quick: test.nop' });
  const first = minion.call('state.apply', 'gated');
  await vi.waitUntil(() => existsSync(join(minion.root, 'started')), 20_000);
  const [message] = (await minion.call('state.running')) as string[];
  const jid = /jid (\d+)$/.exec(message as string)?.[1] as string;
  return { ...minion, first, message, jid, release: () => writeFileSync(join(minion.root, 'go'), '') };
}

test('a second run is refused, queued or concurrent, and looking never waits', async () => {
  const { run, call, first, message, release } = await busyMinion();
  expect(message).toMatch(/^The function "state.apply" is running as PID \d+ and was started at \d{4}, \w{3} \d\d /);
  expect(await run('state.apply', 'quick')).toMatchObject({ value: [message], retcode: 1 });
  expect(await call('state.sls_exists', 'quick')).toBe(true);
  expect(ids(await call('state.apply', 'quick', keywords({ concurrent: true })))).toEqual(['quick']);
  const queued = call('state.apply', 'quick', keywords({ queue: true })).then((value) => ids(value));
  release();
  expect([ids(await first), await queued]).toEqual([['gate', 'second', 'third'], ['quick']]);
  expect(await call('state.running')).toEqual([]);
});

test('changes with skip_req set nothing off', { tags: 'python3' }, async () => {
  const { call } = await scratchMinion({
    'salt/_states/own.py':
      "def quiet(name):\n    return dict(name=name, result=True, comment='', changes={'a': 1}, skip_req=True)",
    'salt/web.sls': 'a: own.quiet\nb: {test.nop: [onchanges: [a]]}\nc: {test.nop: [watch: [a], listen: [a]]}',
  });
  const results = resultsOf(await call('state.apply', 'web', keywords({ sync_mods: 'states' })));
  expect(results.map(({ comment }) => comment)).toEqual(['', expect.stringContaining('were skipped'), 'Success!']);
});

test('soft_kill ends a run before the state that it names', async () => {
  const { call, first, jid, release } = await busyMinion();
  await call('state.soft_kill', jid, 'third');
  release();
  expect(ids(await first)).toEqual(['gate', 'second']);
  expect(await call('state.get_pauses')).toEqual({});
});

test('a pause lasts until it is lifted or its time is up', async () => {
  const { call, first, jid, release } = await busyMinion();
  await call('state.pause', jid, 'second', 0);
  await call('state.pause', jid, 'third');
  release();
  await vi.waitFor(async () => expect(await call('state.get_pauses')).toEqual({ [jid]: { third: {} } }), 20_000);
  expect(await call('state.running')).toHaveLength(1);
  await call('state.resume', jid);
  expect(ids(await first)).toEqual(['gate', 'second', 'third']);
});

test('a request changes nothing until it is run, and is then forgotten', async () => {
  const { call, root } = await scratchMinion({ 'salt/web.sls': 'touch ROOT/{{ pillar.file }}: cmd.run' });
  const preview = await call('state.request', 'web', keywords({ pillar: { file: 'made' } }));
  expect([resultsOf(preview)[0]?.result, existsSync(join(root, 'made'))]).toEqual([null, false]);
  expect(await call('state.check_request', 'default')).toMatchObject({ mods: 'web', test_run: preview });
  await call('state.run_request');
  expect([existsSync(join(root, 'made')), await call('state.check_request')]).toEqual([true, {}]);
});

test('no run starts on a pillar with errors', async () => {
  const { run } = await scratchMinion({ 'pillar/top.sls': "base: {'*': [absent]}" });
  const { value, retcode } = await run('state.single', 'test.nop', 'x');
  expect([(value as string[])[0], retcode]).toEqual(['Pillar failed to render with the following messages:', 5]);
});

test('a state may start a run of its own, and fails with it', async () => {
  const { run } = await scratchMinion({
    'salt/outer.sls':
      '{% for sls in ["good", "bad"] %}\n{{ sls }}:\n  module.run: [state.apply: [{{ sls }}]]\n{% endfor %}',
    'salt/good.sls': 'a: test.nop',
    'salt/bad.sls': 'a: test.fail_without_changes',
  });
  expect(resultsOf((await run('state.apply', 'outer')).value).map(({ result }) => result)).toEqual([true, false]);
});

test('state_max_parallel bounds the states that are at work', async () => {
  const text = `
{% for id in 'abc' %}
{{ id }}:
  cmd.run:
    - name: mkdir ROOT/busy && sleep 0.05 && rmdir ROOT/busy
    - parallel: True
{% endfor %}`;
  const { call } = await scratchMinion({ 'salt/web.sls': text }, { state_max_parallel: 1 });
  expect(resultsOf(await call('state.apply', 'web')).map(({ result }) => result)).toEqual([true, true, true]);
});

test('no_log keeps a state out of returns and logs, and still sets off onchanges', async () => {
  const text = `
login:
  cmd.run: [name: echo hunter2, no_log: True]
refused:
  cmd.run: [name: echo hunter2; false, no_log: True]
after:
  test.nop: [onchanges: [login]]`;
  const { run, logged } = await scratchMinion({ 'salt/web.sls': text });
  const { value } = await run('state.apply', 'web');
  expect(JSON.stringify([value, logged])).not.toContain('hunter2');
  expect(resultsOf(value)).toMatchObject([
    { result: true, changes: { no_log: '<redacted>' } },
    { result: false },
    { comment: 'Success!' },
  ]);
});

test('a secret that a nested run opened is redacted in the run around it', async () => {
  const { call, write, root, logged } = await scratchMinion();
  write({
    'salt/inner.sls': `write:\n  cmd.run: [name: 'echo ${await call('secret.seal', 'hunter2')} >ROOT/secret']`,
    'salt/outer.sls': 'inner:\n  module.run: [state.apply: [inner]]\ncat ROOT/secret: cmd.run',
  });
  const results = await call('state.apply', 'outer');
  expect(readFileSync(join(root, 'secret'), 'utf8')).toBe('hunter2\n');
  expect(resultsOf(results)[1]?.changes).toMatchObject({ stdout: '<redacted>' });
  expect(JSON.stringify([results, logged])).not.toContain('hunter2');
});

test.each([
  [{ onlyif: false }, 'onlyif condition is false'],
  [{ unless: true }, 'unless condition is true'],
  [{ unless: [{ fun: 'test.pnig' }] }, `'test.pnig' is not available. Did you mean "test.ping"?`],
  [{ check_cmd: 'false', test: true }, 'Success!'],
])('a state with %j', async (args, comment) => {
  const { state } = await scratchMinion();
  expect(await state('test.nop', { name: 'x', ...args })).toMatchObject({ comment });
});

test('a umask that is not octal fails its state, and state.single before it runs', async () => {
  const { call, state } = await scratchMinion({ 'salt/web.sls': 'a: {test.nop: [umask: 89]}' });
  expect(resultsOf(await call('state.apply', 'web'))).toMatchObject([
    { result: false, comment: "Invalid umask: '89'" },
  ]);
  await expect(state('test.nop', { name: 'x', umask: '89' })).rejects.toThrow('Invalid umask: 89');
});

test('a profile names the slowest renders and states, and leaves the return alone', async () => {
  const { call, logged } = await scratchMinion({ 'salt/web.sls': 'a: test.nop' }, { profile: true });
  expect(ids(await call('state.apply', 'web'))).toEqual(['a']);
  expect(logged.join('\n')).toMatch(
    /Slowest renders \(1 took .*\n.* ms {2}web.sls\n.*Slowest states .*\n.* test.nop a/,
  );
});

test('a state module that a state syncs is used by the states after it', async () => {
  const own = (word: string): string => `
import { defineState, settled, z } from 'saltern';
export const said = defineState({ doc: 'Speaks.', args: z.object({}), inspect() {}, plan: () => settled('${word}') });`;
  const { call, write } = await scratchMinion({
    'salt/_states/word.js': own('old'),
    'salt/web.sls': 'before: word.said\nsaltutil.sync_states: module.run\nafter: word.said',
  });
  await call('saltutil.sync_states');
  write({ 'salt/_states/word.js': own('new') });
  const [before, , after] = resultsOf(await call('state.apply', 'web'));
  expect([before?.comment, after?.comment]).toEqual(['old', 'new']);
});

test('sls_id sets off no listener', async () => {
  const { call } = await scratchMinion({
    'salt/web.sls': 'a: test.succeed_with_changes\nb: {test.nop: [listen: [a]]}',
  });
  expect(ids(await call('state.sls_id', 'a', 'web'))).toEqual(['a']);
});

test('opts.saltenv is base for named files, and None in a highstate', async () => {
  const { call } = await scratchMinion({
    'salt/top.sls': "base: {'*': [web]}",
    'salt/web.sls': 'in-{{ opts.saltenv }}: test.nop',
  });
  expect([ids(await call('state.apply', 'web')), ids(await call('state.apply'))]).toEqual([['in-base'], ['in-None']]);
});

test('a reaction is told of what changed in watch, and not of watch_any', async () => {
  const text =
    'a: test.succeed_with_changes\nb: test.succeed_with_changes\nc: {test.nop: [watch: [a], watch_any: [b]]}';
  const { call } = await scratchMinion({ 'salt/web.sls': text });
  expect(resultsOf(await call('state.apply', 'web'))[2]?.changes).toEqual({ 'Requisites with changes': ['test: a'] });
});

test('root is resolved with the guards, even if they skip the state', async () => {
  const text = "a: {test.nop: [unless: 'true', root: '__slot__:salt:test.exception(no)']}";
  const { call } = await scratchMinion({ 'salt/web.sls': text });
  const [{ comment }] = resultsOf(await call('state.apply', 'web'));
  expect(comment).toBe("Slot '__slot__:salt:test.exception(no)' failed: no");
});

test('state.single leaves `force` to its state', async () => {
  const { state, root } = await scratchMinion({ from: 'new', to: 'old' });
  const { changes } = await state('file.copy', { name: `${root}/to`, source: `${root}/from`, force: true });
  expect(changes).not.toEqual({});
});
