import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mapping, toPlain } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFleet } from '../../../../../test/support/fleet.ts';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';
import { Provenance } from '../provenance/provenance.ts';
import { renderData } from '../renderers/index.ts';
import { renderNunjucks } from './render.ts';

const templates = {
  'web/macros.njk':
    'dropped\n{% macro next(step=1) %}{{ salt.count.up(by=step) }}{% endmacro %}{% macro pair(v) %}k: {{ v }}\nl: 2{% endmacro %}',
  'web/item.njk': '<{{ item }}>',
  'base.njk': 'top: 1\n{% block body %}a: 1\n{% endblock %}',
  'bad.njk': '\n{{ nothing }}',
  'broken.njk': '\n\n{% if %}',
};

function environmentWith(grain = 'x') {
  let count = 0;
  const call = async (_name, _args, kwargs) => {
    count += kwargs.get('by') ?? 1;
    return count;
  };
  const [provenance, grains] = [new Provenance(), mapping({ said: grain })];
  provenance.masks.add(grains, 'foreign');
  const pillar = mapping({ list: ['a b', 1], map: { 'a: b': null }, yaml: '{own: 1}' });
  return { ...renderEnvironment({ templates }), functions: { call }, grains, pillar, provenance, beforeOwnCode() {} };
}

const request = (source) => ({ source, path: 'web/init.sls', saltenv: 'base', sls: 'web' });
const textOf = async (source) => (await renderNunjucks(request(source), environmentWith())).text;
const dataOf = (source, grain) => renderData(request(`#!nunjucks|yaml\n${source}`), environmentWith(grain));

test.each([
  ['{{ "<a&b>" }} {{ sls }} {{ saltenv }} {{ tpldir }} {{ none }}\n', '<a&b> web base web null\n'],
  ['{{ pillar.list | json }} {{ pillar.map | yaml }} {{ pillar.list }}', `["a b", 1] {'a: b': null} ["a b", 1]`],
  ['{{ pillar.no | default(3) }} {{ no is defined }} {{ "constructor" in pillar }}', '3 false false'],
  ['{% from "./macros.njk" import next %}{{ next() }} {{ next(step=5) }} {{ salt["count.up"]() }}', '1 6 7'],
  ['{{ false and salt.count.up() }} {{ salt.count.up() }}', 'false 1'],
  ['{% for item in [1, 2] %}{% include "salt://web/item.njk" %}{% endfor %}', '<1><2>'],
  ['a{% include "none" ignore missing %}b', 'ab'],
  ['{% set _ = pillar.list.push(salt.count.up()) %}{{ salt.count.up() }} {{ pillar.list | length }}', '2 3'],
])('%s', async (source, text) => expect(await textOf(source)).toBe(text));

test.each([
  ['\n{% if pillar.no %}{% endif %}', "'pillar.no' is undefined; line 2"],
  ['{% for a in no %}{% endfor %}', "'no' is undefined; line 1"],
  ['\r\n\r\n{{ "a" ~ no }}', "'no' is undefined; line 3"],
  ['\n{{ 1 | nosuch }}', 'filter not found: nosuch; line 2'],
  ['{% include "bad.njk" %}', "'nothing' is undefined; line 2 of bad.njk"],
  ['{% include "broken.njk" %}', /syntax error: .*; line 3 of broken.njk/],
  ['\n{% import "none" as a %}', "there is no template 'none'; line 2"],
  ['{% from "./macros.njk" import no %}', "cannot import 'no'; line 1"],
  ['{% for a in range(1001) %}{{ salt.count.up() }}{% endfor %}', 'more than 1000'],
  ['{% for a in range(50) %}{{ salt.count.up(range(9) | random) }}{% endfor %}', 'the filter random'],
])('%j fails', (source, message) => expect(textOf(source)).rejects.toThrow(message));

test.each([
  ['a: {{ pillar.yaml }}\nb: {{ grains.said }}', { a: { own: 1 }, b: 'x y' }],
  ['a: [{{ pillar.list | join(", ") }}]', { a: ['a b', 1] }],
  ['{% import "./macros.njk" as m %}a:\n  {{ m.pair(grains.said) | indent(2) }}', { a: { k: 'x y', l: 2 } }],
  [
    '{% extends "base.njk" %}{% block body %}{{ super() }}b: {{ grains.said }}{% endblock %}',
    { top: 1, a: 1, b: 'x y' },
  ],
  ['{% set s %}a: {{ [grains.said] | yaml }}{% endset %}{{ s }}', { a: ['x y'] }],
])('%j is read', async (source, data) => expect(toPlain((await dataOf(source, 'x y')).value)).toEqual(data));

test.each([
  'a: {{ grains.said }}',
  'a: {{ ("p" ~ grains.said) | lower | trim }}',
  '{% import "./macros.njk" as m %}{{ m.pair(grains.said) }}',
  '{% set s %}a: {{ grains.said }}{% endset %}{{ s | upper }}',
])("a minion's text adds no key through %j", (source) =>
  expect(dataOf(source, 'x\ninclude: [secrets]')).rejects.toThrow('would not be read as one value'),
);

test("any text of a minion's arrives whole through json and yaml", () =>
  fc.assert(
    fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'a :#\n"\'\\{}[],&*-é') }), async (said) => {
      const { value } = await dataOf('a: {{ grains.said | json }}\nb: {{ [grains.said] | yaml }}', said);
      expect(toPlain(value)).toEqual({ a: said, b: [said] });
    }),
    { seed: 1 },
  ));

test('a place in the data is the line of the template', async () => {
  const { placeOf } = await dataOf('{% for a in [1, 2] %}\nk{{ a }}: 1\n{% endfor %}\nlast: 1\n');
  expect([placeOf(['k2']).line, placeOf(['last']).line]).toEqual([3, 5]);
});

test.each([
  ['#!nunjucks|yaml\n', {}],
  ['', { renderer: 'nunjucks|yaml' }],
])('with %j and %j it renders states, pillar, top files, classes and files', async (head, settings) => {
  const { root, call } = await scratchMinion(
    {
      'etc/minion': 'ext_pillar: [{saltclass: {path: ROOT}}]',
      'nodes/minion1.yml': `${head}pillars: {node: {{ minion_id.toUpperCase() }}}`,
      'pillar/top.sls': `${head}base: {'*': [{{ 'A'.toLowerCase() }}]}`,
      'pillar/a.sls': `${head}word: {{ 'tea'.toUpperCase() }}\nkey: {{ salt.secret.seal('a"b') }}`,
      'salt/top.sls': `${head}base: {'*': [{{ pillar.word.toLowerCase() }}]}`,
      'salt/tea.sls': `${head}ROOT/out:
  file.managed: [source: salt://out.njk, template: nunjucks, defaults: {a: 1, b: 1}, context: {b: {{ sls.length }}}]
slot:
  test.nop: [name: "__slot__:salt:test.echo({{ pillar.word }})"]`,
      'salt/out.njk': '{{ a }} {{ b }} {{ pillar.node }} {{ pillar.key }} {{ pillar.key | json }} {{ opts.id }}\n',
    },
    settings,
  );
  expect(Object.values(await call('state.apply'))).toMatchObject([{ result: true }, { name: 'TEA' }]);
  expect(readFileSync(join(root, 'out'), 'utf8')).toBe('1 3 MINION1 a"b "a\\"b" minion1\n');
  expect(await call('cmd.run', 'echo {{ grains.id.length }}', keywords({ template: 'nunjucks' }))).toBe('7');
});

test.each([
  ['pillar.key | upper', 'the filter upper'],
  ['pillar.key | trim', 'the filter trim'],
  ["('db:' ~ pillar.key) | urlencode", 'the filter urlencode'],
  ['pillar.key.slice(0, 4)', 'a method or an index'],
  ['pillar.key.length', 'a method or an index'],
])('%s fails on a sealed value, and writes nothing', async (expression, work) => {
  const { root, state, call } = await scratchMinion({
    'pillar/top.sls': "base: {'*': [a]}",
    'pillar/a.sls': "key: {{ 'hunter2' | seal }}",
    'salt/out.njk': `\n{{ ${expression} }}`,
  });
  const { comment } = await state('file.managed', {
    name: `${root}/out`,
    source: 'salt://out.njk',
    template: 'nunjucks',
  });
  expect(comment).toContain(`${work} cannot work on a sealed value, as it can in Jinja; line 2`);
  expect(await call('file.file_exists', `${root}/out`)).toBe(false);
});

test.each([
  ['{% include "../outside" %}', {}, "there is no template '../outside'"],
  ['{% include "ROOT/outside" %}', {}, 'there is no template'],
  ['a: test.nop', { renderer_blacklist: ['nunjucks'] }, "disallowed by the setting 'renderer_blacklist'"],
])('%j is refused', async (source, settings, message) => {
  const { call } = await scratchMinion(
    { outside: 'a: test.nop', 'salt/a.sls': `#!nunjucks|yaml\n${source}` },
    settings,
  );
  expect(String(await call('state.apply', 'a'))).toContain(message);
});

test('a master renders pillar afresh each time, and leaves a top file to the minion', async () => {
  const run = (code) => `{{ range.constructor("return ${code}")() }}`;
  const fleet = await scratchFleet({
    files: {
      'pillar/top.sls': "base: {'*': [a]}",
      'pillar/a.sls': `#!nunjucks|yaml\nseen: ${run('globalThis.seen = (globalThis.seen ?? 0) + 1')}`,
      'salt/top.sls': `#!nunjucks|yaml\nbase: {'*': [p${run('process.ppid')}]}`,
    },
    minions: ['web1'],
  });
  for (const _time of [1, 2]) expect(await fleet.ask('web1', 'pillar.items')).toEqual({ web1: { seen: 1 } });
  expect(await fleet.ask('web1', 'state.show_top')).toEqual({ web1: { base: [`p${fleet.daemons.web1.child.pid}`] } });
});
