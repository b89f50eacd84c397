import { type Condition, isAtWork, isOver, type JobStatus } from '@saltern/client';
import type { Plan } from './plan.ts';
import { type Change, changed, changeFor, hasStarted, heldBack, type Target, type TargetEvent } from './target.ts';
import { WaitingLine } from './waiting-line.ts';

export type { Target };

export type RolloutEvent =
  | { readonly type: 'begun' | 'paused' | 'resumed' }
  | { readonly type: 'stopped'; readonly reason: string }
  | (TargetEvent & { readonly minion: string });

/** What an event changed, for the driver to store and act on. */
interface Decisions {
  readonly targets: readonly Target[];
  readonly statusChanged: boolean;
}

const NOT_STARTED: readonly Condition[] = ['waiting', 'parked', 'not_connected', 'not_drained', 'skipped'];
/** After that the store may be far behind the minions, and a rollout that it has as halted have long succeeded. */
const STORE_WAS_RESTORED = /the store was restored/;

/** It has one of the undo's slots. A minion that is unhealthy has none, so that it keeps no other from its undo. */
const isBeingUndone = ({ undo, hold }: Target): boolean =>
  undo !== undefined && undo !== 'silent' && (hold === 'resting' || isAtWork(hold));

/**
 * A job over its minions; a plain job is one whose window holds them all. It has no clock and does no I/O, the same
 * events always give the same decisions, and a minion's event costs the same however many targets there are.
 */
export class Rollout {
  private readonly targets = new Map<string, Target>();
  private readonly line: WaitingLine;
  private readonly undoLine: WaitingLine;
  private isUndoing = false;
  private lastTurn = 0;
  private readonly counts = {
    toStart: 0,
    started: 0,
    slots: 0,
    busy: 0,
    resting: 0,
    failed: 0,
    failedStarted: 0,
    skipped: 0,
    undoing: 0,
  };
  private changed: Target[] = [];

  constructor(
    private readonly plan: Plan,
    targets: Iterable<Target>,
    public status: JobStatus = 'running',
    public reason?: string,
  ) {
    this.line = new WaitingLine(plan.perGroup ?? Infinity);
    this.undoLine = new WaitingLine(plan.perGroup ?? Infinity);
    for (const target of targets) {
      this.put(target);
      this.lastTurn = Math.max(this.lastTurn, target.turn ?? 0);
    }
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
      if ((before === 'running' || event.type === 'begun') && this.status !== 'running') this.withdrawOffers();
      this.fillSlots();
      this.finishIfIdle();
    }
    return { targets: this.changed, statusChanged: this.status !== before };
  }

  private apply(event: RolloutEvent): void {
    if ('minion' in event) {
      const target = this.targets.get(event.minion);
      const { plan, counts } = this;
      const rest = plan.restMs > 0 && counts.toStart + this.undoLine.length > 0 ? 'resting' : undefined;
      const change = target && changeFor(target, event, { plan, rest, mayStart: this.status === 'running' });
      if (change) this.put(changed(target, change));
    } else if (event.type === 'begun') {
      const hasBegun = ({ undo }: Target): boolean => undo !== undefined && undo !== 'needless';
      if (this.plan.undoesOnFailure && !this.isUndoing && [...this.targets.values()].some(hasBegun)) this.beginUndo();
    } else if (event.type === 'stopped') this.stop(event.reason);
    else if (event.type === 'paused' && this.status === 'running') this.status = 'paused';
    else if (event.type === 'resumed' && this.status === 'paused') this.status = 'running';
  }

  private put(target: Target): void {
    const old = this.targets.get(target.minion);
    if (old) this.count(old, -1);
    this.count(target, 1);
    this.targets.set(target.minion, target);
    this.changed.push(target);
    if (this.isUndoing && target.undo === 'due' && old?.undo !== 'due') this.undoLine.join(target.group, target.minion);
    if (target.condition !== 'waiting' || target.hold !== undefined) return;
    if (old?.hold !== undefined) this.line.putBack(target.group, target.minion);
    else this.line.join(target.group, target.minion);
  }

  private count(target: Target, by: 1 | -1): void {
    const { condition, hold, failed, group } = target;
    const { counts } = this;
    const isStarted = !NOT_STARTED.includes(condition);
    if (condition === 'waiting' || condition === 'parked') counts.toStart += by;
    if (condition === 'skipped') counts.skipped += by;
    if (isStarted) counts.started += by;
    if (failed) counts.failed += by;
    if (failed && (isStarted || condition === 'not_drained')) counts.failedStarted += by;
    if (isAtWork(hold)) counts.busy += by;
    if (hold === 'resting') counts.resting += by;
    if (hold === undefined) return;
    counts.slots += by;
    this.line.occupy(group, by);
    if (!isBeingUndone(target)) return;
    counts.undoing += by;
    this.undoLine.occupy(group, by);
  }

  private stop(reason: string): void {
    if (this.status !== 'stopping') [this.status, this.reason] = ['stopping', reason];
  }

  /** A minion that has not claimed its job has not started it, and its claim is refused from here on. */
  private withdrawOffers(): void {
    for (const target of [...this.targets.values()].reverse())
      if (target.hold === 'job' && !hasStarted(target)) this.put({ ...target, ...heldBack(target, this.plan) });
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
    if (this.isUndoing) this.fillUndoSlots();
    for (let free = this.status === 'running' ? this.freeSlots() : 0; free > 0; free--) {
      const minion = this.line.next();
      if (minion === undefined) return;
      const target = this.targets.get(minion) as Target;
      const start: Change = this.plan.drain
        ? { condition: 'draining', hold: 'draining' }
        : { condition: 'offered', hold: 'job' };
      this.put(
        changed(target, this.plan.batched || this.plan.undoesOnFailure ? { turn: ++this.lastTurn, ...start } : start),
      );
    }
  }

  /** A minion that was never connected says nothing of the run, unless the budget counts it. */
  private callsForUndo(): boolean {
    const { toStart, skipped, failedStarted, failed } = this.counts;
    const { undoesOnFailure, maxFailures = Infinity } = this.plan;
    return undoesOnFailure === true && (toStart + skipped + failedStarted > 0 || failed > maxFailures);
  }

  /** Also for an undo that a master before this one has begun, and may have stored only a part of. */
  private beginUndo(): void {
    this.stop('a minion failed, and the run is undone');
    this.skipTheRest();
    const isWithheld = STORE_WAS_RESTORED.test(this.reason ?? '');
    const started = [...this.targets.values()].filter(hasStarted);
    for (const target of started.sort((one, other) => (other.turn ?? 0) - (one.turn ?? 0))) {
      const hasEnded = target.condition === 'returned' || target.condition === 'interrupted';
      const undo = target.undo ?? (isWithheld ? 'withheld' : hasEnded ? 'due' : 'silent');
      if (undo !== target.undo) this.put({ ...target, undo });
      if (undo === 'due') this.undoLine.join(target.group, target.minion);
    }
    this.isUndoing = true;
  }

  private fillUndoSlots(): void {
    const { sizes, drain } = this.plan;
    while (this.counts.undoing < (sizes.at(-1) ?? 1)) {
      const minion = this.undoLine.next();
      if (minion === undefined) return;
      const target = this.targets.get(minion) as Target;
      const isDrained = target.isDrained || (!drain && this.plan.restore !== undefined) || undefined;
      this.put({ ...target, undo: 'under_way', isDrained, hold: drain && !isDrained ? 'draining' : 'undoing' });
    }
  }

  private skipTheRest(): void {
    for (const target of this.targets.values()) {
      if (target.condition === 'waiting' || target.condition === 'parked')
        this.put({ ...target, condition: 'skipped' });
      else if (target.hold === 'resting') this.put({ ...target, hold: undefined });
    }
  }

  private finishIfIdle(): void {
    const { busy, toStart, resting } = this.counts;
    if (busy > 0 || this.undoLine.length > 0) return;
    if (toStart > 0 && this.status !== 'stopping') {
      const mayGoOn = this.status === 'paused' || resting > 0 || toStart > this.line.length;
      if (mayGoOn) return;
      this.stop('no slot is left: silent or unhealthy minions keep theirs');
    }
    if (!this.isUndoing && this.callsForUndo()) {
      this.beginUndo();
      this.fillUndoSlots();
      if (this.counts.busy > 0) return;
    }
    this.skipTheRest();
    if (this.counts.skipped > 0) [this.status, this.reason] = ['halted', this.reason ?? 'a restore failed'];
    else [this.status, this.reason] = ['complete', undefined];
  }
}
