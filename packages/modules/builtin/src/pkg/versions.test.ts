import fc from 'fast-check';
import { expect, test } from 'vitest';
import { debianOrder, rpmOrder } from './version-order.ts';
import { type SpecOptions, satisfies } from './version-spec.ts';

const ASCENDING = {
  debian: [debianOrder, '1.0~~ 1.0~rc1 1.0 1.0-1~bpo 1.0-1 1.0-1+b1 1.0a 1.0+ 1.9 1.10 1.99999999999999999998 1:0.1'],
  rpm: [rpmOrder, '1.0~rc1 1.0 1.0-1.el9 1.0-2 1.0^git1 1.0a 1.0.1 1.9 1.10 1.99999999999999999998 1:0.1'],
} as const;

test.each(Object.entries(ASCENDING))('%s versions sort in their order', (_name, [order, listed]) => {
  const versions = listed.split(' ');
  for (const [i, left] of versions.entries()) {
    expect(versions.map((right) => order.compare(left, right))).toEqual(versions.map((_, j) => Math.sign(i - j)));
  }
});

test.each(Object.entries(ASCENDING))('the %s order is transitive', (_name, [order]) => {
  const version = fc.stringMatching(/^[0-2][0-2ab.~+^-]{0,5}$/);
  const sortsWhole = (versions: string[]): boolean =>
    versions
      .sort(order.compare)
      .every((left, at) => versions.slice(at).every((right) => order.compare(left, right) <= 0));
  fc.assert(fc.property(fc.array(version), sortsWhole), { seed: 1 });
});

test.each<[string, string, SpecOptions, boolean]>([
  ['1.5-1', '1.5-1', {}, true],
  ['1.5-1', '1.5', {}, false],
  ['1.5-1', '1.5*', {}, true],
  ['1.6-1', '1.5*', {}, false],
  ['1.6-1', '1.5*', { allow_updates: true }, true],
  ['1.6-1', '!=1.5*', {}, true],
  ['1.5-1', '>=1.1, <2', {}, true],
  ['2.0-1', '>=1.1,<2', {}, false],
  ['2:1.5-1', '1.5-1', {}, true],
  ['2:1.5-1', '1.5-1', { ignore_epoch: false }, false],
  ['2:1.5-1', '1:1.5-1', {}, false],
  ['1.4', '1.5', { allow_updates: true }, false],
])('%s against %s with %j', (actual, spec, options, expected) => {
  expect(satisfies(actual, spec, debianOrder, options)).toBe(expected);
});

test('for rpm, a version without a release stands for all of them', () => {
  expect(['1.5', '1.5-2.el9', '>1.5'].map((spec) => satisfies('1.5-1.el9', spec, rpmOrder))).toEqual([
    true,
    false,
    false,
  ]);
});

test('a spec that is none is refused', () => {
  expect(() => satisfies('1', '=> 1', debianOrder)).toThrow("Invalid version specification '=> 1'");
});
