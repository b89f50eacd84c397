import { expect, test } from 'vitest';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import { renderJinja } from './render.ts';

const templates = {
  'line.j2': 'line\n',
  'lib.j2': "{% set port = 80 %}{% set _own = 1 %}{% macro who() %}{{ name | d('nobody') }}{% endmacro %}text",
  'base.j2': '<{% block a %}A{% endblock %}|{% block b %}B{% endblock %}>',
  'middle.j2': "{% extends 'base.j2' %}{% block a %}m{{ super() }}{% endblock %}",
  'rows.j2': '{% for n in [1, 2] %}{% block row scoped %}{{ n }}{% endblock %}{% endfor %}',
};

async function render(source: string, options: object = {}): Promise<string> {
  const environment = renderEnvironment({ templates, settings: { jinja_env: new Map(Object.entries(options)) } });
  return (await renderJinja({ source, saltenv: 'base' }, environment)).text;
}

// A filter keeps the turns of a busy loop from being passed over.
test.each([
  'n == 2500 or n % 1000 == 1 and n // 1000 < 2',
  "hosts[n].dc == 'x' and not hosts[n]['up']",
  "n - 7 in wanted or hosts[n].dc in 'abc'",
  `hosts[n].dc == "'); process.exit(); ('" or n == 2999`,
  "n > 2900 and n < 'text'",
  'n > 2900 and hosts[n].absent',
  'n > 2900 and nope',
  'n == loop.length - 100',
])('a busy loop that asks %s gives what it would turn by turn', async (test) => {
  const hosts =
    "{% set hosts = [] %}{% for n in range(3000) %}{% do hosts.append({'dc': 'x' if n % 900 == 0 else 'y', 'up': n % 2}) %}{% endfor %}{% set wanted = [1, 2800.0] %}";
  const results = (asked: string) =>
    Promise.all(
      [
        `{% for n in range(3000) %}{% set m = n %}{% if m == 2990 %}{% continue %}{% elif ${asked} %}{{ loop.index }} {% endif %}{% endfor %}`,
        `{% for n, _ in range(3000) | zip(hosts) if ${asked} %}{{ n }} {% endfor %}`,
      ].map((loop) => render(hosts + loop).catch((error) => error.message.split('\n')[0])),
    );
  expect(await results(`(${test})`)).toEqual(await results(`[${test}] | first`));
});

test.each([
  ["{% for x in 'abc' if x != 'b' %}{{ loop.index }}/{{ loop.length }}{{ loop.previtem | d }}{% endfor %}", '1/22/2a'],
  ["{% for a, (b, c) in [(1, 'xy')] %}{{ a }}{{ c }}{% else %}none{% endfor %}", '1y'],
  [
    '{% for n in range(9) %}{% if n == 1 %}{% continue %}{% elif n == 3 %}{% break %}{% endif %}{{ n }}{% endfor %}',
    '02',
  ],
  ['{% for n in [1] %}{% continue %}{% else %}no turn reached its end{% endfor %}', 'no turn reached its end'],
  [
    "{% for n in [[1, [2]], 3] recursive %}{{ loop(n) if n is iterable else n ~ '@' ~ loop.depth }} {% endfor %}",
    '1@2 2@3   3@1 ',
  ],
  [
    '{% set l = [1] %}{% for n in l %}{% if n < 3 %}{% do l.append(n + 1) %}{% endif %}{% endfor %}{{ l }}',
    '[1, 2, 3]',
  ],
  ['{% for n in [1, 2] %}{{ t | d(0) }}{% if n == 1 %}{% set t = 5 %}{% endif %}{{ t | d(0) }}{% endfor %}', '0500'],
  [
    '{% set l = [] %}{% for n in [1, 2] %}{% for _ in [0] %}{% macro m() %}{{ n }}{{ t }}{% endmacro %}{% do l.append(m) %}{% endfor %}{% set t = n * 3 %}{% endfor %}{% for m in l %}{{ m() }}{% endfor %}',
    '1326',
  ],
  ['{% set t = 0 %}{% for n in [1, 2] %}{% set t = t + n %}{{ t }}{% endfor %}{{ t }}', '120'],
  ['{% set ns = namespace(t=0) %}{% for n in [1, 2] %}{% set ns.t = ns.t + n %}{% endfor %}{{ ns.t }}', '3'],
  ['{% set a = 1 %}{% with a = 2, b = a %}{{ a }}{{ b }}{% endwith %}{{ a }}', '211'],
  ["{% set t | trim | upper %} a {% endset %}{% filter replace('A', '-') %}{{ t }}b{% endfilter %}", '-b'],
  [
    "{% macro m(a, b=a * 2) %}{{ b }}{{ varargs }}{{ kwargs }}{% endmacro %}{{ m(1) }}{{ m(*[1, 2, 3], **{'k': 4}) }}",
    "2(){}2(3,){'k': 4}",
  ],
  [
    "{% macro each(l) %}{% for n in l %}{{ caller(n) }}{% endfor %}{% endmacro %}{% call(n) each('ab') %}<{{ n }}>{% endcall %}",
    '<a><b>',
  ],
  [
    "{% set name = 'x' %}{% import 'lib.j2' as a %}{% import 'lib.j2' as b with context %}{{ a.who() }} {{ b.who() }} {{ a }}",
    'nobody x text',
  ],
  ["{% from 'lib.j2' import port as p %}{% import 'lib.j2' as lib %}{{ p }} {{ lib._own is defined }}", '80 False'],
  ["{% include ['absent', 'lib.j2'] %}{% include 'absent' ignore missing %}{{ port is defined }}", 'textFalse'],
  [
    "{% extends 'middle.j2' %}dropped{% block a %}c{{ super() }}{{ super.super() }}{{ self.b() }}{% endblock %}",
    '<cmAAB|B>',
  ],
  ["{% extends 'rows.j2' %}{% block row %}[{{ n }}]{% endblock %}", '[1][2]'],
  [
    "{% set lt = '<' %}{% autoescape true %}{{ lt }}{{ lt | safe ~ '>' }}{{ ['<', '&' | safe] | join }}{% endautoescape %}{{ '<' }}",
    '&lt;<&gt;&lt;&<',
  ],
  ['a {%- raw -%} {{ x }} {%- endraw %} {#- c -#} b {{- 1 -}} c', 'a{{ x }}b1c'],
  ['{% if false %}{{ 1 | absent }}{% endif %}{{ 1 | absent if false }}compiles', 'compiles'],
  [
    "{% set c = cycler(1, 2) %}{% set j = joiner() %}{% for _ in 'abc' %}{{ j() }}{{ c.next() }}{% endfor %}",
    '1, 2, 1',
  ],
])('%s', async (source, expected) => {
  expect(await render(source)).toBe(expected);
});

test.each<[string, string, object, string]>([
  ['the last newline is kept', '{{ 1 -}}\n', {}, '1\n'],
  ['an include loses its last newline', "{% include 'line.j2' %}|", {}, 'line|'],
  ['a byte order mark and CRLF make no difference', '\ufeff{{ "a\r\nb" }}\r\nc\r\n', {}, 'a\nb\nc\n'],
  ['blocks are trimmed', '  {% if 1 %}\na\n  {%+ endif +%}\nb', { trim_blocks: true, lstrip_blocks: true }, 'a\n  \nb'],
  [
    'delimiters change',
    '{{ a }}<% if 1 %>[[ 1 ]]<% endif %>',
    { block_start_string: '<%', block_end_string: '%>', variable_start_string: '[[', variable_end_string: ']]' },
    '{{ a }}1',
  ],
  [
    'lines are statements',
    ' % for n in [1,\n2]:\n{{ n }} ## no\n% endfor\n5 % 2',
    { line_statement_prefix: '%', line_comment_prefix: '##' },
    '1\n2\n5 % 2',
  ],
  ['newlines change', 'a\nb', { newline_sequence: '\r\n' }, 'a\r\nb'],
  ['an include keeps its last newline', "{% include 'line.j2' %}|", { keep_trailing_newline: true }, 'line\n|'],
  ['a header holds JSON', '#jinja2: {"trim_blocks": true}\n{% if 1 %}\na{% endif %}', {}, 'a'],
  [
    'a header follows a shebang',
    '#!/bin/sh\n#jinja2:trim_blocks:False\n{% if 1 %}\na{% endif %}',
    { trim_blocks: true },
    '#!/bin/sh\n\na',
  ],
])('%s', async (_rule, source, options, expected) => {
  expect(await render(source, options)).toBe(expected);
});

test('an unknown option is refused by name', async () => {
  await expect(render('', { trim_block: true })).rejects.toThrow(
    /jinja_env has the unknown option 'trim_block'\nDid you mean "trim_blocks"/,
  );
  await expect(render('#jinja2: finalize: x\n')).rejects.toThrow("unknown option 'finalize'; line 1");
  await expect(render('', { trim_blocks: 'x' })).rejects.toThrow('trim_blocks must be True or False');
});
