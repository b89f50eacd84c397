import { Child } from '@saltern/channel';
import type { BusEvent } from '@saltern/client';
import { matchesGlob } from '@saltern/text';
import { messageOf } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { masterIdOf } from '../runs/master-id.ts';
import type { EventReturnCalls } from './worker.ts';

export type EventReturnParts = Parts<'config' | 'events' | 'log' | 'ownCommand' | 'settings'>;

const MOST_WAITING = 10_000;
const TIMEOUT_MS = 60_000;

/** Hands the master's events to the process of `event_return`, in order. Gives how to stop, which hands over the rest. */
export function queueEvents({ config, events, log, ownCommand, settings }: EventReturnParts): () => Promise<void> {
  const { event_return_whitelist: only, event_return_blacklist: never, event_return_queue: batchSize } = settings;
  const waiting: BusEvent[] = [];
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
    await child.call('send', [config.given, id, waiting.splice(0)], { ms: TIMEOUT_MS });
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
    if (waiting.length >= Math.min(batchSize, MOST_WAITING)) flush();
    else if (longestMs > 0) timer ??= setTimeout(flush, longestMs);
  }

  // Its own events alone, so that a cluster stores each once.
  const stopListening = events.listenToOwn((event) => {
    const fits = (glob: string): boolean => matchesGlob(glob, event.tag);
    if ((only.length > 0 && !only.some(fits)) || never.some(fits)) return;
    if (waiting.length < MOST_WAITING) waiting.push(event);
    else dropped++;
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
