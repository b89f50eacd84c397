import type { Names } from '@saltern/overview';

const MOST_NAMES = 200;

export const namesOf = (minions: readonly string[]): Names => ({
  count: minions.length,
  first: minions.slice(0, MOST_NAMES),
});
