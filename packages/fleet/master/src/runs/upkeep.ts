import { describeError } from '@saltern/values';
import type { Parts, Service } from '../parts.ts';

/** A run whose master has died reads as interrupted at once. This gives it an end, from which it can expire. */
async function endOrphans({ store, cluster }: Parts<'cluster' | 'store'>): Promise<void> {
  const masters = new Set((await store.runs.unfinished()).map(({ master }) => master));
  for (const master of masters) if (!cluster.isAlive(master)) await store.runs.interrupt(master, Date.now());
}

const LOOK_FOR_ORPHANS_MS = 600_000;

export const startRunUpkeep: Service<Parts<'cluster' | 'log' | 'store'>> = async (parts) => {
  await endOrphans(parts);
  const look = (): unknown => endOrphans(parts).catch((error) => parts.log.warn(describeError(error)));
  const timer = setInterval(look, LOOK_FOR_ORPHANS_MS);
  return () => clearInterval(timer);
};
