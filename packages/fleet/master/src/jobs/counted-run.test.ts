import { mapping, toValue } from '@saltern/values';
import { expect, test } from 'vitest';
import { countedRun } from './counted-run.ts';

const run = (result, changes = {}) => ({ 'file_|-a_|-a_|-managed': { result, changes } });
const call = (fun, kwargs = {}) => ({ fun, args: [], kwargs: mapping(kwargs) });
const [APPLY, NEW] = [call('state.apply'), { new: 1 }];

test.each([
  ['a clean run', [APPLY], { value: run(true), isPreview: false }, [0, 0]],
  ['a failure that changed something', [APPLY], { value: run(false, NEW), retcode: 2, isPreview: false }, [1, 1]],
  ['a tree that does not render', [APPLY], { value: ['broken'], retcode: 1 }, [0, 1]],
  ['a repair', [call('state.repair')], { value: run(true, NEW), isPreview: false }, [1, 0]],
  ["a Salt minion's run", [APPLY], { value: run(true, NEW) }, [1, 0]],
  [
    'a run beside a call that failed',
    [call('test.false'), APPLY],
    { value: { 'state.apply': run(true, NEW) }, retcode: 1 },
    [1, 0],
  ],
  ['a preview', [APPLY], { value: run(null, NEW), isPreview: true }, undefined],
  ["a Salt minion's preview by its config", [APPLY], { value: run(null, NEW) }, undefined],
  [
    "a Salt minion's failed preview",
    [call('state.apply', { test: true })],
    { value: run(false), retcode: 2 },
    undefined,
  ],
  ['a preview in a compound job', [call('test.ping'), APPLY], { value: { 'state.apply': run(null, NEW) } }, undefined],
  ['a look at an old run', [call('saltutil.find_cached_job')], { value: run(true, NEW) }, undefined],
])('what %s adds to the counts', (_name, calls, { value, ...result }, counts) => {
  const counted = countedRun(
    { calls, compound: calls.length > 1 },
    { retcode: 0, ...result, value: toValue(value) },
    0,
  );
  expect(counted).toEqual(counts && { day: '19700101', changed: counts[0], failed: counts[1] });
});
