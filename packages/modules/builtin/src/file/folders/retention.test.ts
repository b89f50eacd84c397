import { expect, test } from 'vitest';
import { retainedTimes } from './retention.ts';

const TIMES = ['2025-12-21T10', '2025-12-28T23', '2025-12-30T08', '2026-01-02T08', '2026-01-02T20', '2026-01-05T01'];

test.each([
  [{ most_recent: 2 }, 'UTC', [4, 5]],
  [{ most_recent: 0, first_of_day: 2 }, 'UTC', [3, 5]],
  [{ first_of_week: 1 }, 'UTC', [2, 5]],
  [{ first_of_week: 1 }, 'Asia/Tokyo', [1, 5]],
  [{ first_of_year: Infinity, first_of_hour: 1 }, 'UTC', [0, 3, 5]],
  [{ first_of_month: 1 }, 'UTC', [3]],
])('%j in %s', (rules, zone, expected) => {
  const times = TIMES.map((time) => Date.parse(`${time}:00:00Z`));
  expect([...retainedTimes(times, rules, zone)].map((time) => times.indexOf(time)).sort()).toEqual(expected);
});
