import { type Call, type Condition, type JobRequest, type JobUpdate, noReturnText } from '@saltern/client';
import { PLAN_KEYWORD, withPlan } from '@saltern/jobs';
import { equals, repr, str, UserError, type Value } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import { PolicyRefusal } from '../audit/refusals.ts';
import type { JobDriver } from '../jobs/driver.ts';
import { relayTo } from '../jobs/watching.ts';
import { JobTally } from '../orchestration/job-outcome.ts';
import type { Parts } from '../parts.ts';
import { carriesKey, publicCall } from '../private-keys.ts';
import { type RunnerContext, RunnerResult } from '../runners/define.ts';
import { requirePlan, type StoredPlan } from './records.ts';
import { assertMayUse, judgingAs } from './rights.ts';

type Needs = Parts<'jobs' | 'settings' | 'store'>;

const appliedAlready = ({ id, appliedBy, jid }: StoredPlan): UserError =>
  new UserError(
    `The plan ${id} has been applied already${appliedBy ? ` by ${repr(appliedBy)}` : ''}${jid ? `, as job ${jid}` : ''}`,
  );

export function assertMayApply(
  plan: StoredPlan,
  requester: Requester,
  runnerCall: Call,
  parts: Parts<'settings'>,
): void {
  const { id } = plan;
  assertMayUse(plan, requester, runnerCall);
  if (plan.appliedBy !== undefined) throw appliedAlready(plan);
  // One person is the same with and without sudo.
  const [author, applier] = [plan.user, requester.user].map((user) => user.replace(/^sudo_/, ''));
  if (parts.settings.plan_second_person && author === applier) {
    throw new PolicyRefusal(`${repr(plan.user)} made the plan ${id}, and by plan_second_person may not apply it`, {
      hint: `Somebody else can run: salt-run plan.apply ${id}`,
    });
  }
}

async function openPlan(id: string, requester: Requester, runnerCall: Call, parts: Needs): Promise<StoredPlan> {
  const plan = await requirePlan(id, parts);
  assertMayApply(plan, requester, runnerCall, parts);
  return plan;
}

async function claim(plan: StoredPlan, { user }: Requester, { store }: Needs): Promise<void> {
  if (!(await store.plans.claim(plan.id, user))) throw appliedAlready(plan);
}

/** The plan is used up only once nothing else refuses its job. */
async function submit(
  plan: StoredPlan,
  job: JobRequest,
  requester: Requester,
  watcher: (update: JobUpdate) => void,
  parts: Needs,
): Promise<JobDriver | undefined> {
  const driver = await parts.jobs.submit(job, judgingAs(requester, job.calls[0] as Call, plan.call), watcher, {
    beforeStoring: () => claim(plan, requester, parts),
  });
  if (driver) await parts.store.plans.noteJob(plan.id, driver.job.jid);
  return driver;
}

/** For a job that names its plan itself, as that of `salt --confirm` does. */
export async function submitPlanned(
  job: JobRequest,
  requester: Requester,
  watcher: (update: JobUpdate) => void,
  parts: Needs,
): Promise<JobDriver | undefined> {
  const [call, ...others] = job.calls;
  if (!call || others.length > 0) throw new UserError("A plan's job has only one function");
  const id = str(call.kwargs.get(PLAN_KEYWORD) ?? '');
  const plan = await openPlan(id, requester, { fun: 'plan.apply', args: [id], kwargs: new Map() }, parts);
  const partsOf = ({ fun, args, kwargs }: Call): Value => [fun, [...args], kwargs];
  const isSame =
    equals(partsOf(publicCall(withPlan(call, id))), partsOf(withPlan(plan.call, id))) &&
    job.targetType === 'list' &&
    equals([job.target].flat().sort(), plan.changing.toSorted());
  if (!isSame) throw new UserError(`This is not the job of the plan ${id}`, { hint: `Run: salt-run plan.apply ${id}` });
  return submit(plan, job, requester, watcher, parts);
}

/** Rolls a plan out. Unless it waits for the end, there are no returns. */
export async function applyPlan(
  id: string,
  { waits, ...options }: Partial<JobRequest> & { readonly waits: boolean },
  { requester, call, ...parts }: RunnerContext<keyof Needs>,
): Promise<RunnerResult> {
  const plan = await openPlan(id, requester, call, parts);
  if (carriesKey(plan.call)) throw new UserError(`The arguments of the plan ${id} are secret, and were not stored`);
  if (plan.changing.length === 0) {
    await claim(plan, requester, parts);
    return new RunnerResult({ jid: null, returns: {} }, {});
  }
  const targeting = { target: plan.changing, targetType: 'list' };
  const job = { ...options, ...targeting, calls: [withPlan(plan.call, id)], compound: false, user: requester.user };
  const [tally, statuses] = [new JobTally(), new Map<string, number>()];
  function send(update: JobUpdate): void {
    tally.take(update);
    if (update.type === 'target' && update.retcode) statuses.set(update.minion, Math.min(update.retcode, 255));
  }
  const { watcher, ended } = relayTo({ send, closed: new AbortController().signal });
  const driver = await submit(plan, job, requester, watcher, parts);
  if (!driver) throw new UserError(`No minion of the plan ${id} can be given it`);
  if (!waits) {
    driver.unwatch(watcher);
    return new RunnerResult({ jid: driver.job.jid }, {});
  }
  await ended;

  const { jid } = driver.job;
  const { minions, halted, aftermath } = tally.outcome();
  function* returns(): Generator<[string, Value]> {
    for (const { minion, condition, value } of minions) {
      const instead = noReturnText(condition as Condition, jid) ?? 'Minion did not run. [Skipped]';
      yield [minion, value === undefined ? instead : value];
    }
  }
  const bad = minions.filter(({ failed, condition }) => failed || condition !== 'returned');
  // As `salt` does, a batch gives the highest status of any minion.
  const highest = driver.job.plan.batched ? [...statuses.values()].reduce((a, b) => Math.max(a, b), 1) : 1;
  return new RunnerResult(
    { jid, returns: await parts.gather(returns()), halted, aftermath: aftermath?.length ? aftermath : undefined },
    { retcode: bad.length > 0 ? highest : 0 },
  );
}
