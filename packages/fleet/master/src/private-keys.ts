import { type Call, holdsSecrets, withoutSecrets } from '@saltern/jobs';
import { textHoldsKey, textWithoutKeys } from '@saltern/keys';
import { isMapping, type Value } from '@saltern/values';

// An orchestration may pass the key that `key.gen` gave it anywhere, so keys are known by their form.

function holdsKey(value: Value): boolean {
  if (typeof value === 'string') return textHoldsKey(value);
  if (Array.isArray(value)) return value.some(holdsKey);
  if (isMapping(value)) for (const [name, item] of value) if (holdsKey(name) || holdsKey(item)) return true;
  return false;
}

/** A value as it may be stored or announced. */
export function withoutKeys<Given extends Value>(value: Given): Given {
  const copy = (each: Value): Value => {
    if (typeof each === 'string') return textWithoutKeys(each);
    if (Array.isArray(each)) return each.map(copy);
    return isMapping(each) ? new Map([...each].map(([name, item]) => [copy(name), copy(item)])) : each;
  };
  return holdsKey(value) ? (copy(value) as Given) : value;
}

/** Also true of the stored form of such a call. */
export const carriesKey = ({ args, kwargs }: Call): boolean => args.some(holdsKey) || holdsKey(kwargs);

/** A call as the master may store or announce it. */
export function publicCall(given: Call): Call {
  const call = withoutSecrets(given);
  return carriesKey(call) ? { ...call, args: call.args.map(withoutKeys), kwargs: withoutKeys(call.kwargs) } : call;
}

/** Its stored form lacks something, and so must not be sent to a minion. */
export const isStoredInPart = (request: { readonly calls: readonly Call[] }): boolean =>
  holdsSecrets(request) || request.calls.some(carriesKey);
