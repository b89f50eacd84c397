import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import type { MinionOutcome } from './master.ts';
import { type Tolerance, verdictOnFunction, verdictOnStates } from './verdicts.ts';

const returned = { condition: 'returned', failed: false };
const MINIONS: Record<string, Omit<MinionOutcome, 'minion'>> = {
  same: { ...returned, value: mapping({ a: { result: true, changes: {} } }) },
  changed: { ...returned, value: mapping({ a: { result: true, changes: { b: 1 } } }) },
  broken: { ...returned, failed: true, value: mapping({ a: { result: false, changes: {} } }) },
  uncompiled: { ...returned, failed: true, value: ['No matching sls found'] },
  unhealthy: { ...returned, failed: true, value: mapping({ a: { result: true, changes: {} } }) },
  no: { ...returned, value: false },
  down: { condition: 'not_connected', failed: true },
  killed: { condition: 'interrupted', failed: true, value: 'Minion did not return. [Interrupted]' },
  skipped: { condition: 'skipped', failed: false },
};

const jobOn = (ids: string) => ({
  minions: ids.split(' ').flatMap((minion) => (MINIONS[minion] ? { minion, ...MINIONS[minion] } : [])),
  halted: 'too many failed',
});
const strict: Tolerance = { expect_minions: true, fail_minions: [], allow_fail: 0 };

test.each<[string, Partial<Tolerance>, boolean, string]>([
  ['same changed', {}, false, 'States ran successfully. Updating changed. No changes made to same.'],
  ['same broken uncompiled unhealthy', {}, true, 'Run failed on minions: broken, uncompiled, unhealthy'],
  ['same down', {}, true, 'Run failed on minions: down'],
  ['same down', { expect_minions: false }, false, 'States ran successfully. No changes made to same.'],
  ['same killed', { expect_minions: false }, true, 'Run failed on minions: killed'],
  ['down', { expect_minions: false }, true, 'No minions returned'],
  ['broken down', { allow_fail: 1 }, true, 'Run failed on minions: broken, down'],
  ['broken down', { allow_fail: 1, fail_minions: ['down'] }, false, 'States ran successfully. Updating broken, down.'],
  ['broken skipped', { allow_fail: 5 }, true, 'The rollout halted: too many failed'],
  ['', {}, true, 'No minions returned'],
])('states on [%s] with %j', (ids, tolerance, failed, comment) => {
  expect(verdictOnStates(jobOn(ids), { ...strict, ...tolerance })).toMatchObject({ failed, comment });
});

test.each<[string, string[], boolean, string]>([
  ['same', [], false, 'Function ran successfully. Function f ran on same.'],
  ['no same', [], true, 'Running function f failed on minions: no Function f ran on no, same.'],
  ['same', ['same'], true, 'Running function f failed on minions: same Function f ran on same.'],
  ['', [], true, 'No minions responded'],
])('a function on [%s], of which its judge rejects %j', (ids, rejected, failed, comment) => {
  expect(verdictOnFunction('f', jobOn(ids), strict, new Set(rejected))).toMatchObject({ failed, comment });
});

test('a warning says why a minion has no return', () => {
  expect(verdictOnStates(jobOn('down same'), strict).warnings).toEqual(['Not connected: down']);
});
