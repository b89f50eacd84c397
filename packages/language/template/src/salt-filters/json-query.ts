import { messageOf, str, UserError, type Value, WholeFloat } from '@saltern/values';
import jmespath from 'jmespath';

/** The one inherited method that the library calls. With no more, a field such as `constructor` is missing. */
const BARE = Object.create(null, { hasOwnProperty: { value: Object.prototype.hasOwnProperty } });

/** Runs a JMESPath query. A list or mapping that it picks whole comes back as it was, with its floats and its key order. */
export function queryJson(data: Value, expression: string): Value {
  const originals = new Map<unknown, Value>();

  function toQueried(value: Value): unknown {
    if (value instanceof WholeFloat) return value.value;
    if (!(value instanceof Map || Array.isArray(value))) return value;
    const plain = Array.isArray(value)
      ? value.map(toQueried)
      : Object.setPrototypeOf(
          Object.fromEntries(Array.from(value, ([key, item]) => [str(key), toQueried(item)])),
          BARE,
        );
    originals.set(plain, value);
    return plain;
  }

  function fromQueried(plain: unknown): Value {
    // The objects that a query itself makes still have JavaScript's prototype.
    if (plain === undefined || typeof plain === 'function' || plain === Object.prototype) return null;
    if (typeof plain !== 'object' || plain === null || plain instanceof Uint8Array) return plain as Value;
    if (originals.has(plain)) return originals.get(plain) as Value;
    if (Array.isArray(plain)) return plain.map(fromQueried);
    return new Map(Object.entries(plain).map(([key, item]) => [key, fromQueried(item)]));
  }

  try {
    return fromQueried(jmespath.search(toQueried(data), expression));
  } catch (cause) {
    throw new UserError(`Invalid jmespath expression: ${messageOf(cause)}`, { cause });
  }
}
