import { type LooseRecord, mapping, SeededRandom } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSchedule } from './entries.ts';
import { readJob } from './job.ts';
import { Timetable, type Turn } from './timetable.ts';

/** A Monday, far from any change of the clocks. */
const START = new Date('2026-01-05T12:00:00').getTime();
const HOUR = 3_600_000;
const idle = (): number => 0;

const jobOf = (options: LooseRecord) => readJob('job', mapping({ function: 'test.ping', ...options }));

function timetableOf(options: LooseRecord, random = (): number => 0.5): Timetable {
  const timetable = new Timetable(random);
  timetable.setJobs([jobOf(options)], START);
  return timetable;
}

/** The hours after the start at which it runs, with a clock that is never late. */
function runsOf(options: LooseRecord, hours: number): number[] {
  const timetable = timetableOf(options);
  const runs: number[] = [];
  for (let now = timetable.nextMs(); now !== undefined && now <= START + hours * HOUR; now = timetable.nextMs())
    if (timetable.advance(now, idle).some(({ skipped }) => !skipped)) runs.push((now - START) / HOUR);
  return runs;
}

const at = (time: string): LooseRecord[] => [{ time: `2026-01-05T${time}:00` }];

test.each<[string, LooseRecord, number, number[]]>([
  ['units add up', { hours: 1, minutes: 30 }, 5, [1.5, 3, 4.5]],
  ['run_on_start', { hours: 2, run_on_start: true }, 4, [0, 2, 4]],
  ['a daily time', { when: '5:00pm' }, 48, [5, 29]],
  ['weekly times', { when: ['Monday 11am', 'Tuesday 3pm'] }, 200, [27, 167, 195]],
  ['cron', { cron: '30 */4 * * *' }, 9, [0.5, 4.5, 8.5]],
  ['cron with seconds last', { cron: '0 13 * * * 36' }, 9, [1.01]],
  ['once', { once: '2026-01-05T14:00:00' }, 100, [2]],
  ['once, in the past', { once: '2020-01-05 14:00', once_fmt: '%Y-%m-%d %H:%M' }, 100, []],
  ['splay', { hours: 1, splay: { start: 1200, end: 2400 } }, 4, [1.5, 3]],
  ['range', { hours: 1, range: { start: '2pm', end: '4pm' } }, 27, [2, 3, 26, 27]],
  ['an inverted range', { hours: 1, range: { start: '2pm', end: '4pm', invert: true } }, 5, [1, 4, 5]],
  ['a range over midnight', { hours: 1, range: { start: '11pm', end: '1am' } }, 24, [11, 12]],
  ['skip_during_range', { hours: 1, skip_during_range: [{ start: '2pm' }, { end: '3:30pm' }] }, 4, [1, 4]],
  [
    'run_after_skip_range',
    { hours: 1, skip_during_range: { start: '2pm', end: '3:30pm' }, run_after_skip_range: true },
    4,
    [1, 3.5, 4],
  ],
  ['after and until', { hours: 1, after: '1/5/2026 1:30pm', until: '2026-01-05 16:00' }, 50, [2, 3]],
  ['a postponed run', { hours: 1, skip_explicit: at('14:00'), run_explicit: at('14:30') }, 3, [1, 2.5, 3]],
  ['disabled', { hours: 1, enabled: false, run_on_start: true }, 3, []],
  ['no timing', {}, 3, []],
])('%s', (_name, options, hours, expected) => {
  expect(runsOf(options, hours)).toEqual(expected);
});

test('a sleep of the machine makes up for an interval once, and for the calendar not at all', () => {
  const late = (options: LooseRecord) => timetableOf(options).advance(START + 9 * HOUR, idle);
  expect(late({ minutes: 1 })).toMatchObject([{ skipped: undefined }]);
  expect(late({ when: '1pm' })).toMatchObject([{ skipped: 'missed' }]);
});

test('a clock that is set back does not hold up an interval', () => {
  const timetable = timetableOf({ hours: 1 });
  timetable.advance(START - 100 * HOUR, idle);
  expect(timetable.nextMs()).toBe(START - 99 * HOUR);
});

test('a change that leaves the timing alone keeps the next time, and does not count as a start', () => {
  const timetable = timetableOf({ hours: 1 });
  timetable.setJobs([jobOf({ hours: 1, args: ['x'], run_on_start: true })], START + 1000);
  expect(timetable.nextMs()).toBe(START + HOUR);
  timetable.setJobs([jobOf({ hours: 2 })], START + HOUR / 2);
  expect(timetable.nextMs()).toBe(START + 2.5 * HOUR);
});

test('whatever the clock and the jobs do, no turn is early, repeated or beyond maxrunning', () => {
  const timing = fc.oneof(
    fc.record({ seconds: fc.integer({ min: 1, max: 4000 }) }),
    fc.constantFrom<LooseRecord>({ cron: '*/7 * * * *' }, { when: ['1pm', 'Tuesday 2am'] }),
  );
  const others = fc.record({
    splay: fc.nat(300),
    maxrunning: fc.integer({ min: 1, max: 3 }),
    run_on_start: fc.boolean(),
  });
  const steps = fc.array(fc.tuple(fc.nat(2 * HOUR), fc.nat(3), fc.boolean()), { maxLength: 40 });
  const property = fc.property(timing, others, steps, fc.nat(), (when, options, moves, seed) => {
    const random = new SeededRandom(BigInt(seed));
    const timetable = timetableOf({ ...when, ...options }, () => random.below(1000) / 1000);
    const turns: Turn[] = [];
    let now = START;
    for (const [passedMs, running, isReloaded] of moves) {
      now += passedMs;
      if (isReloaded) timetable.setJobs([jobOf({ ...when, ...options })], now);
      const isDue = (timetable.nextMs() as number) <= now;
      const taken = timetable.advance(now, () => running);
      expect(taken).toHaveLength(Number(isDue));
      expect(timetable.nextMs()).toBeGreaterThan(now);
      for (const turn of taken) {
        expect(turn.dueMs).toBeLessThanOrEqual(now);
        expect(turn.dueMs).toBeGreaterThan(turns.at(-1)?.dueMs ?? 0);
        if (running >= options.maxrunning) expect(turn.skipped).toBeDefined();
        turns.push(turn);
      }
    }
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});

test.each<[LooseRecord, string]>([
  [{ seconds: 5, when: '5pm' }, 'Unable to use "seconds"'],
  [{ cron: '* * * * *', when: '5pm' }, 'Unable to use "when" and "cron"'],
  [{ when: 1020 }, 'put it in quotes'],
  [{ cron: '61 * * * *' }, 'is not a cron expression'],
  [{ seconds: 5, function: ['test.ping', 'test.true'] }, "'function' cannot be a list"],
  [{ seconds: 0 }, 'at least a second'],
  [{ seconds: 5, splay: { start: 9, end: 1 } }, "'splay' must be"],
  [{ seconds: 5, range: { start: '5pm' } }, "'range' must be a mapping"],
])('refuses %j', (options, words) => {
  expect(() => jobOf(options)).toThrow(words);
});

test("a bad job costs only itself, and Salt's own entries are passed over", () => {
  const { entries, faults } = readSchedule(
    mapping({
      enabled: false,
      __mine_interval: { function: 'mine.update', minutes: 60 },
      good: { function: 'test.ping', seconds: 5, splay: null, run: true, skip_function: 'other' },
      bad: { seconds: 5 },
    }),
  );
  expect(entries).toMatchObject([{ name: 'good', enabled: false }]);
  expect(faults).toEqual([
    { name: 'good', isWarning: true, message: "Saltern does not act on the option 'skip_function'." },
    { name: 'bad', isWarning: false, message: "A scheduled job needs a 'function'" },
  ]);
});
