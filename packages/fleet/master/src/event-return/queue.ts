import { Child } from '@saltern/channel';
import { Compactor, type Packed, pack, unpack } from '@saltern/codecs';
import { matchesGlob } from '@saltern/text';
import { messageOf, timerMs, type Value } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { masterIdOf } from '../runs/master-id.ts';
import type { EventReturnCalls } from './worker.ts';

export type EventReturnParts = Parts<'config' | 'events' | 'log' | 'ownCommand' | 'settings'>;

const MOST_WAITING = 10_000;
/** Compressed. */
const MOST_WAITING_BYTES = 64 * 2 ** 20;
const BYTES_A_CALL = 4 * 2 ** 20;
const TIMEOUT_MS = 60_000;

/** Hands the master's events to the process of `event_return`, in order. Gives how to stop, which hands over the rest. */
export function queueEvents({ config, events, log, ownCommand, settings }: EventReturnParts): () => Promise<void> {
  const { event_return_whitelist: only, event_return_blacklist: never, event_return_queue: batchSize } = settings;
  const waiting: Packed[] = [];
  let [compactor, waitingBytes] = [new Compactor(), 0];
  let child: Child<EventReturnCalls> | undefined;
  let sending: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let dropped = 0;

  async function send(): Promise<void> {
    const id = await masterIdOf(settings);
    clearTimeout(timer);
    timer = undefined;
    if (dropped > 0) log.error(`event_return cannot keep up, and has lost ${dropped} events`);
    dropped = 0;
    if (!child?.isAlive) child = new Child([...ownCommand('orchestration-process'), 'event-return']);
    // All that waits now, but unpacked only a few megabytes at a time.
    for (let left = waiting.length; left > 0; ) {
      let count = 0;
      for (let bytes = 0; count < left && bytes < BYTES_A_CALL; count++) bytes += waiting[count]?.size ?? 0;
      left -= count;
      const some = waiting.splice(0, count);
      for (const { heldBytes } of some) waitingBytes -= heldBytes;
      if (waiting.length === 0) compactor = new Compactor();
      const events = some.map((held) => unpack(held.bytes()) as [string, Value]).map(([tag, data]) => ({ tag, data }));
      await child.call('send', [config.given, id, events], { ms: TIMEOUT_MS });
    }
  }

  function flush(): void {
    sending ??= send()
      .catch((error) => log.error(`event_return has lost events: ${messageOf(error)}`))
      .then(() => {
        sending = undefined;
        consider();
      });
  }

  function consider(): void {
    if (waiting.length === 0 || sending) return;
    const longestMs = settings.event_return_queue_max_seconds * 1000;
    if (waiting.length >= Math.min(batchSize, MOST_WAITING) || waitingBytes > MOST_WAITING_BYTES / 2) flush();
    else if (longestMs > 0) timer ??= setTimeout(flush, timerMs(longestMs));
  }

  // Its own events alone, so that a cluster stores each once.
  const stopListening = events.listenToOwn((event) => {
    const fits = (glob: string): boolean => matchesGlob(glob, event.tag);
    if ((only.length > 0 && !only.some(fits)) || never.some(fits)) return;
    try {
      if (waiting.length >= MOST_WAITING || waitingBytes > MOST_WAITING_BYTES) dropped++;
      else {
        const held = compactor.held(pack([event.tag, event.data]));
        waiting.push(held);
        waitingBytes += held.heldBytes;
      }
    } catch (error) {
      log.error(`event_return has lost the event ${event.tag}: ${messageOf(error)}`);
    }
    consider();
  });
  return async () => {
    stopListening();
    await sending;
    if (waiting.length > 0) flush();
    await sending;
    child?.close(TIMEOUT_MS);
  };
}
