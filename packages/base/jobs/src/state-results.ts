import { isMapping, isNumeric, isTruthy, type Mapping, str, toNumber, type Value } from '@saltern/values';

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
