import { createHash } from 'node:crypto';
import { fields, value } from '@saltern/bus';
import { type Call, type Condition, type JobRequest, LEFT_OUT, noReturnText } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { isPlannable, isStateRun, NEW_PLAN, PLAN_KEYWORD, readResults, withPlan } from '@saltern/jobs';
import type { MinionOutcome } from '@saltern/orchestration';
import { isTruthy, type LooseRecord, str, toValue, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import type { Requester } from '../access/requester.ts';
import { runWholeJob } from '../orchestration/whole-job.ts';
import type { Parts } from '../parts.ts';
import { publicCall, withoutKeys } from '../private-keys.ts';
import { giveWay } from '../turns.ts';
import type { PlanRequest } from './records.ts';
import { judgingAs } from './rights.ts';

const head = { id: z.string(), function: z.string(), name: value };

/** A minion may send anything. */
const forecastSchema = fields({
  states: z.array(
    fields({
      ...head,
      changes: value,
      undoable: z.boolean(),
      comment: z.string().optional(),
      obstacle: z.string().optional(),
      opaque: z.boolean().optional(),
    }),
  ),
  unforeseen: z.array(fields(head)),
});

const TOO_OLD = 'This minion cannot make or apply a plan: its release of Saltern is too old';

function whyNoForecast({ condition, value }: MinionOutcome, jid: string): string {
  if (value === undefined)
    return noReturnText(condition as Condition, jid) ?? `It was not previewed, and is ${condition}`;
  if (!isStateRun(value)) {
    const text = [value].flat().map(str).join('\n');
    return text.includes(`not valid: ${PLAN_KEYWORD}`) ? TOO_OLD : text;
  }
  const failures = readResults(value).filter(({ result }) => result === false);
  return failures.map(({ comment }) => str(comment)).join('\n') || TOO_OLD;
}

/** `outcomes` are sorted by minion. */
async function sortOut(outcomes: readonly MinionOutcome[], jid: string) {
  const groups = new Map<string, { minions: string[]; states: LooseRecord[]; unforeseen?: LooseRecord[] }>();
  const [unchanged, failed] = [[] as string[], new Map<string, string>()];
  for (const outcome of outcomes) {
    await giveWay();
    const forecast = outcome.failed ? undefined : forecastSchema.safeParse(outcome.value).data;
    if (!forecast) failed.set(outcome.minion, whyNoForecast(outcome, jid));
    else if (forecast.states.length === 0) unchanged.push(outcome.minion);
    else {
      const { states, unforeseen } = forecast;
      const key = createHash('sha256').update(pack(forecast)).digest('base64');
      const group = groups.get(key) ?? { minions: [] as string[], states, unforeseen: unforeseen[0] && unforeseen };
      groups.set(key, group);
      group.minions.push(outcome.minion);
    }
  }
  return { groups: [...groups.values()].sort((a, b) => b.minions.length - a.minions.length), unchanged, failed };
}

function assertPlannable({ fun, kwargs }: Call): void {
  if (!isPlannable(fun)) throw new UserError(`A plan is of one state run, such as state.apply, and not of ${fun}`);
  const odd = ['test', 'mock', 'concurrent', PLAN_KEYWORD].find((name) => isTruthy(kwargs.get(name)));
  if (odd) throw new UserError(`A plan takes no \`${odd}\``);
}

/** Previews the call, and stores and gives what came of that. */
export async function createPlan(
  call: Call,
  spread: Omit<JobRequest, 'calls' | 'compound' | 'user'>,
  requester: Requester,
  { jobs, matcher, store }: Parts<'jobs' | 'matcher' | 'store'>,
): Promise<Value> {
  assertPlannable(call);
  const { user } = requester;
  // With `test`, a minion that knows nothing of plans changes nothing either.
  const sent = withPlan({ ...call, kwargs: new Map(call.kwargs).set('test', true) }, NEW_PLAN);
  const job = { ...spread, calls: [sent], compound: false, user };
  const { jid: id, minions: outcomes } = await runWholeJob(jobs, job, judgingAs(requester, sent, call));
  const minions = outcomes.map(({ minion }) => minion);
  if (id === undefined)
    throw new UserError('No minions matched the target', {
      hint: minions.length > 0 ? `${LEFT_OUT}: ${minions.join(', ')}` : undefined,
    });
  const sorted = await sortOut(outcomes, id);
  const outcome = withoutKeys(toValue({ id, user, minions, ...sorted }));
  const changing = sorted.groups.flatMap((group) => group.minions);
  const { missing, leftOut } = await matcher.search(spread);
  const unknown = new Set([...missing, ...leftOut]);
  const known = outcomes.flatMap((each) => (unknown.has(each.minion) && each.value === undefined ? [] : each.minion));
  const request: PlanRequest = { user, call: publicCall(call), minions: known, changing };
  await store.plans.create({ id, request: pack(request), outcome: pack(outcome) });
  return outcome;
}
