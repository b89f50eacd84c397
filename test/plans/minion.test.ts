import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { jidAt } from '@saltern/jobs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';

const TOP = { 'pillar/top.sls': "base: {'*': [p]}", 'pillar/p.sls': 'word: one' };
const sls = (text) => ({ 'salt/s.sls': text });
const managed = (name, more) => `ROOT/${name}:\n  file.managed: [${more}]\n`;
const sealed = (word) => ({ 'pillar/p.sls': `word: {{ '${word}' | seal }}` });

async function planned(files) {
  const minion = await scratchMinion({ ...TOP, ...files });
  const run = (stored_plan) => minion.run('state.apply', 's', keywords({ stored_plan }));
  const { value: plan } = await run('new');
  const text = (name) => (existsSync(join(minion.root, name)) ? readFileSync(join(minion.root, name), 'utf8') : null);
  return { ...minion, plan, text, apply: () => run(plan.id) };
}

const TEMPLATE = { ...sls(managed('f', '{source: salt://t}, {template: jinja}')), 'salt/t': '{{ pillar.word }}' };
const SECRET = { ...sls(managed('f', '{contents_pillar: word}')), ...sealed('plum-1') };
const COMMAND = sls("c:\n  cmd.run: [{name: 'echo $W >ROOT/f'}, {env: {W: '{{ pillar.word }}'}}]\n");
const SCRIPT = { ...sls('salt://x:\n  cmd.script: [{template: jinja}]\n'), 'salt/x': 'echo {{ pillar.word }} >ROOT/f' };
const HIDDEN = { ...sls(managed('f', '{contents_pillar: word}, {show_changes: False}')), f: 'old' };
const [OTHER_WORD, OTHER_KEY] = [{ 'pillar/p.sls': 'word: two' }, { 'pillar/p.sls': 'word: one\nmore: 1' }];

test.each([
  ['the pillar of a template', TEMPLATE, OTHER_WORD],
  ['a sealed value', SECRET, sealed('plum-2')],
  ["a command's environment", COMMAND, OTHER_WORD],
  ['the pillar of a script', SCRIPT, OTHER_WORD],
  ['a script', SCRIPT, { 'salt/x': 'echo other >ROOT/f' }],
  ['contents that are not shown', HIDDEN, OTHER_WORD],
  ['a file whose diff is not shown', HIDDEN, { f: 'edited' }],
  ['the mode of a new file', sls(managed('f', '{mode: 600}')), sls(managed('f', '{mode: 666}'))],
  ['the states, by one more', TEMPLATE, sls(`${TEMPLATE['salt/s.sls']}touch ROOT/f: cmd.run`)],
  ['their order', sls(managed('f', '') + managed('g', '')), sls(managed('g', '') + managed('f', ''))],
  ['the tree, which no longer compiles', TEMPLATE, sls('{{ 1 +')],
])('a plan is stale after a change of %s', async (_what, files, change) => {
  const { write, apply, text } = await planned(files);
  write(change);
  const before = text('f');
  expect(await apply()).toMatchObject({ retcode: 1, value: { 0: expect.stringMatching(/^The plan is stale/) } });
  expect(text('f')).toBe(before);
});

test.each([
  ['other pillar', TEMPLATE, OTHER_KEY, 'one'],
  ['other pillar, for a script', SCRIPT, OTHER_KEY, 'one\n'],
  ['a secret that is sealed afresh', SECRET, { 'pillar/p.sls': "word: {{ 'plum-1' | seal }} # again" }, 'plum-1\n'],
  ['the same in a command', { ...COMMAND, ...sealed('plum-1') }, sealed('plum-1'), 'plum-1\n'],
  [
    'the same bytes from elsewhere',
    { ...sls(managed('f', '{contents: a}')), f: 'old' },
    { ...sls(managed('f', '{source: salt://t}')), 'salt/t': 'a\n' },
    'a\n',
  ],
  ['a new state with nothing to do', COMMAND, sls(`ROOT/salt: file.directory\n${COMMAND['salt/s.sls']}`), 'one\n'],
])('a plan still holds after %s', async (_what, files, change, contents) => {
  const { write, apply, text } = await planned(files);
  write(change);
  expect([(await apply()).retcode, text('f')]).toEqual([0, contents]);
});

test('new files are shown, but no secret is shown or kept', async () => {
  const { plan, root, text } = await planned({
    ...sealed('plum-1'),
    'salt/d/inner': 'within\n',
    ...sls(
      managed('open', '{contents: new}') +
        managed('sealed', '{contents_pillar: word}') +
        managed('hidden', '{contents: plum-2}, {show_changes: False}') +
        managed('quiet', '{contents: plum-3}, {no_log: True}') +
        'ROOT/d:\n  file.recurse: [{source: salt://d}]\n',
    ),
  });
  const diffs = plan.states.map(({ changes }) => changes.diff ?? changes.no_log ?? changes[`${root}/d/inner`].diff);
  expect(diffs).toEqual([
    expect.stringContaining('+new'),
    '<redacted>',
    '<show_changes=False>',
    '<redacted>',
    expect.stringContaining('+within'),
  ]);
  expect(JSON.stringify(plan)).not.toMatch(/plum-|[0-9a-f]{64}/);
  expect([text('open'), text(`var/lib/saltern/minion/plans-1/${plan.id}`)]).toEqual([
    null,
    expect.stringMatching(/^sealed:v1:\S+$/),
  ]);
});

test('another checksum of a download is stale', async () => {
  const server = createServer((_request, response) => response.end('one'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/f`;
  const tree = (word) =>
    sls(managed('f', `{source: '${url}'}, {source_hash: ${createHash('sha256').update(word).digest('hex')}}`));
  const { write, apply, text } = await planned(tree('one'));
  write(tree('two'));
  expect((await apply()).value[0]).toMatch(/^The plan is stale.*file\.managed \S+\/f$/);
  write(tree('one'));
  expect([(await apply()).retcode, text('f')]).toEqual([0, 'one']);
});

test('what the preview gathers or alters does not reach the run, and states build on each other', async () => {
  const { apply, text } = await planned({
    'pillar/p.sls': 'list: []',
    'salt/t': '{% do pillar.list.append(1) %}{{ pillar.list | length }} {{ accumulator.a | join }}\n',
    ...sls(`a:\n  file.accumulated: [{filename: ROOT/f}, {text: x}, {require_in: [{file: ROOT/f}]}]
${managed('f', '{source: salt://t}, {template: jinja}')}more:\n  file.append: [{name: ROOT/f}, {text: end}]
line:\n  file.line: [{name: ROOT/f}, {mode: replace}, {match: end}, {content: last}, {backup: True}]
react:\n  cmd.wait: [{name: touch ROOT/g}, {listen: [{file: more}]}]`),
  });
  expect([(await apply()).retcode, text('f'), text('g')]).toEqual([0, '1 x\nlast\n', '']);
  expect((await apply()).value[0]).toMatch(/applied it already/);
});

test.each([
  ['a template', '{source: salt://t}, {template: jinja}'],
  ['a slot', "{contents: '__slot__:salt:file.read(ROOT/input)'}"],
])('%s that gives something else in the run fails its state', async (_what, how) => {
  const { apply, text } = await planned({
    input: 'shown',
    'salt/t': "{{ salt['file.read']('ROOT/input') }}",
    ...sls(`echo unseen >ROOT/input: cmd.run\n${managed('f', how)}`),
  });
  const { retcode, value } = await apply();
  expect([retcode, Object.values(value)[1].comment, text('f')]).toEqual([
    2,
    expect.stringMatching(/^The plan is stale/),
    null,
  ]);
});

test('a plan names the states that only the run can tell of, and is stale if one is rewritten', async () => {
  const tree = (word) =>
    sls(`echo old >ROOT/made: cmd.run
late:\n  cmd.run: [{name: echo ${word} >ROOT/f}, {onlyif: test -e ROOT/made}]
edit:\n  file.replace: [{name: ROOT/made}, {pattern: old}, {repl: new}]`);
  const { plan, apply, write, text } = await planned(tree('a'));
  expect([plan.states[0], plan.unforeseen.map(({ id }) => id)]).toMatchObject([
    { opaque: true, undoable: false },
    ['late', 'edit'],
  ]);
  write(tree('b'));
  expect((await apply()).value[0]).toMatch(/differ: cmd\.run late$/);
  write(tree('a'));
  expect([(await apply()).retcode, text('f'), text('made')]).toEqual([0, 'a\n', 'new\n']);
});

test('a state that would fail makes no plan', async () => {
  const { plan, root } = await planned(sls(managed('no/folder', '{contents: a}')));
  expect(plan).toEqual([expect.stringContaining('Parent directory not present')]);
  expect(readdirSync(root)).not.toContain('no');
});

test('a plan is refused where runs only preview, and after a day', async () => {
  const { plan, run, apply, text } = await planned(TEMPLATE);
  const refusal = async (more) => (await run('state.apply', 's', keywords({ stored_plan: plan.id, ...more }))).value;
  expect(await refusal({ test: true })).toEqual([expect.stringContaining('was not applied')]);
  expect(await refusal({ concurrent: true })).toContain('takes neither');
  expect(await refusal({ stored_plan: '../x' })).toContain('id of a plan');
  expect(await refusal({ stored_plan: jidAt(Date.now() - 1000) })).toEqual([expect.stringContaining('no record')]);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 25 * 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect([(await apply()).value, text('f')]).toEqual([[`The plan ${plan.id} has expired`], null]);
});
