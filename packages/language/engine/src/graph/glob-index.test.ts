import { compileGlob } from '@saltern/text';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { GlobIndex } from './glob-index.ts';

const tried = vi.hoisted(() => ({ count: 0 }));
vi.mock('@saltern/text', async (original) => {
  const text = await original<typeof import('@saltern/text')>();
  const counting = (pattern) => (one) => ++tried.count && text.matchesGlob(pattern, one);
  return { ...text, compileGlob: counting };
});

const textOf = (characters: string, maxLength: number) =>
  fc.array(fc.constantFrom(...characters), { maxLength }).map((all) => all.join(''));

test('it finds what trying every text finds', () => {
  const texts = fc.uniqueArray(textOf('aab[]!\0💀', 4), { maxLength: 60, size: 'max' });
  const property = fc.property(texts, fc.array(textOf('ab**?[]!\0💀', 6)), (all, patterns) => {
    const index = new GlobIndex(all);
    for (const pattern of patterns)
      expect(index.matching(pattern).sort()).toEqual(all.filter(compileGlob(pattern)).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each(['*/app#/app.conf', '*app#/*', '/srv/*/app#/*.conf', '/srv/www/app#/*', '?srv/w[a-z]w/app#/a*'])(
  'a glob such as %s for each of 1,000 texts tries a few of them',
  (shape) => {
    const numbers = Array.from({ length: 1000 }, (_, number) => String(number));
    const index = new GlobIndex(numbers.map((number) => `/srv/www/app${number}/app.conf`));
    tried.count = 0;
    for (const number of numbers) expect(index.matching(shape.replace('#', number))).toHaveLength(1);
    expect(tried.count).toBeLessThan(5000);
  },
);
