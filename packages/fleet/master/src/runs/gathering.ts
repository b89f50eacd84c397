import type { ResultPart } from '@saltern/client';
import { pack, unpack } from '@saltern/codecs';
import { type Mapping, UserError, type Value } from '@saltern/values';
import { giveWay } from '../turns.ts';

/** Beyond this a mapping goes to its caller in parts. For one who cannot take those, there is the higher limit. */
const [WHOLE_MIB, MOST_MIB] = [8, 32];

/** A value as the store has it. Unpacking a fleet's returns only to pack them again would fill the heap with garbage. */
export class PackedValue {
  constructor(readonly bytes: Buffer) {}
}

export type SendPart = (part: ResultPart) => Promise<void>;
type Entry = readonly [string, Value | PackedValue];
export type Entries = AsyncIterable<Entry> | Iterable<Entry>;

/**
 * Makes a mapping for a run's result, such as a fleet's returns, without holding a large one. That is sent ahead, and
 * the sentence that stands for it is replaced by the caller's client. Events and the store have the sentence. A caller
 * that waits and cannot take parts gets an error, and never the sentence for a result.
 */
export async function gather(
  entries: Entries,
  jid: string,
  { sendPart, isAsync }: { readonly sendPart?: SendPart; readonly isAsync?: boolean },
): Promise<Value> {
  const mebibytes = sendPart ? WHOLE_MIB : MOST_MIB;
  const insteadOf = `VALUE_TRIMMED: this part of run ${jid} has over ${mebibytes} MiB, and only a caller that waits gets it`;
  const waiting = new Map<string, Buffer>();
  let bytes = 0;
  const isLarge = (): boolean => bytes > mebibytes * 2 ** 20;
  async function send(key: string, packed: Buffer): Promise<void> {
    await sendPart?.({ insteadOf, entry: [key, packed] });
    await giveWay();
  }
  for await (const [key, value] of entries) {
    const packed = value instanceof PackedValue ? value.bytes : pack(value);
    if (isLarge()) {
      await send(key, packed);
      continue;
    }
    waiting.set(key, packed);
    bytes += packed.length;
    await giveWay();
    if (!isLarge()) continue;
    if (!sendPart && !isAsync) throw new UserError(`The result of run ${jid} is larger than ${mebibytes} MiB`);
    for (const entry of waiting) await send(...entry);
    waiting.clear();
  }
  if (isLarge()) return insteadOf;
  const whole: Mapping = new Map();
  for (const [key, packed] of waiting) {
    whole.set(key, unpack(packed));
    await giveWay();
  }
  return whole;
}
