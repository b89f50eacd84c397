import { pack, unpack } from '@saltern/codecs';
import type { Loose, Value } from '@saltern/values';

const bodies = new WeakMap<object, Buffer>();

/** A reply whose fields are packed already, and go to a minion as they are. Whoever reads one has it unpacked then. */
export function packedReply<Reply extends object>(fields: { readonly [Name in keyof Reply]: Uint8Array }): Reply {
  const entries = Object.entries<Uint8Array>(fields);
  const reply = {} as Reply;
  for (const [name, bytes] of entries) {
    let value: Value | undefined;
    Object.defineProperty(reply, name, { enumerable: true, get: () => (value ??= unpack(bytes)) });
  }
  const head = Buffer.of(0x80 + entries.length);
  bodies.set(reply, Buffer.concat([head, ...entries.flatMap(([name, bytes]) => [pack(name), bytes])]));
  return reply;
}

/** The message, in parts of which the second may be on its way to many. */
export function partsOfReply(number: number, reply: Loose): Buffer[] {
  const body = bodies.get(reply as object);
  // A packed list ends with its last item, and `null` takes one byte.
  return body ? [pack(['reply', number, null]).subarray(0, -1), body] : [pack(['reply', number, reply])];
}
