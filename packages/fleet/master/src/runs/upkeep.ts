import { jidAt, PLAN_LIFETIME_MS } from '@saltern/jobs';
import { describeError } from '@saltern/values';
import type { Parts, Service } from '../parts.ts';

/** A run whose master has died reads as interrupted at once. This gives it an end, from which it can expire. */
async function endOrphans({ store, cluster }: Parts<'cluster' | 'store'>): Promise<void> {
  const masters = new Set((await store.runs.unfinished()).map(({ master }) => master));
  for (const master of masters) if (!cluster.isAlive(master)) await store.runs.interrupt(master, Date.now());
}

const LOOK_FOR_ORPHANS_MS = 600_000;

export const startRunUpkeep: Service<Parts<'cluster' | 'log' | 'store'>> = async (parts) => {
  const warn = (error: unknown): void => parts.log.warn(describeError(error));
  const removePlans = (): Promise<void> => parts.store.plans.removeBefore(jidAt(Date.now() - PLAN_LIFETIME_MS));
  await endOrphans(parts);
  await removePlans().catch(warn);
  const look = (): unknown => endOrphans(parts).then(removePlans).catch(warn);
  const timer = setInterval(look, LOOK_FOR_ORPHANS_MS);
  return () => clearInterval(timer);
};
