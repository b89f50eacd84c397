import { isAtWork, isOver, whyNotUndone } from '@saltern/client';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Rollout } from './machine.ts';
import { batchSizes } from './plan.ts';
import { hasStarted } from './target.ts';

const PLAN = { batched: true, sizes: [1], failhard: false, restMs: 0, timeoutMs: 0, queueOfflineMs: 0 };
const waiting = (minion, group = '') => ({ minion, group, condition: 'waiting', failed: false });
const ok = (minion) => ({ type: 'returned', minion, failed: false, interrupted: false });
const bad = (minion) => ({ ...ok(minion), failed: true });
const on = (type, minion, more) => ({ type, minion, ...more });
const silent = (minion) => [on('claimed', minion), on('overdue', minion)];
const gone = (minion, isExpected = false) => on('unreachable', minion, { isExpected });

test.each([
  ['a success frees its slot', {}, [ok('a')], 'running: returned offered waiting'],
  ['a repeated return frees no other', {}, [ok('a'), ok('a')], 'running: returned offered waiting'],
  ['a return out of turn is ignored', {}, [ok('c')], 'running: offered waiting waiting'],
  ['a failure alone stops nothing', {}, [bad('a'), bad('b'), bad('c')], 'complete: returned returned returned'],
  [
    'a minion that reboots keeps its slot',
    {},
    [on('claimed', 'a'), on('rebooting', 'a')],
    'running: running waiting waiting',
  ],
  [
    'a late word of a reboot takes no slot',
    {},
    [ok('a'), on('rebooting', 'a'), ok('b')],
    'running: returned returned offered',
  ],
  ['failhard skips the rest', { failhard: true }, [bad('a')], 'halted: returned skipped skipped'],
  [
    'failhard lets the running finish',
    { failhard: true, sizes: [2] },
    [on('claimed', 'b'), bad('a')],
    'stopping: returned running waiting',
  ],
  [
    'failhard holds back one that has not claimed',
    { failhard: true, sizes: [2] },
    [bad('a')],
    'halted: returned skipped skipped',
  ],
  [
    'a pause refuses a claim',
    { sizes: [2] },
    [{ type: 'paused' }, on('claimed', 'a')],
    'paused: waiting waiting waiting',
  ],
  [
    'those held back keep their turn',
    { sizes: [2] },
    [{ type: 'paused' }, { type: 'resumed' }],
    'running: offered offered waiting',
  ],
  [
    'a stop refuses a claim',
    { sizes: [2] },
    [on('claimed', 'a'), { type: 'stopped', reason: '' }, on('claimed', 'b')],
    'stopping: running waiting waiting',
  ],
  [
    'failhard goes on past a minion that is down',
    { failhard: true },
    [gone('a')],
    'running: not_connected offered waiting',
  ],
  ['the budget counts a minion that is down', { maxFailures: 0 }, [gone('a')], 'halted: not_connected skipped skipped'],
  [
    'the budget counts a silent minion',
    { maxFailures: 0, sizes: [2] },
    [on('claimed', 'b'), ...silent('a'), ok('b')],
    'halted: silent returned skipped',
  ],
  [
    'a failure of the last minion skips nobody',
    { maxFailures: 0 },
    [ok('a'), ok('b'), bad('c')],
    'complete: returned returned returned',
  ],
  ['a silent minion keeps the last slot', {}, silent('a'), 'halted: silent skipped skipped'],
  [
    'a silent minion that returns frees its slot',
    { sizes: [2] },
    [...silent('a'), ok('a')],
    'running: returned offered offered',
  ],
  [
    'one that was written off before it began never runs',
    { sizes: [2] },
    [...silent('a'), on('claimed', 'a')],
    'running: not_connected offered offered',
  ],
  [
    'an expected minion gives way and comes back',
    {},
    [gone('a', true), ok('b'), ok('c'), on('connected', 'a')],
    'running: offered returned returned',
  ],
  [
    'a budget lets a step end with a silent minion',
    { sizes: [1, 2], maxFailures: 1 },
    silent('a'),
    'running: silent offered waiting',
  ],
  ['a slot rests', { restMs: 1 }, [ok('a')], 'running: returned waiting waiting'],
  [
    'nothing rests after the last start',
    { restMs: 1, sizes: [3] },
    [ok('a'), ok('b'), ok('c')],
    'complete: returned returned returned',
  ],
  ['a step ends before the next', { sizes: [2, 5] }, [ok('a')], 'running: returned offered waiting'],
  [
    'an unhealthy canary ends it',
    { sizes: [1, 5], health: {} },
    [ok('a'), on('checked', 'a', { healthy: false })],
    'halted: returned skipped skipped',
  ],
])('%s', (_rule, plan, events, expected) => {
  const rollout = new Rollout(
    { ...PLAN, ...plan },
    ['a', 'b', 'c'].map((minion) => waiting(minion)),
  );
  for (const event of [{ type: 'begun' }, ...events]) rollout.advance(event);
  expect(`${rollout.status}: ${[...rollout.allTargets()].map(({ condition }) => condition).join(' ')}`).toBe(expected);
});

const UNDO = { undoesOnFailure: true };
const DRAIN = { drain: {}, restore: {} };
const drained = (minion, outcome = 'done') => on('drained', minion, { outcome });
const restored = (minion, outcome = 'done') => on('restored', minion, { outcome });
const undone = (minion, outcome = 'undone') => on('undone', minion, { outcome });
const checked = (minion, healthy = true) => on('checked', minion, { healthy });
const served = (minion) => [drained(minion), ok(minion), restored(minion)];

test.each([
  ['a rollout that succeeds undoes nothing', UNDO, [ok('a'), ok('b'), ok('c')], 'complete: - - -'],
  ['nor does one that only missed a minion', UNDO, [ok('a'), gone('b'), ok('c')], 'complete: - - -'],
  ['the last is undone first', UNDO, [ok('a'), bad('b'), ok('c')], 'stopping: due due under_way,undoing'],
  [
    'the order is that of the starts',
    UNDO,
    [gone('a', true), ok('b'), bad('c'), on('connected', 'a'), ok('a')],
    'stopping: under_way,undoing due due',
  ],
  [
    'a stop undoes',
    UNDO,
    [on('claimed', 'a'), { type: 'stopped', reason: '' }, ok('a'), undone('a')],
    'halted: undone - -',
  ],
  [
    'a restored store does not',
    UNDO,
    [on('claimed', 'a'), { type: 'stopped', reason: 'so the store was restored' }, ok('a')],
    'halted: withheld - -',
  ],
  [
    'one that stays unhealthy holds up no other undo',
    { ...UNDO, health: {} },
    [ok('a'), checked('a'), ok('b'), checked('b', false), undone('b', 'refused'), checked('b', false)],
    'stopping: under_way,undoing refused,unhealthy -',
  ],
  ['a silent minion is named', UNDO, [ok('a'), ...silent('b'), undone('a')], 'halted: undone silent,silent -'],
  [
    'and undone if it returns in time',
    UNDO,
    [ok('a'), ...silent('b'), ok('b'), undone('a')],
    'stopping: undone under_way,undoing -',
  ],
  ['a minion is restored before the next is drained', DRAIN, [drained('a'), ok('a')], 'running: restoring,out - -'],
  ['a failed drain fails hard', { ...DRAIN, failhard: true }, [drained('a', 'failed')], 'halted: - - -'],
  ['half a drain is restored', DRAIN, [drained('a', 'partly')], 'running: restoring,out - -'],
  ['a failed run stays drained', DRAIN, [drained('a'), bad('a')], 'halted: drained,out - -'],
  [
    'a failed restore keeps the slot',
    DRAIN,
    [drained('a'), ok('a'), restored('a', 'failed')],
    'halted: drained,out - -',
  ],
  ['a pause restores who has not started', DRAIN, [drained('a'), { type: 'paused' }], 'paused: restoring,out - -'],
  ['one that is expected stays drained', DRAIN, [drained('a'), gone('a', true)], 'running: job,out - -'],
  [
    'an undo drains again only who was restored',
    { ...UNDO, ...DRAIN },
    [...served('a'), drained('b'), bad('b'), undone('b'), restored('b')],
    'stopping: under_way,draining undone -',
  ],
])('%s', (_rule, plan, events, expected) => {
  const rollout = new Rollout(
    { ...PLAN, ...plan },
    ['a', 'b', 'c'].map((minion) => waiting(minion)),
  );
  for (const event of [{ type: 'begun' }, ...events]) rollout.advance(event);
  const shown = ({ undo, hold, isDrained }) => [undo, hold, isDrained && 'out'].filter(Boolean).join() || '-';
  expect(`${rollout.status}: ${[...rollout.allTargets()].map(shown).join(' ')}`).toBe(expected);
});

test.each([
  ['3', [3]],
  ['67%', [6]],
  ['1%', [1]],
  [' 1, 25% ,50%', [1, 2, 5]],
])('%j of ten minions is %j', (text, sizes) => expect(batchSizes(text, 10)).toEqual(sizes));

test.each(['many', '0', '0%', '-1', '1,', '1.5', ''])('%j is no batch size', (text) => {
  expect(() => batchSizes(text, 10)).toThrow('Invalid batch data sent');
});

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const plans = fc.record({
  sizes: fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 3 }),
  failhard: fc.boolean(),
  maxFailures: maybe(fc.nat(4)),
  perGroup: maybe(fc.integer({ min: 1, max: 2 })),
  restMs: fc.nat(1),
  health: maybe(fc.constant({})),
  undoesOnFailure: fc.boolean(),
  drain: fc.constantFrom(undefined, {}),
  restore: fc.constantFrom(undefined, {}),
});
const KINDS = [
  ...['claimed', 'claimed', 'claimed', 'connected', 'expired', 'overdue', 'found', 'rested'].map(
    (type) => (minion) => on(type, minion),
  ),
  ...[ok, ok, ok, bad, gone, (minion) => gone(minion, true)],
  ...[true, true, false].map((healthy) => (minion) => on('checked', minion, { healthy })),
  ...['done', 'done', 'done', 'partly', 'failed'].map((outcome) => (minion) => drained(minion, outcome)),
  ...['done', 'done', 'failed'].map((outcome) => (minion) => restored(minion, outcome)),
  ...['undone', 'failed', 'away'].map((outcome) => (minion) => undone(minion, outcome)),
  (minion) => on('sent', minion, { jid: '1' }),
  () => ({ type: 'paused' }),
  () => ({ type: 'resumed' }),
  () => ({ type: 'restart' }),
  (minion) => (minion === 'm3' ? { type: 'stopped', reason: 'asked' } : on('released', minion)),
];

/** What would end each hold, as the driver's timers and the minions see to it. */
function nextStep({ minion, condition, hold }) {
  if (condition === 'parked') return on('expired', minion);
  const errands = { draining: drained(minion), restoring: restored(minion), undoing: undone(minion) };
  return { job: ok(minion), checking: checked(minion), resting: on('rested', minion), ...errands }[hold];
}

test('whatever happens, the window holds, no minion starts twice or against a pause, and the end accounts for all', () => {
  const scripts = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.nat()), { maxLength: 150, size: 'max' });
  const property = fc.property(
    plans,
    fc.array(fc.nat(2), { minLength: 1, maxLength: 12 }),
    scripts,
    (options, groups, script) => {
      const plan = { ...PLAN, ...options };
      let rollout = new Rollout(
        plan,
        groups.map((group, index) => waiting(`m${index}`, `g${group}`)),
      );
      const started = new Set();
      const [outOfService, undoes] = [new Set(), []];
      let wasStopping = false;

      function step(event) {
        const mayOffer = !wasStopping && (rollout.status !== 'paused' || event.type === 'resumed');
        const mayStart = rollout.status === 'running';
        const before = rollout.target(event.minion)?.hold;
        if (event.type === 'drained' && before === 'draining' && event.outcome !== 'failed')
          outOfService.add(event.minion);
        if (event.type === 'restored' && before === 'restoring' && event.outcome === 'done')
          outOfService.delete(event.minion);
        for (const { minion, condition, hold, undo, errand } of rollout.advance(event).targets) {
          if (plan.drain && (condition === 'offered' || hold === 'undoing')) expect(outOfService).toContain(minion);
          if (undo === 'under_way' && !undoes.some((one) => one.minion === minion)) undoes.push({ minion });
          if (errand) expect(['draining', 'undoing', 'restoring']).toContain(hold);
          if (condition === 'offered') expect([started.has(minion), mayOffer]).toEqual([false, true]);
          if (condition !== 'running' && condition !== 'returned') continue;
          if (!mayStart) expect(started, 'nobody starts in a rollout that is paused or stopped').toContain(minion);
          started.add(minion);
        }
        wasStopping ||= rollout.status === 'stopping';
        const all = [...rollout.allTargets()];
        const holding = all.some(({ undo }) => undo)
          ? all.filter(({ hold, undo }) => isAtWork(hold) && undo && undo !== 'silent')
          : all.filter(({ hold }) => hold);
        expect(holding.length).toBeLessThanOrEqual(Math.max(...plan.sizes));
        for (const { group } of holding)
          expect(holding.filter((other) => other.group === group).length).toBeLessThanOrEqual(plan.perGroup ?? 99);
      }

      step({ type: 'begun' });
      for (const [make, pick] of script) {
        const live = [...rollout.allTargets()].filter(
          ({ hold, condition }) =>
            hold || condition === 'parked' || (condition === 'waiting' && pick % 3 === 0) || pick % 5 === 0,
        );
        const event = make(live[pick % live.length]?.minion ?? 'nobody');
        if (event.type === 'restart') {
          const stored = [...rollout.allTargets()].map((target) =>
            !plan.drain && ['offered', 'parked'].includes(target.condition)
              ? waiting(target.minion, target.group)
              : target,
          );
          rollout = new Rollout(plan, stored, rollout.status, rollout.reason);
        }
        step(event.type === 'restart' ? { type: 'begun' } : event);
      }
      step({ type: 'resumed' });
      while (!isOver(rollout.status)) {
        const event = [...rollout.allTargets()].map(nextStep).find(Boolean);
        expect(event, 'a rollout that is not over waits for something').toBeDefined();
        step(event);
      }
      const ends = [...rollout.allTargets()].map(({ condition }) => condition);
      expect(
        ends.filter((end) => !['returned', 'silent', 'not_connected', 'not_drained', 'skipped'].includes(end)),
      ).toEqual([]);
      expect(rollout.status).toBe(ends.includes('skipped') ? 'halted' : 'complete');
      const all = [...rollout.allTargets()];
      if (plan.restore) for (const minion of outOfService) expect(rollout.target(minion).isDrained).toBe(true);
      const hasFailed = rollout.status === 'halted' || all.some((one) => one.failed && hasStarted(one));
      for (const { undo } of plan.undoesOnFailure && hasFailed ? all.filter(hasStarted) : [])
        expect(undo === 'undone' || whyNotUndone(undo), 'each is undone or named').toBeTruthy();
      for (const { minion } of undoes) expect(started).toContain(minion);
    },
  );
  fc.assert(property, { seed: 6, numRuns: 500 });
});
