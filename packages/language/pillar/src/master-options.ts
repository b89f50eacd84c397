import { textWithoutLogins } from '@saltern/text';
import { isMapping, type Value } from '@saltern/values';

const SECRET_NAME =
  /^(store|vault|header_dict|auth)$|(^|\.)webhook(\.|$)|(password|passwd|passphrase|bindpw|secret|token|[._]pass|(api|secret|private)_?key)$/i;

/** A copy of the master's settings that a minion may have: none that is a secret, and no login in a URL. */
export function withoutCredentials(value: Value): Value {
  if (typeof value === 'string') return textWithoutLogins(value);
  if (Array.isArray(value)) return value.map(withoutCredentials);
  if (!isMapping(value)) return value;
  const kept = [...value].filter(([name]) => typeof name !== 'string' || !SECRET_NAME.test(name));
  return new Map(kept.map(([name, inner]) => [withoutCredentials(name) as typeof name, withoutCredentials(inner)]));
}
