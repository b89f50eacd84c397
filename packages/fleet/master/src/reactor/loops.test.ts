import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fellSilent, heard, LONGEST_PACE_MS, type Streak } from './echo.ts';
import { descend, type Lineage, newLineage } from './lineage.ts';

const LIMIT = 5;

/** How many reactions run when each sets off `fanOut` events, to which the kinds react in turn. */
function reactionsUntilQuiet(kinds: readonly string[], fanOut: number, minions: number): [number, number] {
  const events: [Lineage, number][] = [[newLineage(), 0]];
  let [reactions, reports] = [0, 0];
  for (const [index, [from, depth]] of events.entries()) {
    const verdict = descend(from, kinds[depth % kinds.length] as string, `m${index % minions}`, LIMIT);
    if (verdict === 'loop') reports++;
    if (typeof verdict === 'string') continue;
    reactions++;
    for (let each = 0; each < fanOut; each++) events.push([verdict, depth + 1]);
  }
  return [reactions, reports];
}

test('a reaction that sets itself off runs once and then the limit of times', () => {
  expect(reactionsUntilQuiet(['a'], 1, 1)).toEqual([LIMIT + 1, 1]);
});

test('any traced loop ends and is reported, however it branches', () => {
  const small = fc.integer({ min: 1, max: 4 });
  fc.assert(
    fc.property(small, small, small, (length, fanOut, minions) => {
      const [reactions, reports] = reactionsUntilQuiet(['a', 'b', 'c', 'd'].slice(0, length), fanOut, minions);
      expect(reports).toBeGreaterThan(0);
      expect(reactions).toBeLessThanOrEqual(length * (fanOut ** length + LIMIT * minions));
    }),
    { seed: 7 },
  );
});

test('5,000 minions may each answer one job, and each be tried again', () => {
  const job = descend(newLineage(), 'deploy', '', LIMIT) as Lineage;
  for (let minion = 0; minion < 5000; minion++) {
    let from: ReturnType<typeof descend> = job;
    for (let attempt = 0; attempt <= LIMIT; attempt++) from = descend(from as Lineage, 'retry', `m${minion}`, LIMIT);
    expect(from).toBeTypeOf('object');
  }
});

test('an untraced loop is found after three silent holds, at any pace', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: LONGEST_PACE_MS }), (paceMs) => {
      let [streak, nowMs, acts]: [Streak | undefined, number, number] = [undefined, 0, 0];
      for (; acts < 100; acts++, nowMs += paceMs) {
        const [next, verdict] = heard(streak, nowMs, LIMIT);
        if (verdict === 'loop') break;
        if (verdict !== 'act') nowMs += verdict.holdMs;
        streak = verdict === 'act' ? next : fellSilent(next as Streak, nowMs);
      }
      expect(acts).toBe(LIMIT + 4);
    }),
    { seed: 7 },
  );
});

test('a stream that does not wait for its reactions is never taken for a loop', () => {
  const jitters = fc.array(fc.double({ min: 0.6, max: 1.4, noNaN: true }), { minLength: 200, maxLength: 200 });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 60_000 }), jitters, (periodMs, factors) => {
      let [streak, nowMs, holdEndsMs]: [Streak | undefined, number, number] = [undefined, 0, Infinity];
      for (const factor of factors) {
        nowMs += periodMs * factor;
        if (streak && holdEndsMs <= nowMs) streak = fellSilent(streak, holdEndsMs);
        const [next, verdict] = heard(streak, nowMs, LIMIT);
        expect(verdict).not.toBe('loop');
        [streak, holdEndsMs] = [next, typeof verdict === 'object' ? nowMs + verdict.holdMs : Infinity];
      }
    }),
    { seed: 7 },
  );
});
