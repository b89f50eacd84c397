import { parseYaml } from '@saltern/codecs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { clone, equals, lookup, type Mapping, type MergeOptions, merge, mergeInto, repr } from './index.ts';

const yaml = (text: string): Mapping => parseYaml(text) as Mapping;

test.each<[MergeOptions, string]>([
  [{}, "{'d': {'x': 1, 'l': [2, 3], 'y': 2}, 'a': 1, 'n': None, 'b': 2}"],
  [{ mergeLists: true }, "{'d': {'x': 1, 'l': [1, 2, 3], 'y': 2}, 'a': 1, 'n': None, 'b': 2}"],
  [{ strategy: 'none', mergeLists: true }, "{'d': {'x': 1, 'l': [2, 3], 'y': 2}, 'a': 1, 'n': None, 'b': 2}"],
  [{ strategy: 'overwrite' }, "{'d': {'y': 2, 'l': [2, 3]}, 'a': 1, 'n': None, 'b': 2}"],
  [{ strategy: 'aggregate' }, "{'d': {'y': 2, 'l': [2, 3]}, 'a': 1, 'n': None, 'b': 2}"],
  [{ strategy: 'list' }, "{'d': [{'x': 1, 'l': [1, 2]}, {'y': 2, 'l': [2, 3]}], 'a': 1, 'n': [{}, None]}"],
])('merge with %j', (options, expected) => {
  const merged = merge(yaml('{d: {x: 1, l: [1, 2]}, a: 1, n: {}}'), yaml('{d: {y: 2, l: [2, 3]}, b: 2, n: }'), options);
  expect(repr(merged)).toBe(expected);
});

test.each([
  ['db:hosts:1', "'b'"],
  ['db:hosts:-1', "'b'"],
  ['db:hosts:2', undefined],
  ['db:users:app:uid', '7'],
  ['db:users:1:name', "'x'"],
  ['db:replica', 'None'],
  ['db:replica:deeper', undefined],
  ['ports:443', "'https'"],
  ['flags:True', "'up'"],
  ['db:hosts:length', undefined],
  ['constructor', undefined],
])('lookup of %s', (path, expected) => {
  const data = yaml(
    '{db: {hosts: [a, b], users: [{app: {uid: 7}}, {name: x}], replica: }, ports: {443: https}, flags: {yes: up}}',
  );
  const found = lookup(data, path);
  expect(found === undefined ? undefined : repr(found)).toBe(expected);
});

describe('any mappings', () => {
  const { mappings } = fc.letrec((tie) => ({
    mappings: fc
      .array(fc.tuple(fc.constantFrom('a', 'b', 'c', 1), tie('values')), { maxLength: 4 })
      .map((pairs) => new Map(pairs)),
    values: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, 'x'),
      fc.array(fc.nat(3), { maxLength: 3 }),
      tie('mappings'),
    ),
  })) as { mappings: fc.Arbitrary<Mapping> };
  const holds = (rule: (base: Mapping, over: Mapping, options: MergeOptions) => void): void =>
    fc.assert(fc.property(mappings, mappings, fc.record({ mergeLists: fc.boolean() }), rule), {
      seed: 1,
      numRuns: 300,
    });

  test('are left as they were, also when the result is changed', () =>
    holds((base, over, options) => {
      const before = repr([base, over]);
      mergeInto(merge(base, over, options), yaml('{a: {z: 1, a: {z: 1}}, b: {z: 1}}'));
      expect(repr([base, over])).toBe(before);
    }));

  test('give the same when the later is merged twice', () =>
    holds((base, over, options) => {
      const once = merge(base, over, options);
      expect(repr(merge(once, over, options))).toBe(repr(once));
    }));

  test('give all keys, the earlier first, and the later value of each that is no mapping', () =>
    holds((base, over) => {
      const merged = merge(base, over);
      expect([...merged.keys()]).toEqual([...new Set([...base.keys(), ...over.keys()])]);
      for (const [key, value] of over)
        expect(value instanceof Map || equals(merged.get(key) ?? null, value)).toBe(true);
    }));

  test('give the same in place', () =>
    holds((base, over, options) => {
      expect(repr(mergeInto(clone(base), over, options))).toBe(repr(merge(base, over, options)));
    }));
});
