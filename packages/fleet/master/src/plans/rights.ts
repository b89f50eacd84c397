import { AccessError, type Call } from '@saltern/client';
import type { Requester } from '../access/requester.ts';
import type { StoredPlan } from './records.ts';

/** Judges the call of a plan's job as the `plain` one that it stands for, whose arguments a rule may limit. */
export const judgingAs = (requester: Requester, sent: Call, plain: Call): Requester => ({
  ...requester,
  assertMayRun: (calls, minions) =>
    requester.assertMayRun(
      calls.map((call) => (call === sent ? plain : call)),
      minions,
    ),
});

/**
 * Whoever may run a call may plan it, as `salt --confirm` does. Another user's plan also takes the right to the runner,
 * since its diffs may show what its author passed as `pillar=`.
 */
export function assertMayUse(plan: StoredPlan, requester: Requester, runnerCall: Call): void {
  if (plan.user !== requester.user) requester.assertMayCall('runner', runnerCall);
  requester.assertMayRun([plan.call], plan.minions);
}

export function mayUse(...asked: Parameters<typeof assertMayUse>): boolean {
  try {
    assertMayUse(...asked);
    return true;
  } catch (error) {
    if (error instanceof AccessError) return false;
    throw error;
  }
}
