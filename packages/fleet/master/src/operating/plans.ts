import type { Call } from '@saltern/client';
import { msOfJid, PLAN_LIFETIME_MS } from '@saltern/jobs';
import type { PlanAnswer, PlanChangesAnswer, PlanRow } from '@saltern/overview';
import { mapping, UserError } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import { clipped, textOf } from '../overview/leaves.ts';
import type { Parts } from '../parts.ts';
import { assertMayApply } from '../plans/apply.ts';
import { requirePlan, type StoredPlan, unexpiredPlans } from '../plans/records.ts';
import { assertMayUse, mayUse } from '../plans/rights.ts';
import { slsOf } from '../plans/views.ts';
import { pageOf } from './plan-changes.ts';

// A plan is shown to those whom `plan.list` and `plan.show` would show it.

type Context = Parts<'settings' | 'store'> & { readonly requester: Requester };

const LONGEST_LINE = 500;

const runnerCall = (verb: string, id?: string): Call => ({ fun: `plan.${verb}`, args: [], kwargs: mapping({ id }) });

const rowOf = ({ id, user, call, minions, changing, appliedBy, jid }: StoredPlan): PlanRow => ({
  id,
  user,
  function: call.fun,
  sls: clipped(textOf(slsOf(call) ?? ''), LONGEST_LINE),
  minions: minions.length,
  changing: changing.length,
  applied_by: appliedBy,
  jid,
});

export async function planRowsOf({ requester, store }: Context): Promise<PlanRow[]> {
  const plans = await unexpiredPlans(store);
  return plans.filter((plan) => mayUse(plan, requester, runnerCall('list'))).map(rowOf);
}

async function openPlan(id: string, context: Context): ReturnType<typeof requirePlan> {
  const plan = await requirePlan(id, context);
  assertMayUse(plan, context.requester, runnerCall('show', id));
  return plan;
}

export async function planAnswerOf(id: string, context: Context): Promise<PlanAnswer> {
  const plan = await openPlan(id, context);
  const answer = {
    ...rowOf(plan),
    expires_ms: msOfJid(id) + PLAN_LIFETIME_MS,
    needs_second_person: context.settings.plan_second_person,
  };
  try {
    assertMayApply(plan, context.requester, runnerCall('apply', id), context);
    return answer;
  } catch (error) {
    if (error instanceof UserError) return { ...answer, refusal: error.message };
    throw error;
  }
}

export const planChangesOf = async (id: string, page: number, context: Context): Promise<PlanChangesAnswer> =>
  pageOf(await openPlan(id, context), page);
