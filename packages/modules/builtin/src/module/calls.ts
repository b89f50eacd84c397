import type { Call } from '@saltern/jobs';
import type { FunctionDefinition } from '@saltern/kit';
import { isMapping, isTruthy, type Mapping, str, type Value } from '@saltern/values';

/** The current syntax: under the function's name, a list of positional arguments and mappings of named ones. */
export function callOf(fun: string, written: Value): Call {
  const args: Value[] = [];
  const kwargs: Mapping = new Map();
  for (const item of written === null ? [] : Array.isArray(written) ? written : [written]) {
    if (isMapping(item)) for (const [key, value] of item) kwargs.set(key, value);
    else args.push(item);
  }
  return { fun, args, kwargs };
}

/** Names that belong to the state, so that the legacy syntax writes them with `m_` before them. */
const PREFIXED = /^m_(name|names|fun|state|saltenv)$/;

/** The legacy syntax: the state's own arguments are the function's. Those that it does not take are `unused`. */
export function legacyCallOf(
  fun: string,
  { args: schema, rest, keywords }: FunctionDefinition,
  written: Mapping,
): Call & { readonly unused: readonly string[] } {
  const kwargs: Mapping = new Map();
  const unused: string[] = [];
  let extra: Value[] = [];
  for (const [key, value] of written) {
    const name = str(key).replace(PREFIXED, '$1');
    if (name === rest || (name === 'args' && rest !== undefined)) extra = Array.isArray(value) ? value : [value];
    else if ((name === keywords || name === 'kwargs') && isMapping(value))
      for (const entry of value) kwargs.set(...entry);
    else if (Object.hasOwn(schema.shape, name)) kwargs.set(name, value);
    else unused.push(str(key));
  }
  if (rest === undefined || extra.length === 0) return { fun, args: [], kwargs, unused };
  // The further positional arguments can only follow those before them.
  const declared = Object.keys(schema.shape);
  const leading = declared.slice(0, declared.indexOf(rest)).map((name) => {
    const value = kwargs.get(name) ?? null;
    kwargs.delete(name);
    return value;
  });
  return { fun, args: [...leading, ...extra], kwargs, unused };
}

function reportsFailure(returned: Mapping): boolean {
  if ((returned.get('retcode') ?? 0) !== 0 || returned.get('result') === false) return true;
  return [...returned.values()].some((item) => isMapping(item) && item.has('__run_num__') && reportsFailure(item));
}

/** Whether a function's return says that it failed: False, a `retcode`, a false `result`, or a failed state. */
export const isFailure = (returned: Value): boolean =>
  returned === false || (isMapping(returned) && reportsFailure(returned));

/** What the comment says of a function's return. */
export function summaryOf(returned: Value, otherwise: string): string {
  if (!isMapping(returned)) return str(returned);
  return isTruthy(returned.get('comment')) ? str(returned.get('comment') as Value) : otherwise;
}
