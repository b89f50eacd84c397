import { type Condition, type Hold, isStuck, type UndoStage } from '@saltern/client';
import type { Plan } from './plan.ts';

/** What only a rollout keeps of a minion. It is stored, so fields may only be added. */
export interface Course {
  /** It rises with each minion that gets a slot. */
  readonly turn?: number;
  /** The job that its hold waits for: a drain, a restore or an undo. */
  readonly errand?: string;
  /** The job of the health check that it did not pass. */
  readonly failedCheck?: string;
  readonly isDrained?: boolean;
  readonly hasFailedRestore?: boolean;
  readonly undo?: UndoStage;
  readonly undoJid?: string;
}

export interface Target extends Course {
  readonly minion: string;
  /** Its value of the grain that `--batch-per` names. */
  readonly group: string;
  readonly condition: Condition;
  readonly hold?: Hold;
  readonly failed: boolean;
}

export type UndoOutcome = Extract<UndoStage, 'undone' | 'needless' | 'refused' | 'failed' | 'away' | 'unheard'>;

export type TargetEvent =
  | { readonly type: 'claimed' | 'rebooting' | 'connected' | 'expired' | 'overdue' | 'found' | 'rested' | 'released' }
  | { readonly type: 'unreachable'; readonly isExpected: boolean }
  /** `isAsBefore`: it ran no state, or has undone the run by itself. */
  | {
      readonly type: 'returned';
      readonly failed: boolean;
      readonly interrupted: boolean;
      readonly isAsBefore?: boolean;
    }
  | { readonly type: 'checked'; readonly healthy: boolean; readonly jid?: string }
  | { readonly type: 'sent'; readonly jid: string }
  | { readonly type: 'drained' | 'restored'; readonly outcome: 'done' | 'partly' | 'failed' }
  | { readonly type: 'undone'; readonly outcome: UndoOutcome };

/** What a minion's next step depends on, besides the minion. */
export interface Surroundings {
  readonly plan: Plan;
  readonly mayStart: boolean;
  /** The hold of a slot whose work is done. */
  readonly rest?: 'resting';
}

export type Change = Partial<Omit<Target, 'minion' | 'group'>>;

/** A spread that then adds a field takes Node 20 ten times as long, and this runs several times for each minion. */
export const changed = (target: Target, change: Change): Target => Object.assign({}, target, change);

const RETURNABLE: readonly Condition[] = ['offered', 'running', 'silent'];

export const hasStarted = ({ condition }: Target): boolean =>
  ['running', 'silent', 'returned', 'interrupted'].includes(condition);

export const hasErrand = ({ hold }: Target): boolean =>
  hold === 'draining' || hold === 'restoring' || hold === 'undoing';

/** For a minion that is fit for service. */
const putBack = ({ isDrained }: Change, { restore }: Plan, rest?: Hold): Change =>
  isDrained && restore ? { hold: 'restoring' } : { hold: rest, isDrained: undefined };

/** For one that has had a slot and not started. */
export const heldBack = (target: Change, plan: Plan): Change => ({ condition: 'waiting', ...putBack(target, plan) });

const notDelivered = (target: Target, plan: Plan): Change => ({
  condition: 'not_connected',
  failed: true,
  undo: undefined,
  ...putBack(target, plan),
});

/** Without a health check, how the work went says whether the minion is fit. */
function withoutCheck(target: Target, isSound: boolean, { plan, rest }: Surroundings): Change {
  if (isSound) return putBack(target, plan, rest);
  return { hold: target.isDrained ? 'drained' : rest };
}

const afterWork = (target: Target, isSound: boolean, around: Surroundings): Change =>
  around.plan.health ? { hold: 'checking' } : withoutCheck(target, isSound, around);

function afterDrain(target: Target, outcome: string, { plan, mayStart }: Surroundings): Change {
  const drained = { isDrained: outcome !== 'failed' || undefined };
  const isForUndo = target.undo !== undefined;
  if (outcome !== 'done') {
    const failure: Change = isForUndo ? { undo: 'not_drained' } : { condition: 'not_drained', failed: true };
    return { ...drained, ...failure, ...putBack(drained, plan) };
  }
  if (isForUndo) return { ...drained, hold: 'undoing' };
  return { ...drained, ...(mayStart ? { condition: 'offered', hold: 'job' } : heldBack(drained, plan)) };
}

function afterErrand(target: Target, event: TargetEvent, around: Surroundings): Change | false {
  const { hold, condition, failed, errand } = target;
  if (event.type === 'drained' && hold === 'draining') return afterDrain(target, event.outcome, around);
  if (event.type === 'restored' && hold === 'restoring') {
    if (event.outcome === 'done') return { isDrained: undefined, hold: hasStarted(target) ? around.rest : undefined };
    const next = condition === 'waiting' ? 'skipped' : condition;
    return { condition: next, hold: 'drained', failed: true, hasFailedRestore: true };
  }
  if (event.type !== 'undone' || hold !== 'undoing') return false;
  const { outcome } = event;
  const isSound = outcome === 'undone' || outcome === 'needless' || (outcome !== 'unheard' && !failed);
  const next = outcome === 'away' || outcome === 'unheard' ? withoutCheck : afterWork;
  return { undo: outcome, undoJid: errand, ...next(target, isSound, around) };
}

/** What an event makes of a minion. Nothing for one that is late, repeated or out of turn. */
export function changeFor(target: Target, event: TargetEvent, around: Surroundings): Change | false {
  const { condition, hold, isDrained } = target;
  const { plan } = around;
  switch (event.type) {
    case 'claimed':
      // With no drain before it, the job itself is what a restore follows.
      if (condition === 'offered') return { condition: 'running', ...(plan.restore && { isDrained: true }) };
      // A minion claims before it starts, so one that was written off and claims only now never ran the job.
      return condition === 'silent' && notDelivered(target, plan);
    case 'rebooting':
      return condition === 'running' && { hold: 'rebooting' };
    case 'unreachable':
      if (condition !== 'offered' && (condition !== 'draining' || target.errand !== undefined)) return false;
      if (!event.isExpected) return notDelivered(target, plan);
      return { condition: 'parked', hold: isDrained ? 'job' : undefined };
    case 'connected':
      return condition === 'parked' && { condition: isDrained ? 'offered' : 'waiting' };
    case 'expired':
      return condition === 'parked' && notDelivered(target, plan);
    case 'overdue':
      // It may still be working, so it keeps its slot.
      return condition === 'running' && { condition: 'silent', hold: 'silent', failed: true };
    case 'found':
      return condition === 'silent' && { condition: 'running', hold: 'job', failed: false };
    case 'returned': {
      if (!RETURNABLE.includes(condition)) return false;
      const ended: Change = { condition: event.interrupted ? 'interrupted' : 'returned', failed: event.failed };
      if (target.undo === 'silent' && !event.isAsBefore) return { ...ended, undo: 'due', hold: undefined };
      const undo: Change = event.isAsBefore && plan.undoesOnFailure ? { undo: 'needless' } : {};
      return Object.assign(ended, undo, afterWork(target, !event.failed || event.isAsBefore === true, around));
    }
    case 'checked':
      if (hold !== 'checking') return false;
      return event.healthy
        ? putBack(target, plan, around.rest)
        : { hold: 'unhealthy', failed: true, failedCheck: event.jid };
    case 'rested':
      return hold === 'resting' && { hold: undefined };
    case 'released':
      return isStuck(hold) && { hold: undefined };
    case 'sent':
      return hasErrand(target) && { errand: event.jid };
    default: {
      const change = afterErrand(target, event, around);
      return change && { ...change, errand: undefined };
    }
  }
}
