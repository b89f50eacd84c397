import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';

type Files = Record<string, string>;

const minionWith = (files: Files, options = ''): ReturnType<typeof scratchMinion> =>
  scratchMinion({ 'etc/minion': `ext_pillar: [{saltclass: {path: ROOT, ${options}}}]`, ...files });

const nodeWith = (classes: string): Files => ({ 'nodes/minion1.yml': `classes: ${classes}` });

test.each<[string, string[], string[]]>([
  ["['*']", ['b', 'a.x', 'a/init', 'a/y.z', '.hidden', '.git/c'], ['a.x', 'a', 'b']],
  ['[a.*]', ['a', 'a.x', 'a/w', 'ab/c'], ['a.x', 'a.w']],
  ['[a.*.init]', ['a/b/init', 'a/b/c'], ['a.b']],
  ['[., .a, 7]', ['init', 'a', '7'], ['init', 'a', '7']],
  ['[../outside, ..outside, a.]', ['../outside', 'a'], []],
])('%s among %j', async (written, paths, expected) => {
  const minion = await minionWith({
    ...nodeWith(written),
    ...Object.fromEntries(paths.map((path) => [`classes/${path}.yml`, ''])),
  });
  expect(await minion.call('pillar.get', '__saltclass__:classes')).toEqual(expected);
});

test.each<[Files, string]>([
  [{ 'classes/a.yml': '- x' }, 'classes/a.yml: the file must be a mapping'],
  [{ 'classes/a.yml': 'pillars: [x]' }, "classes/a.yml: 'pillars' must be a mapping"],
  [{ 'classes/a.yml': 'states: [{x: 1}]' }, "classes/a.yml: 'states' must be a list of names"],
  [
    { 'classes/a.yml': '{# one\n two #}\npillars:\n  x: secret\n  x: 2' },
    "classes/a.yml: found conflicting ID 'x'; line 5",
  ],
  [{ 'classes/a.yml': "{% include '../nodes/minion1.yml' %}" }, 'classes/a.yml: '],
  [{}, "nodes/minion1.yml: class 'a' not found"],
])('%j is an error', async (files, message) => {
  const pillar = await (await minionWith({ ...nodeWith('[a]'), ...files }, 'strict: true')).call('pillar.items');
  expect(pillar).toEqual({ _errors: [expect.stringContaining(`Failed to load ext_pillar saltclass: ${message}`)] });
  expect(pillar._errors[0]).not.toContain('secret');
});

test('a misspelt option is refused', async () => {
  const pillar = await (await minionWith({}, 'stritc: true')).call('pillar.items');
  expect(pillar._errors).toEqual([expect.stringContaining('Did you mean "strict"?')]);
});

test('an edit shows in the next compile, and no compile changes what the next one sees', async () => {
  const shared = 'pillars: {l: [1], m: {n: [1]}}';
  const minion = await minionWith({ ...nodeWith('[a, b]'), 'classes/a.yml': shared, 'classes/b.yml': shared });
  for (const _ of [1, 2]) expect(await minion.call('pillar.items')).toMatchObject({ l: [1, 1], m: { n: [1, 1] } });
  minion.write({ 'classes/b.yml': shared.replaceAll('1', '2') });
  expect(await minion.call('pillar.items')).toMatchObject({ l: [1, 2], m: { n: [1, 2] } });
});

test.each([
  '__pillar__.m.n',
  "__pillar__['m']['n']",
  "__pillar__.get('m', {}).n",
  "__pillar__['m' ~ 'x'] or __pillar__['' ~ 'm'].n",
  '(__pillar__.values() | list | last).n',
  "__pillar__ | traverse('m:n')",
])('a template reads %s, and cannot change it', async (expression) => {
  const minion = await minionWith({
    'nodes/minion1.yml': 'classes: [a, b]\npillars: {m: {n: [1]}}',
    'classes/a.yml': `{% do (${expression}).append(2) %}pillars: {a: {{ ${expression} }} }`,
    'classes/b.yml': `pillars: {b: {{ ${expression} }} }`,
  });
  expect(await minion.call('pillar.items')).toMatchObject({ m: { n: [1] }, a: [1, 2], b: [1] });
});

test('a link back to a folder above is not followed for ever', async () => {
  const minion = await minionWith({ ...nodeWith('[a.*]'), 'classes/a/b.yml': '' });
  symlinkSync('.', join(minion.root, 'nodes/again'));
  symlinkSync('.', join(minion.root, 'classes/a/again'));
  expect(await minion.call('pillar.get', '__saltclass__:classes')).toEqual(['a.b']);
});

test('explain follows references, replaced mappings and list indexes', async () => {
  const minion = await minionWith({
    'nodes/minion1.yml': "classes: [a, b]\npillars: {copy: '${m}', m: {y: [3, 4]}}",
    'classes/a.yml': 'pillars: {m: {x: 1, y: [1]}, copy: {y: 0}}',
    'classes/b.yml': 'pillars: {m: null}',
  });
  const entry = { value: [3, 4], from: ['nodes/minion1.yml'], overrides: ['classes/a.yml'] };
  expect(await minion.call('saltclass.explain')).toEqual({ 'm:y': entry, 'copy:y': entry });
  expect(await minion.call('saltclass.explain', 'm:y:1')).toEqual({ 'm:y:1': { ...entry, value: 4 } });
});

test('master_tops reads a tree of its own, and a state that was taken out may come back', async () => {
  const minion = await scratchMinion({
    'etc/minion': 'master_tops: {saltclass: {path: ROOT, default_classes: [a]}}',
    'nodes/minion1.yml': 'states: [~x, z, x]\nenvironment: qa',
    'classes/a.yml': 'states: [x, y]',
  });
  expect(await minion.call('state.show_top')).toEqual({ qa: ['y', 'z', 'x'] });
});

test('both traversals give the same pillar for any tree that does not read __pillar__', async () => {
  const names = ['a', 'b', 'g/init', 'g/c', 'g/d', 'g/h/e'];
  const leaf = fc.oneof(
    fc.constantFrom(null, 1, '${x}', '${y:x}'),
    fc.array(fc.constantFrom('^', 1, 2), { maxLength: 2 }),
  );
  const mappingOf = (value: fc.Arbitrary<unknown>) => fc.dictionary(fc.constantFrom('x', 'y', 'z'), value);
  const sound = fc.record({
    classes: fc.array(fc.constantFrom('a', 'b', 'g', 'g.c', 'g.d', 'g.h.e', 'g.*', '.', '.d', 'absent'), {
      maxLength: 4,
    }),
    states: fc.array(fc.constantFrom('s', 't', '~s'), { maxLength: 2 }),
    environment: fc.constantFrom(null, 'base', 'qa'),
    pillars: mappingOf(fc.oneof(leaf, mappingOf(leaf))),
  });
  const file = fc.oneof({ arbitrary: sound, weight: 20 }, { arbitrary: fc.constant({ classes: 'broken' }), weight: 1 });
  const minions = await Promise.all(['bfs', 'dfs'].map((order) => minionWith({}, `traversal: ${order}`)));
  const paths = ['nodes/minion1.yml', ...names.map((name) => `classes/${name}.yml`)];
  const property = fc.asyncProperty(
    fc.array(file, { minLength: paths.length, maxLength: paths.length }),
    async (files) => {
      for (const minion of minions)
        minion.write(Object.fromEntries(paths.map((path, at) => [path, JSON.stringify(files[at])])));
      const [breadthFirst, depthFirst] = await Promise.all(minions.map((minion) => minion.call('pillar.items')));
      expect(JSON.stringify(depthFirst)).toBe(JSON.stringify(breadthFirst));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a template that has looked up one key still finds all of them, in their order', async () => {
  const minion = await minionWith({
    'nodes/minion1.yml': 'classes: [a]\npillars: {x: 1, y: [1], 3: z}',
    'classes/a.yml': '{% do __pillar__.y.append(2) %}pillars: {seen: {{ __pillar__ | tojson | tojson }} }',
  });
  expect(await minion.call('pillar.get', 'seen')).toBe('{"x": 1, "y": [1, 2], "3": "z"}');
});

test.each(['bfs', 'dfs'])('under %s, a key that is looked up is what the whole __pillar__ holds', async (order) => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const minion = await minionWith({}, `traversal: ${order}`);
  const leaf = fc.constantFrom(null, 1, 2, [1], [2], ['^', 3]);
  const mappingOf = (value: fc.Arbitrary<unknown>) => fc.dictionary(fc.constantFrom('x', 'y'), value);
  const inner = fc.oneof(leaf, mappingOf(leaf), mappingOf(leaf));
  const file = fc.record({
    classes: fc.shuffledSubarray(names, { maxLength: 3 }),
    value: fc.oneof(leaf, mappingOf(inner), mappingOf(inner)),
  });
  const reads = `{% macro probe(m) %}{% if m is mapping %}{{ m | length }}{{ probe(m.get('x')) }}{{ probe(m.get('y')) }}{% else %}{{ m }}{% endif %};{% endmacro %}`;
  const agrees = fc.asyncProperty(fc.array(file, { minLength: 7, maxLength: 7 }), async (files) => {
    for (const [at, { classes, value }] of files.entries()) {
      const same = "{{ probe(__pillar__.get('l')) == probe(dict(__pillar__.items()).get('twin')) }}";
      const written = JSON.stringify(value);
      minion.write({
        [at === 6 ? 'nodes/minion1.yml' : `classes/${names[at]}.yml`]:
          `${reads}classes: [${classes}]\npillars:\n  same: [${same}]\n  l: ${written}\n  twin: ${written}`,
      });
    }
    expect(new Set((await minion.call('pillar.items')).same)).toEqual(new Set([true]));
  });
  await fc.assert(agrees, { seed: 2, numRuns: 100 });
});
