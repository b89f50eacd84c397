import { isStateRun } from '@saltern/jobs';
import { mapping, type Value } from '@saltern/values';

interface Ended {
  readonly value: Value;
  readonly retcode: number;
}

/** Fails a job for what happened around it, and keeps what it returned. A state run gains a failed `module.fun` called `name`. */
export function withFailure<Result extends Ended>(
  result: Result,
  [module, fun]: readonly [string, string],
  name: string,
  comment: string,
): Result {
  const { value, retcode } = result;
  if (!isStateRun(value))
    return {
      ...result,
      value: typeof value === 'string' ? `${value}\n${comment}` : [value, comment].flat(),
      retcode: retcode || 1,
    };
  const failure = mapping({ name, __id__: name, result: false, comment, changes: {}, __run_num__: value.size });
  return { ...result, value: new Map(value).set(`${module}_|-${name}_|-${name}_|-${fun}`, failure), retcode: 2 };
}
