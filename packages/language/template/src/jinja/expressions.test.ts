import { expect, test } from 'vitest';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import { renderJinja } from './render.ts';

async function printsAs(expression: string, expected: string): Promise<void> {
  const { text } = await renderJinja({ source: `{{ ${expression} }}`, saltenv: 'base' }, renderEnvironment());
  expect(text).toBe(expected);
}

test.each([
  ['8 / 2, -7 // 2, -7 % 3, 7.5 // 2, 2 ** -1, 2 ** 3 ** 2, -2 ** 2', '(4.0, -4, 2, 3.0, 0.5, 64, 4)'],
  [
    '2 ** 53 + 1, (10 ** 20 + 7) % 10, 9007199254740993 / 3, 0 * -1 / 1',
    '(9007199254740993, 7, 3002399751580331.0, 0.0)',
  ],
  ["1 ~ 2 * 3, 'a' + 'b' | upper, -3 | abs, not 1 == 2", "('16', 'aB', 3, True)"],
  ['1 < 2 < 3, 1 < 3 < 2, [1, 2] == (1, 2), 1 == 1.0 == true', '(True, False, False, True)'],
  ["[] or 'x', 0 and 1, 'a' if [] else 'b' if 1 else 'c', 'x' ~ ('y' if false)", "('x', 0, 'b', 'x')"],
  ["'ab' * 2, [0] * 2, (1,) + (2,), 'b' not in 'abc', 4 in range(0, 9, 2)", "('abab', [0, 0], (1, 2), False, True)"],
  ["{1: 'a', 1.0: 'b', true: 'c'}, {(1, 2): 3}[1, 2]", "({1: 'c'}, 3)"],
  [
    "'a😀bc'[1], 'a😀bc'[::-1], [1, 2, 3][-2:], range(9)[1::3], [1][5] is defined",
    "('😀', 'cb😀a', [2, 3], range(1, 9, 3), False)",
  ],
  ['\'\\d\\x41\\u00e9\\101\' "b", 0x1f, 1_000, 1e3', "('\\\\dAéAb', 31, 1000, 1000.0)"],
  ["({'a': 1, 'b': 2}.keys() - ['b']).union(['a']), {'a': 1}.items()", "({'a'}, dict_items([('a', 1)]))"],
])('operators: %s', printsAs);

test.each([
  ["'%s|%5s|%-4d|%03d|%#x|%r|%%' % (none, 'a', 1, -7, 255, 'q')", "None|    a|1   |-07|0xff|'q'|%"],
  ["'%.0f %.0f %.2f %e %g %g' % (0.5, 1.5, 0.125, 12345.678, 100000, 1e6)", '0 2 0.12 1.234568e+04 100000 1e+06'],
  ["'%(a)s' % {'a': [1]}, '%s' % [1, 2], '%*d' % (3, 1)", "('[1]', '[1, 2]', '  1')"],
  [
    "'{1}{0}{k}{{}}'.format('a', 'b', k=1.0), '{0[a][1]}{0[b]!r}'.format({'a': [1, 2], 'b': 'x'})",
    "('ba1.0{}', \"2'x'\")",
  ],
  [
    "'{:*^7}|{:+08,.1f}|{:#_b}|{:.0%}|{:.3}|{:{}}'.format('c', 1234.56, 37, 0.256, 100.0, 1, 3)",
    '***c***|+1,234.6|0b10_0101|26%|1e+02|  1',
  ],
])('formatting: %s', printsAs);

test.each([
  [
    "' a b  c '.split(None, 1), 'a.b.c'.rsplit('.', 1), 'a\\r\\nb\\n'.splitlines(), 'a.b'.rpartition('.')",
    "(['a', 'b  c '], ['a.b', 'c'], ['a', 'b'], ('a', '.', 'b'))",
  ],
  [
    "'xxaxx'.strip('x'), 'aaa'.replace('a', '$&', 2), 'abc'.startswith(('x', 'b'), 1), '😀ab'.find('b')",
    "('a', '$&$&a', True, 2)",
  ],
  [
    "\"o'neil x\".title(), '-7'.zfill(4), 'ab'.center(5, '*'), 'a\\tb'.expandtabs(4), '42'.isdigit()",
    "(\"O'Neil X\", '-007', '**ab*', 'a   b', True)",
  ],
  ["'é'.encode(), 'é'.encode().decode(), 'abc'.translate(''.maketrans('a', 'x', 'c'))", "(b'\\xc3\\xa9', 'é', 'xb')"],
  [
    "{'a': none}.get('a', 1), {'items': 1}['items'], {'a': 1}.pop('b', none), dict.fromkeys('ab', 0)",
    "(None, 1, None, {'a': 0, 'b': 0})",
  ],
  [
    '[1, 2, 1].index(1, 1), (1, 1).count(1), 255 .bit_length(), 2.0.is_integer(), 0.75.as_integer_ratio()',
    '(2, 2, 8, True, (3, 4))',
  ],
])('methods: %s', printsAs);

test.each([
  [
    "['b', 'C', 'a'] | sort, {'b': 1, 'A': 2} | dictsort(by='value', reverse=true)",
    "(['a', 'b', 'C'], [('A', 2), ('b', 1)])",
  ],
  ["[{'k': 'b'}, {'k': 'A'}, {'k': 'a'}] | groupby('k') | map(attribute='grouper') | list", "['A', 'b']"],
  [
    "[{'a': 1}, {}] | map(attribute='a', default=0) | sum, [0, 1, 2, 3] | select | reject('even') | join('+')",
    "(1, '1+3')",
  ],
  [
    "range(5) | batch(2, 0) | list, range(5) | slice(2, 0) | list, [] | first | d('none')",
    "([[0, 1], [2, 3], [4, 0]], [[0, 1, 2], [3, 4, 0]], 'none')",
  ],
  [
    "2.5 | round, 2.675 | round(2), 1250 | round(-2), 2.1 | round(0, 'ceil'), 1500 | filesizeformat",
    "(2.0, 2.67, 1200, 3.0, '1.5 kB')",
  ],
  ["'0x1f' | int(0, 16), '4.9' | int, 'x' | int(-1), '1_0' | float, none | float", '(31, 4, -1, 10.0, 0.0)'],
  [
    "'a\\n\\nb' | indent(2, true), 'one two three four' | truncate(9, leeway=0), 'well-known words here' | wordwrap(7)",
    "('  a\\n\\n  b', 'one...', 'well-\\nknown\\nwords\\nhere')",
  ],
  [
    "'<b>' | e | e, '<p>a  &amp; b</p>' | striptags, {'q': 'a b/'} | urlencode, {'a': '\"', 'b': none} | xmlattr",
    "(Markup('&lt;b&gt;'), 'a & b', 'q=a+b%2F', ' a=\"&#34;\"')",
  ],
  [
    "'see (www.example.com), or a@example.org.' | urlize",
    'see (<a href="https://www.example.com" rel="noopener">www.example.com</a>), or <a href="mailto:a@example.org">a@example.org</a>.',
  ],
])('filters: %s', printsAs);

test.each([
  [
    'x is defined, {}.a is undefined, true is number, true is integer, {} is sequence, 9 is divisibleby 3',
    '(False, True, True, False, True, True)',
  ],
  [
    "'a' is in 'abc', 1 is not sameas true, 'upper' is filter, range is callable, 'a' | safe is escaped",
    '(True, True, True, True, True)',
  ],
])('tests: %s', printsAs);
