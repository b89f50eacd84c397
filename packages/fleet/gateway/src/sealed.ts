import { holdsToken } from '@saltern/keys';
import { isMapping, str, type Value } from '@saltern/values';

export const CANNOT_OPEN = 'This minion runs Salt, which cannot open sealed values. Upgrade it to Saltern first.';

/** The keys that lead to the first sealed token in a value. Salt would write the token where the secret belongs. */
export function placeOfToken(value: Value): string | undefined {
  if (typeof value === 'string') return holdsToken(value) ? '' : undefined;
  if (!isMapping(value) && !Array.isArray(value)) return undefined;
  for (const [key, item] of value.entries()) {
    const below = placeOfToken(item);
    if (below !== undefined) return below ? `${str(key)}:${below}` : str(key);
  }
  return undefined;
}
