import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../rollout/plan.ts';

const PAUSE_MS = 1000;

/**
 * Whether a minion passes the check within the timeout and then keeps passing it for the soak time.
 * `probe` runs the check once, and gives up when its signal says so.
 */
export async function becomesHealthy(
  { timeoutMs, soakMs }: NonNullable<Plan['health']>,
  probe: (signal: AbortSignal) => Promise<boolean>,
  stopped: AbortSignal,
): Promise<boolean> {
  const startedAt = performance.now();
  let healthySince: number | undefined;
  while (!stopped.aborted) {
    const passed = await probe(AbortSignal.timeout(Math.max(timeoutMs, PAUSE_MS)));
    const now = performance.now();
    healthySince = passed ? (healthySince ?? now) : undefined;
    if (healthySince === undefined ? now - startedAt >= timeoutMs : now - healthySince >= soakMs) return passed;
    await sleep(PAUSE_MS, undefined, { ref: false });
  }
  return false;
}
