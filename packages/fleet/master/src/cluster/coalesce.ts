import { setTimeout as sleep } from 'node:timers/promises';

const RETRY_MS = 200;

/** Between two tries of what waits for the database, or for a takeover. */
export const pause = (): Promise<undefined> => sleep(RETRY_MS, undefined, { ref: false });

/** Runs `work` for many callers at once: one round at a time, and for each caller one that begins after its call. */
export function coalesced<T>(work: (callers: number) => Promise<T>): () => Promise<T> {
  let running: Promise<unknown> = Promise.resolve();
  let next: { callers: number; done: Promise<T> } | undefined;
  return () => {
    if (!next) {
      const done = running.then(() => {
        const { callers = 0 } = next ?? {};
        next = undefined;
        return work(callers);
      });
      next = { callers: 0, done };
      running = done.catch(() => {});
    }
    next.callers++;
    return next.done;
  };
}
