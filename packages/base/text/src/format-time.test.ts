import { expect, test } from 'vitest';
import { formatTime } from './format-time.ts';

test.each([
  ['%c|%x|%r', 'Fri Jan  1 15:04:05 2021|01/01/21|03:04:05 PM'],
  ['%G-W%V-%u %U %W %j', '2020-W53-5 00 00 001'],
  ['%-d %_m %^B %f', '1  1 JANUARY 006000'],
  ['%%Y %q%Z', '%Y %q'],
])('%s', (format, expected) => {
  expect(formatTime(new Date(2021, 0, 1, 15, 4, 5, 6), format)).toBe(expected);
});
