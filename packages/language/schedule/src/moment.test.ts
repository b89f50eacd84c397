import { expect, test } from 'vitest';
import { parseInstant, parseMoment } from './moment.ts';

const local = (text: string): { epochMs: number } => ({ epochMs: new Date(text).getTime() });

test.each([
  ['5:00pm', { secondOfDay: 17 * 3600 }],
  ['12am', { secondOfDay: 0 }],
  ['12:30:15 PM', { secondOfDay: 12.5 * 3600 + 15 }],
  ['Monday 5:00pm', { secondOfDay: 17 * 3600, weekday: 1 }],
  ['sat at 03:00', { secondOfDay: 3 * 3600, weekday: 6 }],
  ['12/31/2015 11:59pm', local('2015-12-31T23:59')],
  ['2026-03-07T09:15:00', local('2026-03-07T09:15')],
  ['March 7, 2026 9am', local('2026-03-07T09:00')],
  ['7 Mar 2026', local('2026-03-07T00:00')],
  ['2026-03-07 09:15+02:00', { epochMs: Date.UTC(2026, 2, 7, 7, 15) }],
])('reads %s', (text, moment) => {
  expect(parseMoment(text)).toEqual(moment);
});

test.each(['', 'tea time', '25:00', '13pm', '2026-02-30', '5pm 6pm', 'Monday Tuesday 5pm', '17:00 UTC', '5'])(
  'refuses "%s"',
  (text) => {
    expect(() => parseMoment(text)).toThrow('is not a time');
  },
);

test('reads a date by its format, and names a format that it cannot follow', () => {
  expect(parseInstant('07.03.26 09:15 PM', '%d.%m.%y %I:%M %p')).toBe(local('2026-03-07T21:15').epochMs);
  expect(() => parseInstant('07x03x26', '%d.%m.%y')).toThrow('is not a date');
  expect(() => parseInstant('1', '%j')).toThrow("'%j' cannot be used");
});
