import { isMapping, type Loose, type Mapping, toValue, type Value } from '@saltern/values';

/** Salt's jobs, events and clients carry keyword arguments as a positional mapping with this key. */
const MARK = '__kwarg__';

export interface CallArguments {
  readonly args: readonly Value[];
  readonly kwargs: Mapping;
}

export type Call = { readonly fun: string; readonly args: readonly Value[]; readonly kwargs: Mapping };

export function splitArguments(given: readonly Loose[]): { args: Value[]; kwargs: Mapping } {
  const args: Value[] = [];
  const kwargs: Mapping = new Map();
  for (const value of given.map(toValue)) {
    if (!(isMapping(value) && value.get(MARK) === true)) args.push(value);
    else for (const [name, item] of value) if (name !== MARK) kwargs.set(name, item);
  }
  return { args, kwargs };
}

export const joinArguments = ({ args, kwargs }: CallArguments): Value[] =>
  kwargs.size === 0 ? [...args] : [...args, new Map([...kwargs, [MARK, true]])];

/** A call as it may be stored or announced: without the text of `secret.seal`, or the file that `salt-cp` carries. */
export function withoutSecrets<Given extends Call>(call: Given): Given {
  const hidden = '<redacted>';
  if (call.fun === 'cp.recv_chunked' && call.kwargs.has('chunk'))
    return { ...call, kwargs: new Map(call.kwargs).set('chunk', hidden) };
  if (call.fun !== 'secret.seal') return call;
  return {
    ...call,
    args: call.args.map(() => hidden),
    kwargs: new Map([...call.kwargs.keys()].map((name) => [name, hidden])),
  };
}

export const holdsSecrets = ({ calls }: { readonly calls: readonly Call[] }): boolean =>
  calls.some((call) => withoutSecrets(call) !== call);
