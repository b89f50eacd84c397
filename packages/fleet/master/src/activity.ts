import { setImmediate as letOthersRun } from 'node:timers/promises';
import { slices } from '@saltern/store';
import type { Parts, Service } from './parts.ts';

const UPKEEP_MS = 300_000;

/** A write that fails has been logged, and costs only some precision. */
export async function noteSeen({ store, keys }: Parts<'keys' | 'store'>, minion: string): Promise<void> {
  if (keys.acceptedKeyOf(minion) !== undefined) await store.activity.noteSeen(minion).catch(() => {});
}

/** Notes who is connected, as a master that dies notes nobody's leaving. Removes old counts and lists of packages. */
export const startActivityUpkeep: Service<Parts<'keys' | 'presence' | 'store'>> = async (parts) => {
  const { keys, presence, store } = parts;
  let isStopped = false;
  async function keepUp(): Promise<void> {
    const here = keys.entries().filter(({ minion, status }) => status === 'accepted' && presence.readyDaemon(minion));
    for (const some of slices(here))
      if (!isStopped) await Promise.all(some.map(({ minion }) => noteSeen(parts, minion)));
    await store.activity.removeOldCounts();
    while (!isStopped && (await store.packages.removeUnused())) await letOthersRun();
  }
  const timer = setInterval(() => keepUp().catch(() => {}), UPKEEP_MS).unref();
  return () => {
    isStopped = true;
    clearInterval(timer);
  };
};
