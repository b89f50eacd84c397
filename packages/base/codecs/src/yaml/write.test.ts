import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anyScalar, nestedValues, scalarKey } from '../../../../../test/support/arbitrary-values.ts';
import type { Loose } from '../../../values/src/plain.ts';
import { repr } from '../../../values/src/print.ts';
import { float, type Value } from '../../../values/src/value.ts';
import { parseYaml } from './parse.ts';
import { toYaml, type YamlOptions } from './write.ts';

const nested = { b: [1, { d: [2], c: {} }], a: null };

test.each<[Loose, YamlOptions, string]>([
  [nested, {}, 'a: null\nb:\n- 1\n- c: {}\n  d:\n  - 2\n'],
  [nested, { flow: true, sortKeys: false }, '{b: [1, {d: [2], c: {}}], a: null}\n'],
  [nested, { flow: 'leaves', indent: 4 }, 'a: null\nb:\n- 1\n-   c: {}\n    d: [2]\n'],
  [{ a: [1] }, { indentLists: true, explicitStart: true, explicitEnd: true }, '---\na:\n  - 1\n...\n'],
  [
    ['yes', 'y', '0644', '', '2024-01-02', 'a: b', 'a,b', "it's"],
    { flow: true },
    "['yes', y, '0644', '', '2024-01-02', 'a: b', 'a,b', it's]\n",
  ],
  [[float(1), 1e20, 1.5e-7, Number.NaN, -Infinity], { flow: true }, '[1.0, 1.0e+20, 1.5e-07, .nan, -.inf]\n'],
  [{ a: 'two\nlines\n' }, {}, "a: 'two\n\n  lines\n\n  '\n"],
  [{ a: 'two\nlines\n' }, { style: '|' }, '"a": |\n  two\n  lines\n'],
  ['é\t', {}, '"\\xE9\\t"\n'],
  ['é', { allowUnicode: true }, 'é\n'],
  [{ a: 'one two three four' }, { width: 10 }, 'a: one two three\n  four\n'],
  [[100, 101, 102, 103], { flow: true, width: 10 }, '[100, 101, 102,\n  103]\n'],
  [{ a: Buffer.from('hi') }, {}, 'a: !!binary |\n  aGk=\n'],
  [{ 'a\nb': 1 }, {}, "? 'a\n\n  b'\n: 1\n"],
  [parseYaml('{b: 1, 2: 2}'), { flow: true }, '{b: 1, 2: 2}\n'],
])('writes %j with %j', (value, options, expected) => {
  expect(toYaml(value, options)).toBe(expected);
});

test('a list that holds itself is refused', () => {
  const list: Value[] = [];
  list.push(list);
  expect(() => toYaml(list)).toThrow('nested more than 256 deep');
});

test('what is written reads back the same', () => {
  const options = fc.record({
    flow: fc.constantFrom(true, false, 'leaves' as const),
    indent: fc.integer({ min: 2, max: 5 }),
    width: fc.constantFrom(20, 80, -1),
    allowUnicode: fc.boolean(),
    indentLists: fc.boolean(),
    style: fc.constantFrom(undefined, undefined, '"' as const, "'" as const, '|' as const),
  });
  fc.assert(
    fc.property(nestedValues(anyScalar, scalarKey), options, (value, chosen) => {
      expect(repr(parseYaml(toYaml(value, { ...chosen, sortKeys: false })))).toBe(repr(value));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
