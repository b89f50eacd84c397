import type { Call } from '@saltern/client';
import { timeOfJid } from '@saltern/jobs';
import type { LooseRecord, Value } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import type { Parts } from '../parts.ts';
import { requirePlan, type StoredPlan, unexpiredPlans } from './records.ts';
import { assertMayUse, mayUse } from './rights.ts';

type Viewer = Parts<'store'> & { readonly requester: Requester; readonly call: Call };

export async function showPlan(id: string, { requester, call, store }: Viewer): Promise<Value> {
  const plan = await requirePlan(id, { store });
  assertMayUse(plan, requester, call);
  return plan.outcome();
}

/** Other arguments, such as `pillar=` or the states themselves, may hold secrets. */
export function slsOf({ fun, args, kwargs }: Call): Value | undefined {
  return /^state\.(apply|sls)$/.test(fun) ? (args[0] ?? kwargs.get('mods')) : undefined;
}

const summaryOf = ({ id, user, call, minions, changing, appliedBy, jid }: StoredPlan): LooseRecord => ({
  id,
  user,
  time: timeOfJid(id),
  function: call.fun,
  sls: slsOf(call) ?? null,
  minions: minions.length,
  changing: changing.length,
  applied: appliedBy !== undefined,
  applied_by: appliedBy ?? null,
  jid: jid ?? null,
});

export async function listPlans({ requester, call, store }: Viewer): Promise<LooseRecord[]> {
  const plans = await unexpiredPlans(store);
  return plans.filter((plan) => mayUse(plan, requester, call)).map(summaryOf);
}
