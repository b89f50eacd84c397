import { type JobReturn, jobReturn } from '@saltern/bus';
import type { Condition, Hold, JobAccepted, JobRequest, JobStatus, TargetUpdate } from '@saltern/client';
import { pack, unpack } from '@saltern/codecs';
import { hasChanges, isStateRun, joinArguments, statesInReturn } from '@saltern/jobs';
import type { JobRow, TargetChange, TargetFacts, TargetRow } from '@saltern/store';
import type { Mapping, Value } from '@saltern/values';
import { publicCall } from '../private-keys.ts';
import { type Plan, planSchema } from '../rollout/plan.ts';
import type { Course, Target } from '../rollout/target.ts';
import { jobRequestSchema } from './request.ts';

export interface Job {
  readonly jid: string;
  /** The rollout whose health check this is. Such a job is not listed or announced. */
  readonly parent?: string;
  readonly request: JobRequest;
  readonly plan: Plan;
  readonly createdMs: number;
}

export type StoredJob = Job & { readonly status: JobStatus; readonly reason?: string };

export function rowOfJob({ jid, parent, request, plan, createdMs }: Job): JobRow {
  const stored = pack({ ...request, calls: request.calls.map(publicCall) });
  return {
    jid,
    parent: parent ?? null,
    request: stored,
    plan: pack(plan),
    status: 'running',
    reason: null,
    created_ms: createdMs,
    finished_ms: null,
  };
}

export function jobOfRow(row: JobRow): StoredJob {
  return {
    jid: row.jid,
    parent: row.parent ?? undefined,
    request: jobRequestSchema.parse(unpack(row.request)),
    plan: planSchema.parse(unpack(row.plan)),
    createdMs: row.created_ms,
    status: row.status as JobStatus,
    reason: row.reason ?? undefined,
  };
}

/** A Salt minion or one of release 0.1 does not say, but its states show it: some would change, and none has. */
export function wasPreview({ isPreview, value }: Pick<JobReturn, 'isPreview' | 'value'>): boolean {
  if (isPreview !== undefined) return isPreview;
  if (isStateRun(value) && ![...value.values()].some((state) => (state as Mapping).get('result') === null))
    return false;
  const states = statesInReturn(value)?.states ?? [];
  return states.some(({ result }) => result === null) && !states.some((state) => state.result && hasChanges(state));
}

/** Nothing for most jobs. */
export function packCourse({
  turn,
  errand,
  failedCheck,
  isDrained,
  hasFailedRestore,
  undo,
  undoJid,
}: Course): string | undefined {
  if (!(turn || errand || failedCheck || isDrained || hasFailedRestore || undo)) return undefined;
  return JSON.stringify({ turn, errand, failedCheck, isDrained, hasFailedRestore, undo, undoJid });
}

export const unpackCourse = (text: string | null | undefined): Course | undefined =>
  text ? JSON.parse(text) : undefined;

export function columnsOf(target: Omit<Target, 'minion' | 'group'>, result?: JobReturn): TargetChange {
  const { condition, hold, failed } = target;
  return {
    course: packCourse(target),
    condition,
    hold: hold ?? null,
    failed: Number(failed),
    result: result && pack(result),
    previewed: result && Number(wasPreview(result)),
  };
}

export function targetOfRow({ minion, batch_group, condition, hold, failed, course }: TargetFacts): Target {
  return {
    ...unpackCourse(course),
    minion,
    group: batch_group,
    condition: condition as Condition,
    hold: (hold as Hold | null) ?? undefined,
    failed: failed === 1,
  };
}

export const NOT_KEPT = 'The return is not in the store: job_cache is off, or it was damaged';

/** Nothing for a minion that has not returned. */
export function resultOfRow({ condition, failed, result }: TargetRow): JobReturn | undefined {
  if (result !== null) return jobReturn.parse(unpack(result));
  return ['returned', 'interrupted'].includes(condition) ? { value: NOT_KEPT, retcode: failed } : undefined;
}

export function updateOf(target: Target, result?: JobReturn): TargetUpdate {
  const { minion, condition, hold, failed, isDrained, hasFailedRestore, undo, undoJid } = target;
  return {
    type: 'target',
    minion,
    condition,
    hold,
    failed,
    isDrained,
    hasFailedRestore,
    undo,
    undoJid,
    value: result?.value,
    retcode: result?.retcode,
    outputter: result?.outputter,
  };
}

export function acceptedOf({ jid, request, plan }: Job, minions: readonly string[]): JobAccepted {
  const switched = plan.batched && request.batch === undefined && request.batchPer === undefined;
  return {
    type: 'accepted',
    jid,
    minions,
    fun: request.calls.map(({ fun }) => fun).join(),
    batched: plan.batched,
    switched,
    mayUndo: plan.undoesOnFailure,
  };
}

/** A job's `fun` and `arg` as Salt's events and runners show them. */
export function shownCall(
  { calls, compound }: JobRequest,
  join: (call: JobRequest['calls'][number]) => Value[] = joinArguments,
): { fun: Value; arg: Value } {
  const [funs, args] = [calls.map(({ fun }) => fun), calls.map((call) => join(publicCall(call)))];
  return compound ? { fun: funs, arg: args } : { fun: funs[0] ?? '', arg: args[0] ?? [] };
}
