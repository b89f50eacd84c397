import type { Call, JobRequest } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { NEW_PLAN, PLAN_KEYWORD } from '@saltern/jobs';
import type { JobAction, JobActionsAnswer, JobWords } from '@saltern/overview';
import { isMapping, mapping, str, UserError } from '@saltern/values';
import { assertPermitted } from '../jobs/permission.ts';
import { type StoredJob, targetOfRow } from '../jobs/records.ts';
import { requireJob } from '../jobs/watching.ts';
import { scopeOf } from '../overview/state-runs.ts';
import type { Parts } from '../parts.ts';
import { isStoredInPart } from '../private-keys.ts';
import type { Target } from '../rollout/target.ts';
import { ORCHESTRATION_ENTRY } from '../runs/causes.ts';
import { type Asker, passes } from './rights.ts';
import { jobWordsOf } from './words.ts';

type Context = Asker & Parts<'data' | 'presence' | 'records'>;

const STEERING = ['pause', 'resume', 'stop', 'retry'] as const;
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

/** On the minions that started the run and are not undone yet, with the same care as the run had. */
function undoOf({ jid, request, plan }: StoredJob, targets: readonly Target[]): JobRequest | undefined {
  const minions = targets
    .filter(({ condition }) => ['returned', 'interrupted', 'silent'].includes(condition))
    .flatMap(({ minion, undo }) => (undo === 'undone' || undo === 'needless' ? [] : minion));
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

export async function jobToRepeat(jid: string, isUndo: boolean, { records }: Parts<'records'>): Promise<JobWords> {
  const job = await requireJob(records, jid);
  const undo = isUndo ? undoOf(job, (await records.targetsOf(jid)).map(targetOfRow)) : undefined;
  const words = isUndo ? undo && jobWordsOf(undo) : againOf(job);
  if (words) return words;
  throw new UserError(isUndo ? `Job ${jid} has left nothing to undo` : `Job ${jid} cannot be written as one call`);
}

export async function jobActionsOf(jid: string, context: Context): Promise<JobActionsAnswer> {
  const { requester, records, matcher } = context;
  const job = await requireJob(records, jid);
  const { request, plan } = job;
  const targets = (await records.targetsOf(jid)).map(targetOfRow);
  const mayCall = (verb: string, more = {}): boolean => {
    const call: Call = { fun: `batch.${verb}`, args: [], kwargs: mapping({ jid, ...more }) };
    return passes(() => requester.assertMayCall('runner', call));
  };
  function maySubmit(asked: JobRequest, among: readonly string[]): boolean {
    const { minions } = matcher.resolve({ target: among, targetType: 'list' });
    const selection = { plan, targets, matched: minions, minions, missing: [], leftOut: [] };
    return passes(() => assertPermitted(requester, asked, selection, context));
  }
  const namesOf = (some: readonly Target[]): string[] => some.map(({ minion }) => minion);
  const left = targets.filter(({ failed, undo, condition }) => failed || undo || condition === 'skipped');
  const undo = undoOf(job, targets);

  const allowed: JobAction[] = STEERING.filter(
    (verb) => mayCall(verb) && (verb !== 'retry' || (!isStoredInPart(request) && maySubmit(request, namesOf(left)))),
  );
  if (mayCall('release', { minion: (left[0] ?? targets[0])?.minion })) allowed.push('release');
  if (maySubmit(request, namesOf(targets)) && againOf(job)) allowed.push('again');
  if (undo && maySubmit(undo, [undo.target].flat())) allowed.push('undo');
  return { allowed, plan: planOf(job), orchestration: orchestrationOf(request) };
}
