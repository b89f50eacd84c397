import type { Call } from '@saltern/client';
import { isMapping, isTruthy, type Mapping, UserError, type Value } from '@saltern/values';

// Many of Salt's functions succeed whatever they find, and say in their value that it was nothing good.

/** Their output is no verdict: a command that prints nothing, or the word error, may well have succeeded. */
const RUNS_A_COMMAND = /^cmd\.(run|shell|script|exec_code|retcode)/;

/** The check as it is sent, with the arguments without which it would keep a failure to itself. */
export function telling({ fun, args, kwargs }: Call, subject = 'A health check'): Call {
  const sent = new Map(kwargs);
  if (fun === 'cmd.run_bg' || (RUNS_A_COMMAND.test(fun) && isTruthy(sent.get('bg') ?? false)))
    throw new UserError(`${subject} cannot run in the background: nobody would learn how it ended`);
  if (RUNS_A_COMMAND.test(fun)) sent.delete('ignore_retcode');
  if (/^http\.(query|wait_for_successful_query)$/.test(fun)) sent.set('status', true);
  if (fun === 'network.ping') return { fun, args: args.slice(0, 2), kwargs: sent.set('return_boolean', true) };
  return { fun, args, kwargs: sent };
}

/** As `service.status` gives for a pattern. */
const hasFalseVerdict = (values: readonly Value[]): boolean =>
  values.includes(false) && values.every((value) => typeof value === 'boolean');

function failureInMapping(fun: string, found: Mapping): Value | undefined {
  const [retcode = 0, status] = [found.get('retcode'), found.get('status')];
  const error = ['error', 'Error', 'errors', '_errors'].map((key) => found.get(key) ?? null).find(isTruthy);
  if (error !== undefined) return error;
  if (retcode !== 0) return found.get('stderr') || found.get('stdout') || found;
  if (fun.startsWith('http.') && typeof status === 'number' && status >= 400) return `HTTP ${status}`;
  const values = [...found.values()];
  // With test=True, a state that is not as it should be has the result None.
  const unmet = values.filter(isMapping).find((state) => state.has('__run_num__') && state.get('result') !== true);
  if (unmet) return unmet.get('comment') ?? unmet;
  const saysNo = ['result', 'success', 'res', 'status', 'ok', 'healthy'].some((key) => found.get(key) === false);
  return saysNo || hasFalseVerdict(values) ? found : undefined;
}

/** The part of a check's value that reports a failure. Finding nothing, as `ps.pgrep` may, is one. */
export function failureIn(fun: string, value: Value): Value | undefined {
  if (fun.endsWith('retcode') && typeof value === 'number') return value === 0 ? undefined : value;
  if (typeof value === 'string') return !RUNS_A_COMMAND.test(fun) && /^\s*($|error\b)/i.test(value) ? value : undefined;
  if (isMapping(value)) return value.size === 0 ? value : failureInMapping(fun, value);
  if (Array.isArray(value)) return value.length === 0 || hasFalseVerdict(value) ? value : undefined;
  return value === null || value === false ? value : undefined;
}
