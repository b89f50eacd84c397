import type { JobReturn } from '@saltern/bus';
import type { JobRequest } from '@saltern/client';
import { isStateRun } from '@saltern/jobs';
import { type CountedRun, dayOf } from '@saltern/store';
import { isMapping, isTruthy, type Mapping, type Value } from '@saltern/values';
import { asksForPreview, scopeOf } from '../overview/state-runs.ts';
import { wasPreview } from './records.ts';

const resultsIn = (value: Value): Mapping[] => (isStateRun(value) ? ([...value.values()] as Mapping[]) : []);
const hasChanged = (state: Mapping): boolean => isTruthy(state.get('changes'));

/** The results of each call that applied states. A Salt minion, or one of release 0.1, does not say whether it has. */
function appliedIn(request: JobRequest, { value, isPreview }: JobReturn): Value[] {
  if (!request.compound && isPreview !== undefined)
    return isPreview || request.calls.some(asksForPreview) ? [] : [value];
  const applied = request.calls.flatMap((call): Value[] => {
    if (scopeOf({ calls: [call] }) === undefined) return [];
    if (!request.compound) return [value];
    const own = isMapping(value) ? value.get(call.fun) : undefined;
    return own === undefined ? [] : [own];
  });
  return isPreview ? [] : applied.filter((one) => !wasPreview({ value: one }));
}

/** What a return adds to the counts of the day on which it ran. Nothing for a preview, or a job that is no state run. */
export function countedRun(request: JobRequest, result: JobReturn, ranMs = Date.now()): CountedRun | undefined {
  const applied = result.isRepeat ? [] : appliedIn(request, result);
  if (applied.length === 0) return undefined;
  const states = applied.flatMap(resultsIn);
  const hasFailed = request.compound
    ? !applied.every(isStateRun) || states.some((state) => state.get('result') === false)
    : result.retcode !== 0;
  return { day: dayOf(ranMs), changed: Number(states.some(hasChanged)), failed: Number(hasFailed) };
}
