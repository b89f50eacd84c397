import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { repr } from '../../../values/src/print.ts';
import { YamlError } from './error.ts';
import { locateInYaml, parseYaml } from './parse.ts';

function faultOf(text: string): string {
  try {
    return `no fault: ${repr(parseYaml(text))}`;
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return `${error.place.line}:${error.place.column} ${error.message}`;
  }
}

test.each([
  ['[yes, On, FALSE, y, tRue, ~, None]', "[True, True, False, 'y', 'tRue', None, 'None']"],
  ['[0644, 00, -010, 08, 0o7, 0x1F, 0b11, 1_000, -0]', "[644, 0, -8, '08', '0o7', 31, 3, 1000, 0]"],
  [
    '[12345678901234567890, 1.0, 5., 1e3, 1.5e+3, -.5, -.inf]',
    "[12345678901234567890, 1.0, 5.0, '1e3', 1500.0, '-.5', -inf]",
  ],
  ['- 22:22\n- 1:30.5\n- 80:8080\n- 2024-01-15', "[1342, 90.5, '80:8080', '2024-01-15']"],
  ['[!!str 1, !!int "4", !!float 1, !!binary aGk=, ! "7", !!null ""]', "['1', 4, 1.0, b'hi', 7, None]"],
  ['[!!set {a, b}, !!omap [b: 1, a: 2], !!pairs [a: 1]]', "[['a', 'b'], {'b': 1, 'a': 2}, [('a', 1)]]"],
  ['a: !!str\n  12\nb: !!map\n  1: 2', "{'a': '12', 'b': {1: 2}}"],
  ['{z: 1, 80: a, on: b, ~: c, __proto__: d}', "{'z': 1, 80: 'a', True: 'b', None: 'c', '__proto__': 'd'}"],
  ['a: one\n  two\n\n  three # note\nb: x#y', "{'a': 'one two\\nthree', 'b': 'x#y'}"],
  ['a: "one \ntwo \\\n  three\\t\\u00e9"', "{'a': 'one two three\\té'}"],
  ['"\\ud83d\\ude00"', "'😀'"],
  ["'it''s\n\n  so'", '"it\'s\\nso"'],
  ['a: |\n  x\n   y\n\nb: |+\n  x\n\nc: |-\n  x\nd: |\n', "{'a': 'x\\n y\\n', 'b': 'x\\n\\n', 'c': 'x', 'd': ''}"],
  ['- >\n  a\n  b\n\n  c\n   d\n  e\n- |1\n  x', "['a b\\nc\\n d\\ne\\n', ' x']"],
  ['a:\n- b\n- - c\n-\n- d: 1\n  e:\nf: 2', "{'a': ['b', ['c'], None, {'d': 1, 'e': None}], 'f': 2}"],
  [
    'a:\n  b: {\n"c": [1,\n2]}\n  d: [-, e: f, {g}]',
    "{'a': {'b': {'c': [1, 2]}, 'd': ['-', {'e': 'f'}, {'g': None}]}}",
  ],
  ['? a\n: - 1\n? b', "{'a': [1], 'b': None}"],
  ['&k a: &v\n  b: 1\nc: *v\nd: {*k : 2}', "{'a': {'b': 1}, 'c': {'b': 1}, 'd': {'a': 2}}"],
  ['- &a {x: 1, y: 1}\n- {y: 2, <<: *a}', "[{'x': 1, 'y': 1}, {'x': 1, 'y': 2}]"],
  ['<<: [{a: 1}, {a: 2, b: 2}]\n"<<": 3', "{'a': 1, 'b': 2, '<<': 3}"],
  ['%YAML 1.1\n---\na: 1\n...\n# end', "{'a': 1}"],
  ['# nothing\n---\n', 'None'],
  ['\ufeffa: |\r\n  x\r\n\t\r\nb: c\t# note\r\n\t# note\r\n', "{'a': 'x\\n', 'b': 'c'}"],
])('reads %j', (text, expected) => {
  expect(repr(parseYaml(text))).toBe(expected);
});

test.each([
  ['a:\n\tb', '2:1 found character that cannot start any token'],
  ['a: b\n\tc: d', '2:1 found a tab character that violates indentation'],
  ['a: %b', '1:4 found character that cannot start any token'],
  ['a: echo b: c', '1:10 mapping values are not allowed in this context'],
  ['a: b\n  c: d', '2:4 mapping values are not allowed in this context'],
  ['a: - b', '1:4 block sequence entries are not allowed in this context'],
  ['a: 1\nb\nc: 2', "2:1 could not find expected ':'"],
  ['a:\n    - b\n   - c', '3:4 did not find expected key'],
  ['a: "b" c', '1:8 did not find expected key'],
  ['- a\nb: c', "2:1 did not find expected '-' indicator"],
  ['a: [b\nc: d', "2:2 did not find expected ',' or ']'"],
  ['a: "\\d"', '1:5 found unknown escape character'],
  ['a: "\\ud83d"', '1:5 found invalid Unicode character escape code'],
  ["a: 'b\nc: d", '1:4 found unexpected end of stream'],
  ['a: */5', '1:4 did not find expected alphabetic or numeric character'],
  ['a: *b', "1:4 found undefined alias 'b'"],
  ['a: &b [*b]', "1:8 found the alias 'b' inside its own anchor"],
  ['a: &b 1\nc: &b 2', "2:4 found duplicate anchor 'b'"],
  ['a: {{ b }}', '1:5 Invalid YAML, possible double curly-brace'],
  ['a:\n  1.0: x\n  1.00: y', "3:3 found conflicting ID '1.0'"],
  [
    'a: !!python/name:os.system x',
    "1:4 could not determine a constructor for the tag 'tag:yaml.org,2002:python/name:os.system'",
  ],
  ['a: !!int x', "1:4 found a value that does not fit the tag 'tag:yaml.org,2002:int'"],
  ['<<: 1', '1:1 expected a mapping or list of mappings for merging, but found scalar'],
  ['a: 1\n---\nb: 2', '2:1 but found another document'],
  ['a: \x1b', '1:4 unacceptable character #x001b: control characters are not allowed'],
])('refuses %j', (text, expected) => {
  expect(faultOf(text)).toBe(expected);
});

test('a repeated key may take its last value', () => {
  expect(repr(parseYaml('a: 1\nb: 2\na: 3', { duplicateKeys: 'last' }))).toBe("{'a': 3, 'b': 2}");
});

test('an error carries the file and the line as written', () => {
  const place = { file: 'top.sls', line: 2, column: 4, source: 'b: @c' };
  expect(() => parseYaml('a: 1\r\nb: @c\r\n', { file: 'top.sls' })).toThrow(expect.objectContaining({ place }));
});

describe('limits', () => {
  const chain = (length: number, item: (previous: string) => string): string =>
    `- &a0 x\n${Array.from({ length }, (_, index) => `- &a${index + 1} ${item(`*a${index}`)}`).join('\n')}`;

  test.each([
    ['an alias bomb', chain(30, (alias) => `[${alias}, ${alias}, ${alias}]`), 'Aliases add more than'],
    ['depth through aliases', chain(300, (alias) => `[${alias}]`), 'nested more than 256 deep'],
    ['brackets', '['.repeat(100_000), 'nested more than 256 deep'],
    ['dashes', '- '.repeat(100_000), 'nested more than 256 deep'],
  ])('%s', (_name, text, expected) => {
    expect(faultOf(text)).toContain(expected);
  });

  test('one anchor may be used thousands of times', () => {
    expect(parseYaml(`- &a {user: www, port: 80}\n${'- <<: *a\n'.repeat(5000)}`)).toHaveLength(5001);
  });
});

test.each([
  [['b', 'c', 1, 'e'], { line: 5, column: 8 }],
  [['b', 'c', 0], { line: 4, column: 5 }],
  [['b', 'absent', 3], { line: 2, column: 1 }],
  [['absent'], undefined],
])('locates %j', (path, expected) => {
  expect(locateInYaml('a: 1\nb:\n  c:\n    - d\n    - {e: 1}', path)).toEqual(expected);
});

test('any text gives a value or a YamlError with a place', () => {
  const pieces = [
    ...'a \n\t:-?[]{},"\'\\#|>&*!%',
    'k: ',
    '\n  ',
    '- ',
    '&x ',
    '*x',
    '<<: ',
    '!!int ',
    '---\n',
    '...\n',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 16 }), (parts) => {
      expect(faultOf(parts.join(''))).toMatch(/^(no fault:|[1-9]\d*:[1-9]\d*) /);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  ['- match:\xa0grain\n- web', '1:9'],
  ['a: 1\nb:\xa02', '2:3'],
  ['a:\n\xa0\xa0b: 1', '2:1'],
  ['a:\n  -\xa0b', '2:4'],
])('a no-break space that passes for a space is refused: %j', (text, place) => {
  expect(faultOf(text)).toBe(`${place} found a no-break space (U+00A0) where a space is expected`);
});

test('a no-break space within a value is text', () => {
  const text = 'a: Note:\xa0x\nb:\n  - 10\xa0kg\n  - "c:\xa0d"';
  expect([...parseYaml(text).values()]).toEqual(['Note:\xa0x', ['10\xa0kg', 'c:\xa0d']]);
});
