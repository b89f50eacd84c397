import { absorb, clone, type Mapping, MERGE_STRATEGIES, toValue, type Value } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Origins } from './origins.ts';

function merged(layers: readonly Mapping[], options: Parameters<typeof absorb>[2] = {}) {
  const origins = new Origins();
  const labelled = layers.map((layer, place) => {
    const own = clone(layer);
    origins.label(own, `f${place}`);
    return own;
  });
  const pillar = labelled.reduce((target, over) => {
    origins.merging(target, over, options);
    return absorb(target, over, options);
  });
  origins.finish(pillar);
  return [...origins.of(pillar)];
}

const textsIn = (value: Value): Value[] =>
  typeof value === 'string' ? [value] : [...(value as Value[] | Mapping).values()].flatMap(textsIn);

test('under every strategy, a value is from just the sources whose data it holds', () => {
  const keyed = <T>(item: fc.Arbitrary<T>) => fc.dictionary(fc.constantFrom('a', 'b'), item, { minKeys: 1 });
  const leaf = fc.constantFrom<unknown>('SOURCE', ['SOURCE']);
  const layer = keyed(fc.oneof(leaf, keyed(fc.oneof(leaf, keyed(leaf)))));
  const options = fc.record({ strategy: fc.constantFrom(...MERGE_STRATEGIES), mergeLists: fc.boolean() });
  fc.assert(
    fc.property(fc.array(layer, { minLength: 2, maxLength: 4 }), options, (shapes, merging) => {
      const layers = shapes.map((shape, place) => JSON.parse(JSON.stringify(shape).replaceAll('SOURCE', `f${place}`)));
      for (const [, value, { from, overrides }] of merged(layers.map(toValue) as Mapping[], merging)) {
        expect(from).toEqual([...new Set(textsIn(value))]);
        expect(overrides.filter((source) => from.includes(source))).toEqual([]);
      }
    }),
    { seed: 20, numRuns: 200 },
  );
});

test.each([
  ['a value replaces others', [{ a: 1 }, { a: 2 }, { a: 3 }], {}, ['f0', 'f1']],
  ['a value replaces a mapping', [{ a: { b: 1 } }, { a: { c: 1 } }, { a: 3 }], {}, ['f0', 'f1']],
  ['a mapping replaces a value', [{ a: 1 }, { a: { b: 1 } }], {}, ['f0']],
  ['a mapping is replaced whole', [{ a: { b: 1 } }, { a: { b: 2 } }], { strategy: 'overwrite' }, ['f0']],
  ['the loser lacked the key', [{ a: { b: 1 } }, { a: { c: 2 } }], { strategy: 'overwrite' }, []],
] as const)('what is overridden when %s', (_name, layers, options, overrides) => {
  expect(merged(layers.map(toValue) as Mapping[], options).map(([, , origin]) => origin.overrides)).toEqual([
    overrides,
  ]);
});
