import type { Call } from '@saltern/client';
import { PLAN_LIFETIME_MS } from '@saltern/jobs';
import type { PlanAnswer, PlanChangesAnswer, PlanGroup, PlannedState, PlanRow } from '@saltern/overview';
import { isMapping, isTruthy, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import { clipped, TextBudget, textOf } from '../overview/leaves.ts';
import type { Parts } from '../parts.ts';
import { assertMayApply } from '../plans/apply.ts';
import { isExpired, planOfRow, requirePlan, type StoredPlan } from '../plans/records.ts';
import { assertMayUse, mayUse } from '../plans/rights.ts';
import { slsOf } from '../plans/views.ts';
import { namesOf } from './names.ts';

// A plan is shown to those whom `plan.list` and `plan.show` would show it.

type Context = Parts<'settings' | 'store'> & { readonly requester: Requester };

const GROUPS_A_PAGE = 10;
const MOST_FAILURES = 50;
const LONGEST_LINE = 500;
const LONGEST_FAILURE = 4000;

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
  const plans = (await store.plans.all()).filter(({ id }) => !isExpired(id)).map(planOfRow);
  return plans.filter((plan) => mayUse(plan, requester, runnerCall('list'))).map(rowOf);
}

async function openPlan(id: string, context: Context): ReturnType<typeof requirePlan> {
  const plan = await requirePlan(id, context);
  assertMayUse(plan, context.requester, runnerCall('show', id));
  return plan;
}

export async function planAnswerOf(id: string, context: Context): Promise<PlanAnswer> {
  const plan = await openPlan(id, context);
  const madeMs = Date.parse(id.replace(/^(.{4})(..)(..)(..)(..)(..).*/, '$1-$2-$3T$4:$5:$6Z'));
  const answer = {
    ...rowOf(plan),
    expires_ms: madeMs + PLAN_LIFETIME_MS,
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

const listAt = (fields: Mapping, name: string): Value[] => [fields.get(name) ?? []].flat();
const lineAt = (fields: Mapping, name: string): string => clipped(str(fields.get(name) ?? ''), LONGEST_LINE);

function groupOf(group: Mapping): PlanGroup {
  const budget = new TextBudget();
  function stateOf(state: Mapping): PlannedState {
    const changes = state.get('changes') ?? null;
    return {
      id: lineAt(state, 'id'),
      fun: lineAt(state, 'function'),
      name: lineAt(state, 'name'),
      comment: budget.text(str(state.get('comment') ?? '')),
      changes: isTruthy(changes) ? budget.leaves(changes) : [],
      obstacle: state.get('undoable') ? undefined : lineAt(state, 'obstacle'),
      opaque: state.get('opaque') === true,
    };
  }
  return {
    minions: namesOf(listAt(group, 'minions').map(str)),
    states: listAt(group, 'states').filter(isMapping).map(stateOf),
    unforeseen: listAt(group, 'unforeseen')
      .filter(isMapping)
      .map((state) => `${lineAt(state, 'function')} ${lineAt(state, 'id')}`),
  };
}

export async function planChangesOf(id: string, page: number, context: Context): Promise<PlanChangesAnswer> {
  const outcome = (await openPlan(id, context)).outcome() as Mapping;
  const groups = listAt(outcome, 'groups').filter(isMapping);
  const failed = outcome.get('failed') as Mapping;
  const byCause = new Map<string, string[]>();
  for (const [minion, cause] of failed) {
    const why = clipped(str(cause), LONGEST_FAILURE);
    if (!byCause.get(why)?.push(str(minion))) byCause.set(why, [str(minion)]);
  }
  return {
    groups: groups.slice((page - 1) * GROUPS_A_PAGE, page * GROUPS_A_PAGE).map(groupOf),
    group_count: groups.length,
    pages: Math.ceil(groups.length / GROUPS_A_PAGE),
    unchanged: namesOf(listAt(outcome, 'unchanged').map(str)),
    failed_count: failed.size,
    failures: [...byCause]
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, MOST_FAILURES)
      .map(([why, minions]) => ({ why, minions: namesOf(minions) })),
  };
}
