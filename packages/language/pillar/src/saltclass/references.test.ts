import { parseYaml } from '@saltern/codecs';
import { type Mapping, toPlain } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expandReferences } from './references.ts';

function expand(data: object): { value: unknown; missing: string[] } {
  const missing: string[] = [];
  const value = expandReferences(parseYaml(JSON.stringify(data)) as Mapping, (message) => missing.push(message));
  return { value: toPlain(value), missing };
}

const chainOf = (length: number, link: (next: string) => unknown): object =>
  Object.fromEntries([...Array.from({ length }, (_, at) => [`k${at}`, link(`\${k${at + 1}}`)]), [`k${length}`, 'end']]);

test.each<[string, object, object]>([
  ['a neighbour in the same mapping', { a: { x: '${a:y}', y: 1 } }, { a: { x: 1, y: 1 } }],
  [
    'a path through a reference to its own mapping',
    { b: '${a}', a: { x: '${b:y}', y: 1 } },
    { a: { x: 1, y: 1 }, b: { x: 1, y: 1 } },
  ],
  ['an inner reference that gives several parts', { p: 'a:b', a: { b: 1 }, x: '${${p}}' }, { x: 1 }],
  [
    'empty text and null',
    { e: '', n: null, f: '${e}${e}', x: '${f}', y: '${n}', z: '<${f}>' },
    { x: '', y: null, z: '<>' },
  ],
  ['a copy of an escape', { a: '\\${b}', b: 1, c: '${a}', d: '${c}!' }, { a: '${b}', c: '${b}', d: '${b}!' }],
  ['braces of other kinds', { a: 1, x: '{"n": ${a}} ${ ${a}' }, { x: '{"n": 1} ${ 1' }],
  ['a key that looks like its own path', { a: { b: 1 }, 'a:b': '${a:b}' }, { 'a:b': 1 }],
  ['a long chain', chainOf(400, (next) => next), { k0: 'end' }],
])('%s', (_rule, data, expected) => {
  expect(expand(data)).toMatchObject({ value: expected, missing: [] });
});

test('a reference that leads nowhere stays whole, and is named once', () => {
  expect(expand({ l: [1], x: { y: '${l:${nope}} ${l:-1}' } })).toEqual({
    value: { l: [1], x: { y: '${l:${nope}} ${l:-1}' } },
    missing: ['x:y: reference ${nope} not found', 'x:y: reference ${l:-1} not found'],
  });
});

test.each<[string, object]>([
  ['reference loop: a:b -> c -> a:b', { x: '${c2}', c2: 1, a: { b: '${c}' }, c: '${a:b}' }],
  ['reference loop: a:x -> a:x', { a: { x: '${a}' } }],
  ['reference loop: a:0 -> b:0 -> a:0', { a: ['${b}'], b: ['${a}'] }],
  ['x: reference ${a} is not a scalar', { a: {}, x: '${b:${a}}' }],
  ['references add more than 64 MiB', chainOf(60, (next) => next + next)],
  ['references add more than 64 MiB', { ...chainOf(60, (next) => [next, next]), k60: 'x'.repeat(10_000) }],
  ['more than 500 deep', chainOf(5000, (next) => next)],
  ['more than 500 deep', chainOf(400, (next) => [[[next]]])],
  ['more than 500 deep', { a: '${'.repeat(5000) + '}'.repeat(5000) }],
])('%s', (message, data) => {
  expect(() => expand(data)).toThrow(message);
});

test('the order of keys does not matter', () => {
  const keys = ['a', 'b', 'c', 'd'];
  const scalar = fc.constantFrom(
    1,
    'x',
    ...keys.flatMap((key) => [`\${${key}}`, `\${${key}:x}`, `<\${${key}:\${a}}>`]),
  );
  const value = fc.oneof(scalar, fc.record({ x: scalar, y: scalar }));
  const outcome = (entries: [string, unknown][]): unknown => {
    try {
      return expand(Object.fromEntries(entries)).value;
    } catch {
      return 'refused';
    }
  };
  const property = fc.property(fc.array(value, { minLength: 4, maxLength: 4 }), (values) => {
    const entries = keys.map((key, at): [string, unknown] => [key, values[at]]);
    expect(outcome(entries.toReversed())).toEqual(outcome(entries));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
