import fc from 'fast-check';
import { expect, test } from 'vitest';
import { awkwardText, jsonScalar, nestedValues } from '../../../../../test/support/arbitrary-values.ts';
import { repr } from '../../../values/src/print.ts';
import { parseYaml } from '../yaml/parse.ts';
import { parseJson } from './parse.ts';
import { type JsonOptions, toJson } from './write.ts';

test.each([
  ['[1, 1.0, 1e2, -0, 12345678901234567890, NaN, -Infinity]', '[1, 1.0, 100.0, 0, 12345678901234567890, nan, -inf]'],
  ['\ufeff{"b": 1,\r\n"2": null, "__proto__": {}, "b": true}', "{'b': True, '2': None, '__proto__': {}}"],
  ['"\\ud83d\\ude00\\n\\/"', "'😀\\n/'"],
])('reads %j', (text, expected) => {
  expect(repr(parseJson(text))).toBe(expected);
});

test.each([
  ['', 'Expecting value: line 1 column 1 (char 0)'],
  ['{"a": 1,\n}', 'Expecting property name enclosed in double quotes: line 2 column 1 (char 9)'],
  ['[1 2]', "Expecting ',' delimiter: line 1 column 4 (char 3)"],
  ['01', 'Extra data: line 1 column 2 (char 1)'],
  ['["a', 'Unterminated string starting at: line 1 column 2 (char 1)'],
  ['"a\nb"', 'Invalid control character at: line 1 column 3 (char 2)'],
  ['"\\q"', 'Invalid \\escape: line 1 column 2 (char 1)'],
  ['['.repeat(300), 'nested more than 256 deep'],
])('refuses %j', (text, expected) => {
  expect(() => parseJson(text)).toThrow(expected);
});

test.each<[string, JsonOptions, string]>([
  ['{b: [1.0, é], 1: ~, no: .nan}', {}, '{"b": [1.0, "\\u00e9"], "1": null, "false": NaN}'],
  ['{b: é, a: []}', { sortKeys: true, ensureAscii: false, separators: [',', ':'] }, '{"a":[],"b":"é"}'],
  ['{a: [1, {}]}', { indent: 2 }, '{\n  "a": [\n    1,\n    {}\n  ]\n}'],
  ['[!!binary aGk=, !!binary /w==]', {}, '["hi", "b\'\\\\xff\'"]'],
])('writes %s with %j', (yaml, options, expected) => {
  expect(toJson(parseYaml(yaml), options)).toBe(expected);
});

test('what is written reads back the same', () => {
  const options = fc.record({ indent: fc.constantFrom(undefined, 0, 4), ensureAscii: fc.boolean() });
  fc.assert(
    fc.property(nestedValues(jsonScalar, awkwardText), options, (value, chosen) => {
      expect(repr(parseJson(toJson(value, chosen)))).toBe(repr(value));
    }),
    { seed: 1, numRuns: 500 },
  );
});
