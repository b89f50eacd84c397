import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addLinks, MACHINE, randomSls } from '../changes/random-runs.ts';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';

const TOP = { 'salt/top.sls': "base: {'*': [site]}" };
const conf = (contents, more = '') => `conf:\n  file.managed: [name: ROOT/conf, contents: ${contents}${more}]\n`;

async function applied(site, files = {}, settings = {}) {
  const minion = await scratchMinion({ ...TOP, 'salt/site.sls': site, ...files }, settings);
  const at = (path) => join(minion.root, path);
  const results = await minion.call('state.apply');
  expect(Array.isArray(results)).toBe(false);
  const drifted = async () => (await minion.call('state.drift')).map(({ id }) => id);
  expect(await drifted()).toEqual([]);
  return { ...minion, results, at, drifted, read: (path) => fs.readFileSync(at(path), 'utf8') };
}

const SITE = `
dir: {file.directory: [name: ROOT/m/d, makedirs: true, mode: '0750']}
conf: {file.managed: [name: ROOT/m/d/conf, source: salt://conf, template: jinja, mode: '0640']}
link: {file.symlink: [name: ROOT/m/link, target: d/conf]}
gone: {file.absent: [name: ROOT/m/gone]}
log: {file.managed: [name: ROOT/log, replace: false, mode: '0600']}
tree: {file.recurse: [name: ROOT/m/tree, source: salt://tree, clean: true]}
line: {file.append: [name: ROOT/shared, source: salt://conf]}
role: {grains.present: [value: web]}
`;
const SOURCES = { 'salt/conf': 'id={{ grains.id }}\n', 'salt/tree/a/b': 'b\n', shared: 'theirs\n' };

test.each([
  ['an edit', 'echo x >m/d/conf', ['conf']],
  ['a mode', 'chmod 777 m/d log', ['dir', 'log']],
  ['another target', 'ln -sfn d m/link', ['link']],
  ['a file that is to be absent', 'touch m/gone', ['gone']],
  ['a stray in a cleaned folder', 'touch m/tree/a/stray', ['tree']],
  ['a removed folder', 'rm -r m', ['dir', 'conf', 'link', 'tree']],
  ['a removed line', 'echo theirs >shared', ['line']],
  ['what no state speaks of', 'echo x >>log; echo more >>shared; chmod 600 m/tree/a/b; touch m/d/conf m/d/new', []],
])('%s is found and repaired without the tree', async (_, command, ids) => {
  const { root, at, call, drifted, read } = await applied(SITE, SOURCES, { drift: 'repair' });
  fs.rmSync(at('salt'), { recursive: true });
  spawnSync('sh', ['-c', command], { cwd: root });
  expect(await drifted()).toEqual(ids);
  const repaired = Object.values(await call('state.repair'));
  expect(repaired.map(({ __id__, result }) => [__id__, result])).toEqual(ids.map((id) => [id, true]));
  expect([await drifted(), read('m/link'), fs.statSync(at('m/d')).mode & 0o777]).toEqual([[], 'id=minion1\n', 0o750]);
});

test('a resource is checked, and an undo brings its earlier value back', async () => {
  const { call, write, drifted } = await applied('role: {grains.present: [value: web]}');
  write({ 'salt/site.sls': 'role: {grains.present: [value: db]}' });
  await call('state.apply');
  await call('state.undo');
  expect(await drifted()).toEqual([]);
  await call('grains.setval', 'role', 'db');
  expect(await call('state.drift')).toEqual([
    { id: 'role', sls: 'site', function: 'grains.present', name: 'role', changes: expect.any(Object) },
  ]);
});

test('what a run or an undo changes is no drift, and what had drifted beside it stays so', async () => {
  const rewritten = `${conf('a')}again: {cmd.run: [name: echo b >>ROOT/conf]}\nother: {file.managed: [name: ROOT/other, contents: o]}`;
  const more = { 'salt/more.sls': 'more: {file.append: [name: ROOT/conf, text: c]}' };
  const { root, call, state, write, drifted } = await applied(rewritten, more);
  write({ other: 'by hand' });
  await call('state.apply', 'more');
  expect(await drifted()).toEqual(['other']);
  await call('state.undo');
  await state('cmd.run', { name: `echo d >${root}/conf` });
  expect(await drifted()).toEqual(['other']);
  write({ conf: 'by hand' });
  expect(await drifted()).toEqual(['conf', 'other']);
});

test('the later of two states wins, and a highstate forgets what it no longer has', async () => {
  const later = {
    'salt/later.sls': 'later: {file.managed: [name: ROOT/conf, contents: b]}\nnone: {grains.absent: [name: role]}',
  };
  const { call, write, drifted } = await applied(`${conf('a')}role: {grains.present: [value: web]}`, later);
  await call('state.apply', 'later');
  write({ conf: 'x' });
  expect(await drifted()).toEqual(['later']);
  write({ 'salt/site.sls': 'nothing: test.nop' });
  await call('state.apply');
  expect(await drifted()).toEqual([]);
});

test('a preview and a failed state leave what was applied, and a run that finds its work done moves it', async () => {
  const { call, write, drifted, read } = await applied(conf('a'), {}, { drift: 'repair' });
  write({ 'salt/site.sls': conf('b', ', check_cmd: /bin/false') });
  await call('state.apply', keywords({ test: true }));
  await call('state.apply');
  write({ conf: 'x' });
  await call('state.repair');
  expect(read('conf')).toBe('a\n');
  write({ 'salt/site.sls': conf('null, source: salt://conf'), 'salt/conf': 'a\n' });
  await call('state.apply');
  write({ 'salt/conf': 'c\n', conf: 'c\n' });
  await call('state.apply');
  expect(await drifted()).toEqual([]);
});

test('a converged run writes nothing, and nothing is kept in the clear', async () => {
  const { at, call } = await applied(`${conf('plainwords')}x: {cmd.run: [name: 'true', onchanges: [file: conf]]}`);
  const folder = fs.readdirSync(at('.'), { recursive: true }).find((path) => path.endsWith('drift-1'));
  const stamps = () => ['.', ...fs.readdirSync(at(folder))].map((name) => fs.statSync(join(at(folder), name)).ctimeMs);
  const before = stamps();
  await call('state.apply');
  expect(stamps()).toEqual(before);
  const baseline = join(at(folder), 'baseline');
  expect(fs.readFileSync(baseline, 'latin1')).not.toContain('plainwords');
  fs.truncateSync(baseline, 200);
  await expect(call('state.drift')).rejects.toThrow('is damaged');
  await call('state.apply');
  expect(await call('state.drift')).toEqual([]);
});

test('states with guards, slots or drift: off are left out, and a wrong value is refused', async () => {
  const { at, write, drifted, results } = await applied(`
a: {file.managed: [name: ROOT/a, contents: a, onlyif: echo >>ROOT/asked]}
b: {file.managed: [name: ROOT/b, contents: "__slot__:salt:test.echo(b)"]}
c: {file.managed: [name: ROOT/c, contents: c, drift: off]}
d: {file.managed: [name: ROOT/d, contents: d, drift: mend]}`);
  write({ a: 'x', b: 'x', c: 'x' });
  expect([await drifted(), fs.readFileSync(at('asked'), 'utf8'), fs.existsSync(at('d'))]).toEqual([[], '\n', false]);
  expect(Object.values(results)[3].comment).toBe(`"drift" is report, repair or off, not 'mend'`);
});

test('diffs are hidden as in a return', async () => {
  const { call, write } = await scratchMinion(TOP);
  const token = await call('secret.seal', 'hunter2');
  write({
    'salt/site.sls': `${conf(`"${token}"`, ', drift: repair')}
quiet: {file.managed: [name: ROOT/quiet, contents: hunter3, show_changes: false]}
hidden: {file.managed: [name: ROOT/hidden, contents: hunter4, no_log: true]}`,
  });
  await call('state.apply');
  write({ conf: 'hunter2 x', quiet: 'x', hidden: 'x' });
  const [found, repaired] = [await call('state.drift'), await call('state.repair')];
  expect(found.map(({ changes }) => changes)).toEqual([
    { diff: '<redacted>' },
    { diff: '<show_changes=False>' },
    { no_log: '<redacted>' },
  ]);
  expect([Object.keys(repaired).length, JSON.stringify(repaired).includes('hunter')]).toEqual([1, false]);
});

test('a repair sets off watchers as they were applied, is journaled, and stops once it is contested', async () => {
  const say = (word) => `name: echo ${word} >>ROOT/said`;
  const { call, write, read } = await applied(
    `${conf('a', ', drift: repair')}
one: {cmd.wait: [${say('watch')}, watch: [file: conf]]}
two: {cmd.script: [name: salt://two.sh, onchanges: [cmd: one]]}
three: {cmd.wait: [${say('listen')}, listen: [file: conf]]}
never: {cmd.run: [${say('require')}, require: [file: conf]]}`,
    { 'salt/two.sh': '#!/bin/sh\necho script >>ROOT/said\n' },
  );
  write({ conf: 'x', said: '', 'salt/two.sh': 'exit 1' });
  await call('state.repair', keywords({ test: true }));
  await call('state.disable', 'site');
  await call('state.repair');
  expect(read('conf')).toBe('x');
  await call('state.enable', 'site');
  await call('state.repair');
  expect(read('said')).toBe('watch\nscript\nlisten\n');
  expect((await call('state.history'))[0]).toMatchObject({ function: 'state.repair' });
  for (const edit of '2345x') {
    write({ conf: edit });
    await call('state.repair');
  }
  expect([read('conf'), await call('state.drift')]).toMatchObject(['x', [{ id: 'conf', contested: true }]]);
  await call('state.apply');
  write({ conf: 'x' });
  await call('state.repair');
  expect(read('conf')).toBe('a\n');
});

test.each([0, 1])('random run %i, a killed one after it and their undos show no drift', async (seed) => {
  const config =
    'id: minion1\nroot_dir: ROOT\nfile_client: local\nenable_fqdns_grains: false\nfile_roots: {base: [ROOT/salt]}\n';
  const { root, call, write } = await scratchMinion({ ...MACHINE, 'etc/minion': config });
  addLinks(root);
  write({ 'salt/one.sls': randomSls(seed, root, 25), 'salt/two.sls': randomSls(seed + 100, root, 25) });
  await call('state.apply', 'one');
  expect(await call('state.drift')).toEqual([]);
  const env = {
    ...process.env,
    KILL_AT: 25 + seed * 9,
    NODE_OPTIONS: `--require ${join(import.meta.dirname, '../changes/kill-at.cjs')}`,
  };
  const words = ['-c', join(root, 'etc'), 'state.apply', 'two'];
  expect(spawnSync(join(import.meta.dirname, '../../dist/bin/salt-call'), words, { env }).signal).toBe('SIGKILL');
  for (const next of [['state.undo'], ['state.apply', 'two'], ['state.undo'], ['state.undo'], ['test.ping']]) {
    expect(await call('state.drift')).toEqual([]);
    await call(...next);
  }
});
