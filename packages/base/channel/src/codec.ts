import { pack, unpack } from '@saltern/codecs';
import type { Loose, Mapping, Value } from '@saltern/values';

/** A message is a list: a name, and its arguments. A child answers a call with `reply` or `fault`. */
export interface Codec {
  encode(message: readonly unknown[]): Uint8Array;
  decode(bytes: Buffer): unknown[];
}

/** Where a message has plain objects: for a list or an object, the same of each part; otherwise null. */
type Shape = null | Shape[] | Map<string, Shape>;

function shapeOf(part: unknown): Shape {
  if (Array.isArray(part)) {
    const shapes = part.map(shapeOf);
    return shapes.some(Boolean) ? shapes : null;
  }
  if (typeof part !== 'object' || part === null || Object.getPrototypeOf(part) !== Object.prototype) return null;
  return new Map(Object.entries(part).map(([name, field]) => [name, shapeOf(field)]));
}

function restored(part: Value, shape?: Shape): unknown {
  if (!shape) return part;
  if (Array.isArray(shape)) return (part as Value[]).map((item, index) => restored(item, shape[index]));
  return Object.fromEntries(
    Array.from(part as Mapping, ([name, field]) => [name, restored(field, shape.get(name as string))]),
  );
}

/** Between Saltern's processes. msgpack makes a mapping of a plain object, so the message's shape goes with it. */
export const VALUES: Codec = {
  encode: (message) => pack([shapeOf(message), ...(message as Loose[])]),
  decode(bytes) {
    const [shape, ...message] = unpack(bytes) as [Shape, ...Value[]];
    return restored(message, shape) as unknown[];
  },
};
