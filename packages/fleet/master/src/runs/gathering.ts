import type { ResultPart } from '@saltern/client';
import { pack } from '@saltern/codecs';
import type { Value } from '@saltern/values';
import { giveWay } from '../turns.ts';

/** Beyond this a mapping goes to its caller in parts. For one who cannot take those, there is the higher limit. */
const [WHOLE_MIB, MOST_MIB] = [8, 32];

export type SendPart = (part: ResultPart) => Promise<void>;
export type Entries = AsyncIterable<readonly [string, Value]> | Iterable<readonly [string, Value]>;

/**
 * Makes a mapping for a run's result, such as a fleet's returns, without holding a large one. That is sent ahead, and
 * the sentence that stands for it is replaced by the caller's client. Events and the store have the sentence.
 */
export async function gather(entries: Entries, jid: string, sendPart?: SendPart): Promise<Value> {
  const mebibytes = sendPart ? WHOLE_MIB : MOST_MIB;
  const insteadOf = `VALUE_TRIMMED: this part of run ${jid} has over ${mebibytes} MiB, and only a caller that waits gets it`;
  let waiting: [Value, Value][] = [];
  let bytes = 0;
  const isLarge = (): boolean => bytes > mebibytes * 2 ** 20;
  for await (const [key, value] of entries) {
    waiting.push([key, value]);
    if (!isLarge()) bytes += pack(value).length;
    if (isLarge()) {
      for (const entry of waiting) await sendPart?.({ insteadOf, entry }).then(() => giveWay());
      waiting = [];
    }
    await giveWay();
  }
  return isLarge() ? insteadOf : new Map(waiting);
}
