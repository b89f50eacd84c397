import { type Condition, type Hold, isOver, type JobStatus } from '@saltern/client';
import type { Plan } from './plan.ts';
import { WaitingLine } from './waiting-line.ts';

export interface Target {
  readonly minion: string;
  /** Its value of the grain that `--batch-per` names. */
  readonly group: string;
  readonly condition: Condition;
  readonly hold?: Hold;
  readonly failed: boolean;
}

export type TargetEvent =
  | { readonly type: 'claimed' | 'rebooting' | 'connected' | 'expired' | 'overdue' | 'found' | 'rested' | 'released' }
  | { readonly type: 'unreachable'; readonly isExpected: boolean }
  | { readonly type: 'returned'; readonly failed: boolean; readonly interrupted: boolean }
  | { readonly type: 'checked'; readonly healthy: boolean };

export type RolloutEvent =
  | { readonly type: 'begun' | 'paused' | 'resumed' }
  | { readonly type: 'stopped'; readonly reason: string }
  | (TargetEvent & { readonly minion: string });

/** What an event changed, for the driver to store and act on. */
export interface Decisions {
  readonly targets: readonly Target[];
  readonly statusChanged: boolean;
}

type Change = Pick<Target, 'condition' | 'hold' | 'failed'>;

const NOT_DELIVERED: Change = { condition: 'not_connected', hold: undefined, failed: true };
const NOT_STARTED: readonly Condition[] = ['waiting', 'parked', 'not_connected', 'skipped'];
const RETURNABLE: readonly Condition[] = ['offered', 'running', 'silent'];

/**
 * A job over its minions; a plain job is one whose window holds them all. It has no clock and does no I/O, the same
 * events always give the same decisions, and a minion's event costs the same however many targets there are.
 */
export class Rollout {
  private readonly targets = new Map<string, Target>();
  private readonly line: WaitingLine;
  private readonly counts = {
    toStart: 0,
    started: 0,
    slots: 0,
    busy: 0,
    resting: 0,
    failed: 0,
    failedStarted: 0,
    skipped: 0,
  };
  private changed: Target[] = [];

  constructor(
    private readonly plan: Plan,
    targets: Iterable<Target>,
    public status: JobStatus = 'running',
    public reason?: string,
  ) {
    this.line = new WaitingLine(plan.perGroup ?? Infinity);
    for (const target of targets) this.put(target);
  }

  target(minion: string): Target | undefined {
    return this.targets.get(minion);
  }

  allTargets(): Iterable<Target> {
    return this.targets.values();
  }

  progress(): { total: number; failed: number; left: number; active: number } {
    const { failed, toStart, busy } = this.counts;
    return { total: this.targets.size, failed, left: toStart, active: busy };
  }

  advance(event: RolloutEvent): Decisions {
    const before = this.status;
    this.changed = [];
    if (!isOver(before)) {
      this.apply(event);
      this.stopIfOverBudget();
      if (before === 'running' && this.status !== 'running') this.withdrawOffers();
      this.fillSlots();
      this.finishIfIdle();
    }
    return { targets: this.changed, statusChanged: this.status !== before };
  }

  private apply(event: RolloutEvent): void {
    if ('minion' in event) {
      const target = this.targets.get(event.minion);
      const change = target && this.changeFor(target, event);
      if (change) this.put({ ...target, ...change });
    } else if (event.type === 'stopped') this.stop(event.reason);
    else if (event.type === 'paused' && this.status === 'running') this.status = 'paused';
    else if (event.type === 'resumed' && this.status === 'paused') this.status = 'running';
  }

  /** Nothing for an event that is late, repeated or out of turn. */
  private changeFor({ condition, hold, failed }: Target, event: TargetEvent): Partial<Change> | false {
    switch (event.type) {
      case 'claimed':
        // A minion claims before it starts, so one that was written off and claims only now never ran the job.
        return condition === 'offered' ? { condition: 'running' } : condition === 'silent' && NOT_DELIVERED;
      case 'rebooting':
        return condition === 'running' && { hold: 'rebooting' };
      case 'unreachable':
        return condition === 'offered' && (event.isExpected ? { condition: 'parked', hold: undefined } : NOT_DELIVERED);
      case 'connected':
        return condition === 'parked' && { condition: 'waiting' };
      case 'expired':
        return condition === 'parked' && NOT_DELIVERED;
      case 'overdue':
        // It may still be working, so it keeps its slot.
        return condition === 'running' && { condition: 'silent', hold: 'silent', failed: true };
      case 'found':
        return condition === 'silent' && { condition: 'running', hold: 'job', failed: false };
      case 'returned': {
        const next = event.interrupted ? 'interrupted' : 'returned';
        const nextHold = this.plan.health ? 'checking' : this.restIfWanted();
        return RETURNABLE.includes(condition) && { condition: next, hold: nextHold, failed: event.failed };
      }
      case 'checked':
        return (
          hold === 'checking' && {
            hold: event.healthy ? this.restIfWanted() : 'unhealthy',
            failed: failed || !event.healthy,
          }
        );
      case 'rested':
        return hold === 'resting' && { hold: undefined };
      case 'released':
        return (hold === 'silent' || hold === 'unhealthy') && { hold: undefined };
    }
  }

  private restIfWanted(): Hold | undefined {
    return this.plan.restMs > 0 && this.counts.toStart > 0 ? 'resting' : undefined;
  }

  private put(target: Target): void {
    const old = this.targets.get(target.minion);
    if (old) this.count(old, -1);
    this.count(target, 1);
    this.targets.set(target.minion, target);
    this.changed.push(target);
    if (target.condition !== 'waiting') return;
    if (old?.condition === 'offered') this.line.putBack(target.group, target.minion);
    else this.line.join(target.group, target.minion);
  }

  private count({ condition, hold, failed, group }: Target, by: 1 | -1): void {
    const { counts } = this;
    const isStarted = !NOT_STARTED.includes(condition);
    if (condition === 'waiting' || condition === 'parked') counts.toStart += by;
    if (condition === 'skipped') counts.skipped += by;
    if (isStarted) counts.started += by;
    if (failed) counts.failed += by;
    if (failed && isStarted) counts.failedStarted += by;
    if (hold === 'job' || hold === 'rebooting' || hold === 'checking') counts.busy += by;
    if (hold === 'resting') counts.resting += by;
    if (hold === undefined) return;
    counts.slots += by;
    this.line.occupy(group, by);
  }

  private stop(reason: string): void {
    if (this.status !== 'stopping') [this.status, this.reason] = ['stopping', reason];
  }

  /** A minion that has not claimed its job has not started it, and its claim is refused from here on. */
  private withdrawOffers(): void {
    for (const target of [...this.targets.values()].reverse())
      if (target.condition === 'offered') this.put({ ...target, condition: 'waiting', hold: undefined });
  }

  private stopIfOverBudget(): void {
    const { failhard, maxFailures = Infinity } = this.plan;
    const { failed, failedStarted } = this.counts;
    if (failhard && failedStarted > 0) this.stop('a minion failed, and failhard is set');
    else if (failed > maxFailures) this.stop(`${failed} failed, and at most ${maxFailures} may`);
  }

  /** Each size but the last is a step that must end before the next begins. The last is a sliding window. */
  private freeSlots(): number {
    const { started, slots, busy, resting } = this.counts;
    let stepStart = 0;
    for (const [index, size] of this.plan.sizes.entries()) {
      const isLast = index === this.plan.sizes.length - 1;
      if (isLast || started < stepStart + size) {
        // A silent or unhealthy canary ends the rollout, unless the operator has said how many failures may pass.
        const unfinished = this.plan.maxFailures === undefined ? slots : busy + resting;
        if (index > 0 && started === stepStart && unfinished > 0) return 0;
        return isLast ? size - slots : Math.min(size - slots, stepStart + size - started);
      }
      stepStart += size;
    }
    return 0;
  }

  private fillSlots(): void {
    for (let free = this.status === 'running' ? this.freeSlots() : 0; free > 0; free--) {
      const minion = this.line.next();
      if (minion === undefined) return;
      this.put({ ...(this.targets.get(minion) as Target), condition: 'offered', hold: 'job' });
    }
  }

  private finishIfIdle(): void {
    const { busy, toStart, resting } = this.counts;
    if (busy > 0) return;
    if (toStart > 0 && this.status !== 'stopping') {
      const mayGoOn = this.status === 'paused' || resting > 0 || toStart > this.line.length;
      if (mayGoOn) return;
      this.stop('no slot is left: silent or unhealthy minions keep theirs');
    }
    for (const target of this.targets.values()) {
      if (target.condition === 'waiting' || target.condition === 'parked')
        this.put({ ...target, condition: 'skipped' });
      else if (target.hold === 'resting') this.put({ ...target, hold: undefined });
    }
    if (this.counts.skipped > 0) this.status = 'halted';
    else [this.status, this.reason] = ['complete', undefined];
  }
}
