import type { JobRequest } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { NEW_PLAN, PLAN_KEYWORD } from '@saltern/jobs';
import type { JobAction, JobActionsAnswer, JobWords } from '@saltern/overview';
import { isMapping, mapping, str, UserError } from '@saltern/values';
import { assertPermitted } from '../jobs/permission.ts';
import { type StoredJob, targetOfRow } from '../jobs/records.ts';
import { targetsToRetry } from '../jobs/retry.ts';
import { requireJob } from '../jobs/watching.ts';
import { attemptsOf } from '../overview/attempts.ts';
import { scopeOf } from '../overview/state-runs.ts';
import type { Parts } from '../parts.ts';
import { isStoredInPart } from '../private-keys.ts';
import type { Plan } from '../rollout/plan.ts';
import type { Target } from '../rollout/target.ts';
import { ORCHESTRATION_ENTRY } from '../runs/causes.ts';
import { type Asker, passes } from './rights.ts';
import { jobWordsOf } from './words.ts';

type Context = Asker & Parts<'data' | 'presence' | 'records'>;

/** Larger arguments are not worth reading again with each look at a job. */
const MOST_BYTES_TO_TYPE = 256 * 1024;

export function orchestrationOf({ metadata }: JobRequest): string | undefined {
  const jid = isMapping(metadata) ? metadata.get(ORCHESTRATION_ENTRY) : undefined;
  return typeof jid === 'string' ? jid : undefined;
}

function planOf({ jid, request }: StoredJob): string | undefined {
  const id = request.calls[0]?.kwargs.get(PLAN_KEYWORD);
  return id === undefined ? undefined : id === NEW_PLAN ? jid : str(id);
}

/** A plan's jobs are not repeated: that would be a state run that nobody has read. */
function againOf(job: StoredJob): JobWords | undefined {
  const { request } = job;
  const isSmall = pack(request.calls).length <= MOST_BYTES_TO_TYPE;
  return isSmall && !isStoredInPart(request) && planOf(job) === undefined ? jobWordsOf(request) : undefined;
}

const isToUndo = ({ condition, undo }: Target): boolean =>
  ['returned', 'interrupted', 'silent'].includes(condition) && undo !== 'undone' && undo !== 'needless';

/** With the same care as the run had. */
function undoOf({ jid, request, plan }: StoredJob, targets: readonly Target[]): JobRequest | undefined {
  const minions = targets.map(({ minion }) => minion);
  if (scopeOf(request) === undefined || minions.length === 0) return undefined;
  const { user, batchPer, healthCheck, healthTimeoutSeconds, drain, restore } = request;
  return {
    ...{ user, batchPer, healthCheck, healthTimeoutSeconds, drain, restore },
    target: minions,
    targetType: 'list',
    calls: [{ fun: 'state.undo', args: [jid], kwargs: mapping({ missing_ok: true }) }],
    compound: false,
    batch: plan.batched ? plan.sizes.at(-1)?.toString() : undefined,
  };
}

/** A rollout's safeguards are judged too, as when it is submitted. */
async function maySubmit(asked: JobRequest, plan: Plan, among: readonly Target[], context: Context): Promise<boolean> {
  const { minions } = await context.matcher.search({ target: among.map(({ minion }) => minion), targetType: 'list' });
  const selection = { plan, targets: among, matched: minions, minions, missing: [], leftOut: [] };
  return passes(() => assertPermitted(context.requester, asked, selection, context));
}

/** Only for one who may run it, since nothing of its arguments is cut. */
async function wordsFor(
  action: 'again' | 'undo',
  job: StoredJob,
  targets: readonly Target[],
  context: Context,
): Promise<JobWords | undefined> {
  if (action === 'again') return (await maySubmit(job.request, job.plan, targets, context)) ? againOf(job) : undefined;
  const started = targets.filter(isToUndo);
  const undo = undoOf(job, started);
  return undo && (await maySubmit(undo, job.plan, started, context)) ? jobWordsOf(undo) : undefined;
}

export async function jobToRepeat(jid: string, isUndo: boolean, context: Context): Promise<JobWords> {
  const job = await requireJob(context.records, jid);
  const targets = (await context.records.targetsOf(jid)).map(targetOfRow);
  const words = await wordsFor(isUndo ? 'undo' : 'again', job, targets, context);
  if (words) return words;
  const obstacle = isUndo ? 'has left nothing to undo' : 'cannot be written as one call';
  throw new UserError(`Job ${jid} ${obstacle}, or you may not run that on its minions`);
}

export async function jobActionsOf(jid: string, context: Context): Promise<JobActionsAnswer> {
  const { requester, records } = context;
  const job = await requireJob(records, jid);
  const { request, plan } = job;
  const targets = (await records.targetsOf(jid)).map(targetOfRow);
  const left = await targetsToRetry(request.retryOf ? (await attemptsOf(jid, records)).jids : [jid], false, records);
  const mayCall = (verb: string, more = {}): Promise<boolean> =>
    passes(() =>
      requester.assertMayCall('runner', { fun: `batch.${verb}`, args: [], kwargs: mapping({ jid, ...more }) }),
    );
  const verdicts: Record<JobAction, boolean> = {
    pause: await mayCall('pause'),
    resume: await mayCall('resume'),
    stop: await mayCall('stop'),
    release: await mayCall('release', { minion: (left[0] ?? targets[0])?.minion }),
    retry: (await mayCall('retry')) && !isStoredInPart(request) && (await maySubmit(request, plan, left, context)),
    again: (await wordsFor('again', job, targets, context)) !== undefined,
    undo: (await wordsFor('undo', job, targets, context)) !== undefined,
  };
  const allowed = (Object.keys(verdicts) as JobAction[]).filter((action) => verdicts[action]);
  return { allowed, to_retry: left.length, plan: planOf(job), orchestration: orchestrationOf(request) };
}
