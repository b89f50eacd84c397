import { lookup, mapping, UserError, type Value } from '@saltern/values';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import type { Functions, RenderedText, RenderRequest } from '../environment.ts';
import { RenderError } from '../render-error.ts';
import { renderJinja } from './render.ts';

const templates = {
  'app/near.j2': '{% set where = tpldir ~ " " ~ tplfile %}',
  'lib/far.j2': "{% set where = tpldir %}{% from './inner.j2' import depth %}{% set inner = depth %}",
  'lib/inner.j2': '{% set depth = 2 %}{% set who = pillar %}',
  'lib/macros.j2': '{% macro two() -%}\nfirst\nsecond\n{%- endmacro %}\n{% macro bad() %}\n{{ nope }}{% endmacro %}',
  'data.yaml': 'list: [{{ 1 + 1 }}]',
  'broken.yaml': '{# note #}\n{% set x = 1 -%}\na: 1\nb: c: d',
  'self.j2': "{% include 'self.j2' %}",
  'syntax.j2': '\n{{ 1 + }}',
};

const implementations: Record<string, (args: readonly Value[]) => Value | Promise<Value>> = {
  'test.echo': ([value = null]) => value,
  'test.fail': () => Promise.reject(new UserError('it broke')),
  'test.push': ([list]) => (list as Value[]).push('pushed'),
  // As a real function, it begins only once it has been looked up, and so on a fresh stack.
  'test.render': async ([source]) => (await render((await source) as string, { variables: mapping({ source }) })).text,
  'pillar.get': ([path, fallback = null]) => lookup(mapping({ a: 1 }), path as string) ?? fallback,
  'grains.filter_by': ([table]) => lookup(table as Value, 'Debian') ?? null,
};

const functions: Functions = {
  has: async (name) => Object.hasOwn(implementations, name),
  call: async (name, args) => implementations[name]?.(args) ?? null,
  suggest: async () => 'Did you mean "test.echo"?',
};

function render(source: string, request: Partial<RenderRequest> = {}): Promise<RenderedText> {
  return renderJinja(
    { source, saltenv: 'base', path: 'app/init.sls', sls: 'app', ...request },
    { ...renderEnvironment({ templates }), functions },
  );
}

async function failure(source: string): Promise<RenderError> {
  const error = await render(source).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(RenderError);
  return error;
}

test.each([
  ['{{ sls }} {{ slspath }} {{ tpldir }} {{ tplfile }} {{ saltenv }}', 'app app app app/init.sls base'],
  ["{% from 'lib/far.j2' import where, inner %}{{ where }} {{ inner }}", 'lib 2'],
  ["{% from 'lib/far.j2' import where with context %}{{ where }}", 'app'],
  ["{% from './near.j2' import where %}{{ where }}", 'app ./near.j2'],
  [
    "{% import_yaml 'data.yaml' as a %}{% do a.list.append(3) %}{% import_yaml 'data.yaml' as b %}{{ a }}{{ b }}",
    "{'list': [2, 3]}{'list': [2]}",
  ],
  [
    '{% load_json as j %}{"n": {{ 2.0 }}}{% endload %}{% profile as "p" %}{% set k = j.n %}{% endprofile %}{{ k }}',
    '2.0',
  ],
  ["{{ salt['test.echo'](1) }}{{ salt.test.echo(2) }}{{ __salt__.get('test.echo')(3) }}", '123'],
  ["{{ 'test.echo' in salt, 'a.b' not in salt, salt['a.b'] is defined }}", '(True, True, False)'],
  ['{% set l = [] %}{% do salt.test.push(l) %}{{ l }}', "['pushed']"],
  ["{{ salt.test.echo([range(2), 'a' | safe, [1] | select]) }}", "[[0, 1], 'a', [1]]"],
  ["{{ salt.pillar.get('a', nope) }} {{ salt.pillar.get('b', nope) is defined }}", '1 False'],
  ["{{ salt.grains.filter_by({'Debian': [1, nope], 'Arch': grains.nope}) }}", '[1, Undefined]'],
  ["{{ ifelse(0, 'a', 1, 'b', 'c') }}{{ ifelse(0, 'a', 'c') }}{{ 'a b' | method_call('split') }}", "bc['a', 'b']"],
  [
    '{% macro m(n) %}{{ salt.test.echo(n) }}{% endmacro %}{% for n in range(4) if salt.test.echo(n) %}{{ m(n) }}{% if salt.test.echo(n) == 2 %}{% break %}{% endif %},{% endfor %}',
    '1,2',
  ],
])("Salt's additions: %s", async (source, expected) => {
  expect((await render(source)).text).toBe(expected);
});

test('a lenient render prints an undefined name as nothing, but cannot look into it', async () => {
  expect((await render('[{{ a }}{% for x in a %}x{% endfor %}{{ 1 if a else 0 }}]', { lenient: true })).text).toBe(
    '[0]',
  );
  await expect(render('{{ a.b }}', { lenient: true })).rejects.toThrow("'a' is undefined");
});

test('mentions covers the files that were pulled in', async () => {
  const { mentions } = await render("{% import 'lib/inner.j2' as x %}{{ grains }} opts");
  expect(['grains', 'pillar', 'opts'].map(mentions)).toEqual([true, true, false]);
});

test('each line of the output leads back to the line that wrote it', async () => {
  const { text, placeOfLine } = await render(
    "{% from 'lib/macros.j2' import two -%}\n{% for n in [1, 2] -%}\nrow\n{% endfor %}  {{ two() | indent(2) }}\n{% include 'data.yaml' %}\n{{ 'a\\nb' }}",
  );
  const places = text
    .split('\n')
    .map((line, index) => `${line.trim()} ${placeOfLine(index + 1)?.file}:${placeOfLine(index + 1)?.line}`);
  expect(places).toEqual([
    'row app/init.sls:3',
    'row app/init.sls:3',
    'first lib/macros.j2:2',
    'second lib/macros.j2:3',
    'list: [2] data.yaml:1',
    'a app/init.sls:6',
    'b app/init.sls:6',
  ]);
});

describe('errors', () => {
  test("have Salt's words, an excerpt and a suggestion", async () => {
    const error = await failure('{% set port = 1 %}\n{{ prot }}\nend\n');
    expect(error.message).toBe(
      'Jinja variable \'prot\' is undefined; line 2\n\n---\n{% set port = 1 %}\n{{ prot }}    <======================\nend\n---\nDid you mean "port"?',
    );
    expect(error.place).toEqual({ file: 'app/init.sls', line: 2, source: '{{ prot }}' });
  });

  test.each([
    ["{% from 'lib/macros.j2' import bad %}\n{{ bad() }}", 'lib/macros.j2', 6, 'Reached from app/init.sls, line 2'],
    [
      "{% include 'syntax.j2' %}",
      'syntax.j2',
      2,
      "Jinja syntax error: unexpected 'end of print statement'\nsyntax.j2(2):",
    ],
    ["{% import_yaml 'broken.yaml' as x %}", 'broken.yaml', 4, 'mapping values are not allowed'],
    ["{% from 'lib/macros.j2' import two %}\n{{ two() ~ 1 // 0 }}", 'app/init.sls', 2, 'Jinja error: integer division'],
    ['{% if 0 %}\n{% elif nope %}{% endif %}', 'app/init.sls', 2, "'nope' is undefined"],
    ['{% fi %}\n{{ ) }}', 'app/init.sls', 1, 'Did you mean "if"?'],
    ['\n{{ 1 | uper }}', 'app/init.sls', 2, 'Did you mean "upper"?'],
    ['{{ 1 is defind }}', 'app/init.sls', 1, "No test named 'defind'."],
    ['{{ salt.test.ecko() }}', 'app/init.sls', 1, 'Did you mean "test.echo"?'],
    ['{{ salt.test.fail() }}', 'app/init.sls', 1, 'Problem running salt function in Jinja template: it broke; line 1'],
    ['{{ salt.test.echo([nope]) }}', 'app/init.sls', 1, "'nope' is undefined"],
    ["{{ raise('stop') }}", 'app/init.sls', 1, 'Jinja error: stop; line 1'],
  ])('%j', async (source, file, line, words) => {
    const error = await failure(source);
    expect(error.place).toMatchObject({ file, line });
    expect(error.message).toContain(words);
  });
});

describe('safety', () => {
  test.each(['constructor', '__proto__', 'toString', 'prototype', 'hasOwnProperty', '__class__', 'type', 'value'])(
    '%s leads nowhere, and is ordinary data',
    async (name) => {
      const owners = "[{}, [], (), 'a', 1, 1.0, none, range, range(1), namespace(), m, self, {}.keys(), 'a' | safe]";
      const probes = `{% macro m() %}{% endmacro %}{% for o in ${owners} if o.${name} is defined or o['${name}'] is defined %}{{ o }}{% endfor %}`;
      const data = `{{ ${name} is defined, '${name}' is filter, '${name}' is test }} {{ dict(${name}=1).${name} }}`;
      expect((await render(probes + data)).text).toBe('(False, False, False) 1');
    },
  );

  test.each([
    ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'limit of 200 levels'],
    ["{% include 'self.j2' %}", 'limit of 200 levels'],
    ["{{ salt.test.render('{{ salt.test.render(source) }}') }}", 'maximum recursion depth'],
    ['{{ range(10 ** 10) }}', 'more items than the limit'],
    ["{{ 'x' * 10 ** 10 }}", 'longer than the limit'],
    ["{{ '{:9999999999}'.format(1) }}", 'longer than the limit'],
    ["{% for n in range(99) %}{{ 'x' * 10 ** 6 }}{% endfor %}", 'longer than the limit'],
    ['{{ 2 ** (10 ** 9) }}', 'larger than the limit'],
    ['{% set l = [] %}{% do l.append({1: l}) %}', 'cannot contain itself'],
    [
      '{% set n = namespace(l=[]) %}{% for _ in range(60) %}{% set n.l = [n.l, n.l] %}{% endfor %}{{ n.l | json }}',
      'more items than the limit',
    ],
    ['{% set l = range(500) | list %}{% set d = {} %}{% do d.update(l=l) %}{% do l.append(d) %}', 'contain itself'],
    [
      "{% set d = {'l': range(500) | list} %}{% do [].append(d) %}{% set l = [] %}{% do d | set_dict_key_value('m', l) %}{% do l.append(d) %}",
      'cannot contain itself',
    ],
    ['{% set n = namespace() %}{% set n.n = n %}{{ n }}', 'nested deeper than the limit'],
  ])('%s is refused', { timeout: 60_000 }, async (source, words) => {
    const error = await failure(source);
    expect(error.message).toContain(words);
    expect(error.place?.file).toMatch(/init\.sls|self\.j2/);
  });

  test.each([
    '{% set l = range(10 ** 6) | list %}{% for a in l %}{% for b in l %}{% endfor %}{% endfor %}',
    '{% macro m(n) %}{% if n %}{% do m(n - 1) %}{% do m(n - 1) %}{% endif %}{% endmacro %}{{ m(99) }}',
    '{% for a in range(10 ** 6) %}{% for b in range(10 ** 3) %}{% do salt.test.echo(1) %}{% endfor %}{% endfor %}',
  ])('%s runs out of time', async (source) => {
    let seconds = 0;
    onTestFinished(() => void vi.restoreAllMocks());
    vi.spyOn(process, 'uptime').mockImplementation(() => (seconds += 0.05));
    vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user: seconds * 1e6, system: 0 }));
    expect((await failure(source)).message).toContain('computed for longer than the limit of 10 seconds');
  });

  test('a source that is too deep or too long is refused', async () => {
    expect((await failure(`{{ ${'['.repeat(5000)} }}`)).message).toContain(
      'nested deeper than the limit of 100 levels',
    );
    expect((await failure('{% if 1 %}'.repeat(5000))).message).toContain('nested deeper than the limit of 100 levels');
    expect((await failure('x'.repeat(2 ** 24 + 1))).message).toContain('the template is longer than the limit');
  });
});

test.each([
  ['{% for n in range(2) %}{{ n * 2 }}{% endfor %}{{ absent }}', true],
  ['{{ given }}', false],
  ['{% if false %}{{ grains.id }}{% endif %}', false],
  ["{{ salt['test.echo']('a') }}", false],
  ['{{ [1, 2] | random if true else 0 }}', false],
  ['{% filter upper %}a{% endfilter %}', false],
  ["{% include 'absent.j2' ignore missing %}", false],
  ['{{ lipsum(1) }}', false],
])('whether %s is the same for every minion is %s', async (source, expected) => {
  expect((await render(source, { lenient: true, variables: mapping({ given: 1 }) })).isConstant()).toBe(expected);
});
