import { expect, test } from 'vitest';
import { SeededRandom } from './seeded-random.ts';

test.each([
  [42n, 1000, [654, 444]],
  [0n, 1000, [864, 151]],
  [-(2n ** 40n), 10 ** 12, [386992184705, 332352619266]],
  ['web01', 2 ** 32, [1523098701, 3806329494]],
])("seeded with %s, the first and the 700th draw below %d are Python's", (seed, limit, expected) => {
  const random = new SeededRandom(seed);
  const draws = Array.from({ length: 700 }, () => random.below(limit));
  expect([draws[0], draws.at(-1)]).toEqual(expected);
});
