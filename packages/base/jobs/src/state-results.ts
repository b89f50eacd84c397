import { isMapping, isNumeric, isTruthy, type Mapping, str, toNumber, type Value } from '@saltern/values';
import { SOURCE_KEY } from './state-source.ts';

/** One state's result, read with care: a minion may send anything. */
export interface StateResult {
  readonly id: string;
  readonly name: Value;
  readonly fun: string;
  readonly sls: string;
  readonly result: boolean | null;
  readonly comment: Value;
  readonly changes: Value;
  readonly warnings: readonly Value[];
  readonly started: Value;
  readonly duration: Value;
  /** For `sourceLines`. */
  readonly source: Value;
}

const isResult = (value: Value): value is Mapping => isMapping(value) && value.has('result');

export const isStateRun = (value: Value): value is Mapping => isMapping(value) && [...value.values()].every(isResult);

export const hasChanges = (state: StateResult): boolean => isTruthy(state.changes);

/** In milliseconds. Old returns hold text such as `1.5 ms`. */
export const durationOf = ({ duration }: StateResult): number =>
  isNumeric(duration) ? toNumber(duration) : Number.parseFloat(str(duration)) || 0;

function readResult(tag: Value, fields: Mapping): StateResult {
  const parts = str(tag).split('_|-');
  const result = fields.get('result') ?? null;
  return {
    id: str(fields.get('__id__') ?? parts[1] ?? tag),
    name: parts.length === 4 ? (parts[2] as string) : (fields.get('name') ?? tag),
    fun: `${parts[0]}.${parts.at(-1)}`,
    sls: str(fields.get('__sls__') ?? ''),
    result: result === null ? null : isTruthy(result),
    comment: fields.get('comment') ?? '',
    changes: fields.get('changes') ?? null,
    warnings: [fields.get('warnings') ?? []].flat(),
    started: fields.get('start_time') ?? '',
    duration: fields.get('duration') ?? '',
    source: fields.get(SOURCE_KEY) ?? null,
  };
}

/** The results in the order in which the states ran. */
export function readResults(run: Mapping): StateResult[] {
  const place = (fields: Value): number => {
    const number = (fields as Mapping).get('__run_num__');
    return isNumeric(number) ? toNumber(number) : 0;
  };
  return [...run]
    .sort(([, left], [, right]) => place(left) - place(right))
    .map(([tag, fields]) => readResult(tag, fields as Mapping));
}

/** Stricter than `isStateRun`, for a return that no outputter has called one. */
const isTaggedRun = (value: Value): value is Mapping =>
  isStateRun(value) && value.size > 0 && [...value.keys()].every((tag) => str(tag).includes('_|-'));

/** The states of a job's return. A compound job's has each function's under its name, and those of the `others`. */
export function statesInReturn(value: Value): { states: StateResult[]; others: Mapping } | undefined {
  if (isTaggedRun(value)) return { states: readResults(value), others: new Map() };
  if (!isMapping(value)) return undefined;
  const isRun = ([fun, returned]: [Value, Value]): boolean => str(fun).startsWith('state.') && isTaggedRun(returned);
  const states = [...value].filter(isRun).flatMap(([, run]) => readResults(run as Mapping));
  return states.length > 0 ? { states, others: new Map([...value].filter((entry) => !isRun(entry))) } : undefined;
}

/** Takes the sources of failed states out of a job's return, which then has only Salt's keys. */
export function dropSources(value: Value): Value {
  const runs = isTaggedRun(value) ? [value] : isMapping(value) ? [...value.values()].filter(isTaggedRun) : [];
  for (const run of runs) for (const fields of run.values()) (fields as Mapping).delete(SOURCE_KEY);
  return value;
}

/** The figures under a run. `changed` are all that report changes, and so also failed and pending ones. */
export function countResults(
  states: readonly StateResult[],
): Record<'passed' | 'failed' | 'pending' | 'changed', number> {
  const countOf = (result: boolean | null): number => states.filter((state) => state.result === result).length;
  return {
    passed: countOf(true),
    failed: countOf(false),
    pending: countOf(null),
    changed: states.filter(hasChanges).length,
  };
}
