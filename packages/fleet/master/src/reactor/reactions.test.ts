import { parseYaml } from '@saltern/codecs';
import { type Loose, toPlain, toValue } from '@saltern/values';
import { expect, test } from 'vitest';
import { readReactions } from './reactions.ts';

async function read(yaml: string) {
  const rendered = { value: parseYaml(yaml), placeOf: () => ({ file: 'r.sls', line: 2 }) };
  const { reactions, ...said } = readReactions(rendered, 'r.sls');
  return { reactions: toPlain(toValue(reactions as Loose)), ...said };
}

const job = (args: unknown[], kwargs: object, more = {}) => ({
  kind: 'local',
  job: { target: 'web1', targetType: 'glob', calls: [{ fun: 'cmd.run', args, kwargs }], ...more },
});

test.each<[string, object]>([
  ['local.cmd.run: [tgt: web1, args: [cmd: ls, cwd: /]]', job([], { cmd: 'ls', cwd: '/' })],
  ['local.cmd.run: [tgt: web1, args: {cmd: ls}]', job([], { cmd: 'ls' })],
  ['cmd.cmd.run: [tgt: web1, arg: [ls, timeout=3], kwarg: {cwd: /}]', job(['ls'], { timeout: 3, cwd: '/' })],
  ["local: [cmd.run, tgt: web1, arg: ['0644']]", job(['0644'], {})],
  [
    'local.cmd.run: [tgt: web1, expr_form: list, batch: 2, batch_wait: 1m]',
    job([], {}, { targetType: 'list', batch: '2', batchWaitSeconds: 60 }),
  ],
  [
    'runner.state.orch: [mods: a, pillar: {b: 1}]',
    { kind: 'runner', call: { fun: 'state.orch', kwargs: { mods: 'a', pillar: { b: 1 } } } },
  ],
  [
    'wheel.key.delete: [args: [match: web1]]',
    { kind: 'wheel', call: { fun: 'key.delete', kwargs: { match: 'web1' } } },
  ],
  ['caller.file.touch: [args: [/a]]', { kind: 'runner', call: { fun: 'salt.cmd', args: ['file.touch', '/a'] } }],
  ['caller.file.touch: [args: [name: /a]]', { call: { args: ['file.touch'], kwargs: { name: '/a' } } }],
  ['runner.manage.up', { kind: 'runner', call: { fun: 'manage.up', args: [] } }],
])('%s', async (declaration, expected) => {
  expect(await read(`one:\n  ${declaration}`)).toMatchObject({ reactions: [expected], faults: [], warnings: [] });
});

test.each([
  ['state.apply: []', "'state.apply' is no reaction"],
  ['local.test.ping: []', 'Missing arguments: tgt'],
  ['local.test.ping: [tgt: a, kwarg: [b]]', "'kwarg' must be a mapping"],
  ['local.test.ping: [web1]', "'web1' is no argument"],
  ['local.test.ping: [tgt: a, ssh: true]', "'ssh' is not supported"],
])('%s is a fault that spares the next reaction', async (declaration, words) => {
  const { reactions, faults } = await read(`one:\n  ${declaration}\ntwo: runner.manage.up`);
  expect(faults).toEqual([expect.stringContaining(`r.sls:2: Reaction 'one': ${words}`)]);
  expect(reactions).toMatchObject([{ id: 'two' }]);
});

test('what is not acted on is named', async () => {
  const { warnings } = await read('one:\n  local.test.ping: [tgt: a, tgt_typ: list, require: [b]]');
  expect(warnings).toEqual([
    expect.stringContaining('"require" was ignored'),
    expect.stringContaining('Did you mean "tgt_type"?'),
  ]);
});

test('reactions keep the order written, unless told another', async () => {
  const { reactions } = await read('z: runner.a.b\ny: runner.a.b\nx:\n  runner.a.b: [order: -1]');
  expect(reactions).toMatchObject([{ id: 'x' }, { id: 'z' }, { id: 'y' }]);
});
