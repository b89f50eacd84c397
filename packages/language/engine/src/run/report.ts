import { float, isMapping, isTruthy, lookup, type Mapping, str, type Value } from '@saltern/values';
import { type Chunk, tagOf } from '../chunks/chunk.ts';
import { REDACTED, type Redactor } from '../deferred/redactor.ts';
import type { StateResult } from './result.ts';

/** A state's turn in a run. */
export interface Turn {
  readonly chunk: Chunk;
  readonly number: number;
  readonly startedAt: number;
  readonly durationMs: number;
  readonly outcome: StateResult;
}

export const isHidden = ({ args }: Chunk): boolean => isTruthy(args.get('no_log'));

const digits = (number: number, length: number): string => String(number).padStart(length, '0');

/** Many states start within one second. */
let lastShown = { second: Number.NaN, text: '' };

function clockTime(epochMs: number): string {
  const second = Math.floor(epochMs / 1000);
  if (second !== lastShown.second) {
    const date = new Date(second * 1000);
    lastShown = {
      second,
      text: [date.getHours(), date.getMinutes(), date.getSeconds()].map((part) => digits(part, 2)).join(':'),
    };
  }
  return `${lastShown.text}.${digits(Math.floor((epochMs % 1000) * 1000), 6)}`;
}

/** All that `no_log` lets out: whether the state succeeded, and whether it changed anything. */
function hide({ result, changes }: StateResult): StateResult {
  return {
    result,
    comment: REDACTED,
    changes: new Map(changes.size > 0 ? [['no_log', REDACTED]] : []),
    name: REDACTED,
  };
}

/** A name is often the command itself, so `no_log` takes it out of the key too. */
export function keyOf(chunk: Chunk): string {
  if (!isHidden(chunk) || chunk.name === chunk.id) return tagOf(chunk);
  return tagOf({ ...chunk, name: chunk.position === 0 ? REDACTED : `${REDACTED} ${chunk.position}` });
}

/** A state's entry in the return of its run, with Salt's fields. */
export function showTurn({ chunk, number, startedAt, durationMs, outcome }: Turn, redactor: Redactor): Mapping {
  const { name = chunk.name, changes, result, comment, fields } = isHidden(chunk) ? hide(outcome) : outcome;
  const warnings = chunk.warnings.concat(outcome.warnings ?? []).map((text) => (isHidden(chunk) ? REDACTED : text));
  const shown = new Map<Value, Value>()
    .set('name', redactor.value(name))
    .set('changes', redactor.value(changes))
    .set('result', result)
    .set('comment', redactor.text(comment));
  fields?.forEach((value, key) => void shown.set(key, redactor.value(value)));
  if (warnings.length > 0) shown.set('warnings', redactor.value(warnings));
  return shown
    .set('__sls__', chunk.sls ?? null)
    .set('__run_num__', number)
    .set('start_time', clockTime(startedAt))
    .set('duration', float(Math.round(durationMs * 1000) / 1000))
    .set('__id__', chunk.id);
}

/** The results that a state lists in its field `sub_state_run`, which leaves the state's own. They follow it, by key. */
export function takeInnerResults(shown: Mapping): [key: string, result: Mapping][] {
  const inner = shown.get('sub_state_run');
  if (!Array.isArray(inner)) return [];
  shown.delete('sub_state_run');
  return inner.filter(isMapping).map((result, index) => {
    const key = ['state', '__id__', 'name', 'fun'].map((part) => str(lookup(result, `low:${part}`) ?? '')).join('_|-');
    const entry = new Map([...result].filter(([field]) => field !== 'low'));
    for (const field of ['__sls__', '__id__', 'name', 'start_time']) entry.set(field, shown.get(field) ?? null);
    return [key, entry.set('duration', float(0)).set('__run_num__', (shown.get('__run_num__') as number) + index + 1)];
  });
}
