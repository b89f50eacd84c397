import type { JobReturn } from '@saltern/bus';
import { whyNotUndone } from '@saltern/client';
import type { LooseRecord } from '@saltern/values';
import type { EventBus } from '../events.ts';
import type { Rollout, Target } from '../rollout/machine.ts';
import { type Job, shownCall } from './records.ts';

type BatchStage = 'new' | 'start' | 'progress' | 'recover' | 'complete' | 'halted' | 'done';

export function announceJob(
  events: EventBus,
  { jid, parent, request }: Job,
  minions: string[],
  missing: string[],
): void {
  if (parent) return;
  const { target: tgt, targetType: tgt_type, user, metadata } = request;
  events.emit(`salt/job/${jid}/new`, () => ({
    jid,
    tgt,
    tgt_type,
    user,
    ...shownCall(request),
    minions,
    missing,
    metadata,
  }));
}

export function announceReturn(
  events: EventBus,
  { jid, parent, request }: Job,
  id: string,
  result: JobReturn,
  more: LooseRecord = {},
): void {
  if (parent) return;
  events.emit(`salt/job/${jid}/ret/${id}`, () => {
    const { fun, arg } = shownCall(request, ({ args, kwargs }) => (kwargs.size > 0 ? [...args, kwargs] : [...args]));
    const { value, retcode, outputter } = result;
    const { user, metadata } = request;
    return {
      cmd: '_return',
      id,
      jid,
      fun,
      fun_args: arg,
      return: value,
      retcode,
      success: retcode === 0,
      out: outputter,
      user,
      metadata,
      ...more,
    };
  });
}

/** What a rollout has made of each minion that it was to undo, or has left drained. It need not have had batches. */
export function announceAftermath(events: EventBus, { jid, request }: Job, targets: Iterable<Target>): void {
  const { user, metadata } = request;
  for (const { minion: id, undo, undoJid, isDrained } of targets) {
    const common = () => ({ jid, id, fun: shownCall(request).fun, user, metadata });
    const reason = whyNotUndone(undo);
    if (undo)
      events.emit(`salt/batch/${jid}/${reason ? 'not_undone' : 'undone'}/${id}`, () => ({
        ...common(),
        undo,
        undo_jid: undoJid,
        reason,
      }));
    if (isDrained) events.emit(`salt/batch/${jid}/still_drained/${id}`, common);
  }
}

export function announceBatch(
  events: EventBus,
  { jid, plan, request }: Job,
  stage: BatchStage,
  rollout: Rollout,
): void {
  if (!plan.batched) return;
  events.emit(`salt/batch/${jid}/${stage}`, () => {
    const { status, reason } = rollout;
    const common = {
      jid,
      fun: shownCall(request).fun,
      user: request.user,
      metadata: request.metadata,
      status,
      reason,
      ...rollout.progress(),
    };
    if (stage === 'progress') return common;
    const those = (...conditions: string[]): string[] =>
      [...rollout.allTargets()].filter(({ condition }) => conditions.includes(condition)).map(({ minion }) => minion);
    const down = new Set(those('not_connected'));
    const { metadata } = request;
    const available_minions = [...rollout.allTargets()].map(({ minion }) => minion).filter((id) => !down.has(id));
    // Programs that manage fleets through Salt read these two, and know exactly these keys.
    const atStart = { available_minions, down_minions: [...down], metadata };
    if (stage === 'start') return atStart;
    const atEnd = { ...atStart, done_minions: those('returned', 'interrupted'), timedout_minions: those('silent') };
    return stage === 'done' ? atEnd : { ...common, ...atEnd, skipped_minions: those('skipped') };
  });
}
