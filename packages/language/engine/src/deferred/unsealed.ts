import { isMapping, type Mapping, type Value } from '@saltern/values';
import type { InspectContext } from '../context.ts';

/** A copy of some data with its sealed tokens opened. */
export async function unsealed(value: Value, context: Pick<InspectContext, 'state' | 'provenance'>): Promise<Value> {
  if (typeof value === 'string') return context.state.unseal(value);
  if (Array.isArray(value)) return Promise.all(value.map((item) => unsealed(item, context)));
  if (!isMapping(value)) return value;
  const opened: Mapping = new Map();
  for (const [key, item] of value)
    opened.set(context.provenance?.marks.plain(key) ?? key, await unsealed(item, context));
  return opened;
}
