// All timers follow from stored conditions, so a restart needs nothing else. Writes keep their order, and nobody is
// told of a thing before it is on disk. Drains, undos and restores are ordinary jobs, and each one's id is in the
// rollout's record before that job is stored, so the next master starts no other.

import type { JobOffer, JobReturn } from '@saltern/bus';
import { type Call, isOver, type JobUpdate, UnavailableError } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import type { JobRecords } from '@saltern/store';
import { timerMs } from '@saltern/values';
import type { EventBus } from '../events.ts';
import type { Presence } from '../fleet/presence.ts';
import { carriesKey } from '../private-keys.ts';
import type { Rollout, RolloutEvent, Target } from '../rollout/machine.ts';
import { mustBeUndoable } from '../rollout/safeguards.ts';
import { hasErrand } from '../rollout/target.ts';
import { announceAftermath, announceBatch, announceReturn } from './announcements.ts';
import { countedRun } from './counted-run.ts';
import type { ErrandEnd, ErrandOrder } from './errand-order.ts';
import { becomesHealthy, type Probed } from './health-check.ts';
import { Pace } from './pace.ts';
import type { JobNews } from './questions.ts';
import { columnsOf, type Job, updateOf } from './records.ts';

export interface DriverParts {
  readonly records: JobRecords;
  readonly presence: Presence;
  readonly events: EventBus;
  readonly settings: MasterSettings;
  readonly log: Logger;
  /** Runs a rollout's health check once on one minion. */
  probe(job: Job, minion: string, call: Call, signal: AbortSignal): Promise<Probed>;
  killProbe(job: Job, minion: string): void;
  runErrand(order: ErrandOrder): Promise<ErrandEnd>;
  /** The job's end is in the store. */
  onOver(jid: string): void;
}

const RECHECK_MS = 250;
/** An offer that goes through another master must outlast that one's lease. */
const FROZEN_MASTER_NOTICED_MS = 14_000;
/** None of these has started, and so after a crash each is as good as `waiting`, which is what the store has. Not so if drained. */
const UNSTORED = ['waiting', 'parked', 'offered'];

/** Carries out one rollout's decisions: the store, the sockets and the clock are all here. */
export class JobDriver {
  /** The job's process on each minion that has named it. */
  readonly pids = new Map<string, number>();
  private readonly watchers = new Set<(update: JobUpdate) => void>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  /** The minions whose drain, undo or restore is being seen to. */
  private readonly errands = new Set<string>();
  private readonly stopping = new AbortController();
  private readonly backlog: { event: RolloutEvent; result?: JobReturn }[] = [];
  private readonly offer: JobOffer;
  private readonly offers = new Pace<Target>((target) => {
    if (this.rollout.target(target.minion) === target) this.attendTo(target, true);
  });
  /** A minion that falls back to its old version is away for long, and its return says why. */
  private readonly isUpgrade: boolean;
  /** Then its returns may show the key too, as in a file's diff. */
  readonly carriesKey: boolean;
  /** False when the store turned it down, as the job has passed to another master. */
  private lastWrite = Promise.resolve(true);
  private announceLoss = (): void => {};
  readonly lost = new Promise<void>((resolve) => {
    this.announceLoss = resolve;
  });

  constructor(
    readonly job: Job,
    readonly rollout: Rollout,
    private readonly parts: DriverParts,
    /** It is taken up after a master's death or restart, when minions get longer to come back. */
    private readonly isRecovered: boolean,
    /** In a cluster, what every write is fenced by. */
    readonly lease?: string,
  ) {
    const { calls, compound, user, peer, target, targetType, returners, returnerOptions } = job.request;
    this.isUpgrade = calls.some(({ fun }) => fun === 'minion.upgrade');
    this.carriesKey = calls.some(carriesKey);
    // A list would tell each minion of all the others, and grow with the square of the fleet. Each gets its own name.
    this.offer = {
      jid: job.jid,
      calls,
      compound,
      user,
      peer,
      target: typeof target === 'string' ? target : [],
      targetType,
      returners,
      returnerOptions,
      rebootSeconds: job.plan.batched || job.plan.health ? parts.settings.reboot_timeout : undefined,
      mustBeUndoable: mustBeUndoable(job.plan) || undefined,
      cutOffMs: job.plan.cutOffMs,
    } as JobOffer;
  }

  begin(): void {
    announceBatch(this.parts.events, this.job, this.isRecovered ? 'recover' : 'start', this.rollout);
    for (const target of this.rollout.allTargets()) {
      if (target.condition === 'not_connected' && this.isWatched()) this.tell(updateOf(target));
      this.attendTo(target);
    }
    this.handle({ type: 'begun' });
  }

  /** Resolves once all that has been decided so far is in the store. */
  stored(): Promise<boolean> {
    return this.lastWrite;
  }

  /** As `stored`, but asks the store whether the job is still this master's even when there is nothing to write. */
  confirmed(): Promise<boolean> {
    return this.lease === undefined ? this.lastWrite : this.parts.records.confirm(this.lease);
  }

  isWatched(): boolean {
    return this.watchers.size > 0;
  }

  watch(watcher: (update: JobUpdate) => void): void {
    this.watchers.add(watcher);
  }

  unwatch(watcher: (update: JobUpdate) => void): void {
    this.watchers.delete(watcher);
  }

  /** Watchers hear of things in order, and only of what would outlast a crash. */
  tell(update: JobUpdate): void {
    if (this.isWatched()) this.whenStored(() => this.relay(update));
  }

  /** Also for updates of the master that has taken the job over. */
  relay(update: JobUpdate): void {
    for (const watcher of this.watchers) watcher(update);
  }

  take(news: JobNews): void {
    const target = this.rollout.target(news.minion);
    if (target && news.type === 'started') this.pids.set(news.minion, news.pid);
    else if (target?.condition === 'running' && news.type === 'progress') this.tell(news);
  }

  /** An event that acting on another one raises waits its turn, so that a row of absent minions cannot overflow the stack. */
  handle(event: RolloutEvent, result?: JobReturn): void {
    if (this.stopping.signal.aborted || this.backlog.push({ event, result }) > 1) return;
    try {
      for (const next of this.backlog) this.decide(next.event, next.result);
    } finally {
      this.backlog.length = 0;
    }
  }

  minionLeft(minion: string): void {
    const target = this.rollout.target(minion);
    if (target?.condition === 'offered')
      this.handle({
        type: 'unreachable',
        minion,
        isExpected: this.job.plan.batched || this.isExpected(minion, this.parts.presence.listenedMs()),
      });
    else if (target?.condition === 'running') this.attendTo(target);
  }

  /** For a health check that is given up: it may no longer start, and is killed if it has. */
  endProbe(minion: string): void {
    this.handle({ type: 'unreachable', minion, isExpected: false });
    this.handle({ type: 'stopped', reason: 'it took too long' });
    const target = this.rollout.target(minion);
    if (target?.condition === 'running') this.attendTo(target);
  }

  /** The master is stopping; the next one goes on from the store. */
  abandon(): void {
    this.stopping.abort();
    this.offers.stop();
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  /** Another master has the job now, or soon will. */
  lose(): void {
    this.abandon();
    this.announceLoss();
  }

  private whenStored(act: () => void): void {
    void this.lastWrite.then((isStored) => isStored && act());
  }

  private decide(event: RolloutEvent, result?: JobReturn): void {
    const { targets, statusChanged } = this.rollout.advance(event);
    // The machine lists the target of the event first, and a return that it turned down not at all.
    const returned = event.type === 'returned' && event.minion === targets[0]?.minion ? targets[0] : undefined;
    // Not a loop: after one over a whole fleet, Node 20 would optimize and deoptimize this for each later event.
    targets.forEach((target) => {
      this.store(target, target === returned ? result : undefined);
    });
    const wave = targets.filter(
      ({ condition, minion }) => condition === 'offered' && this.parts.presence.isConnected(minion),
    );
    if (wave.length > 0) this.tell({ type: 'wave', minions: wave.map(({ minion }) => minion) });
    targets.forEach((target) => {
      if (this.rollout.target(target.minion) === target) this.attendTo(target);
    });
    if (statusChanged) this.storeStatus();
  }

  private store(target: Target, result?: JobReturn): void {
    const { records, events } = this.parts;
    if (this.job.plan.drain || !UNSTORED.includes(target.condition)) {
      const change = columnsOf(target, result);
      change.run = result && countedRun(this.job.request, result);
      this.lastWrite = records.saveTarget(this.job.jid, target.minion, change, this.lease);
    }
    if (target.condition !== 'offered' && this.isWatched()) this.tell(updateOf(target, result));
    if (!result) return;
    this.whenStored(() => {
      announceReturn(events, this.job, target.minion, result);
      announceBatch(events, this.job, 'progress', this.rollout);
    });
  }

  private storeStatus(): void {
    const { status, reason } = this.rollout;
    const { records, events, onOver } = this.parts;
    const change = { status, reason: reason ?? null, finished_ms: isOver(status) ? Date.now() : null };
    this.lastWrite = records.saveStatus(this.job.jid, change, this.lease);
    this.tell({ type: 'status', status, reason });
    if (status !== 'complete' && status !== 'halted') return;
    this.abandon();
    this.whenStored(() => {
      announceAftermath(events, this.job, this.rollout.allTargets());
      announceBatch(events, this.job, status, this.rollout);
      announceBatch(events, this.job, 'done', this.rollout);
      onOver(this.job.jid);
    });
  }

  /** Starts what a target's condition calls for. All of it follows from the stored condition, and so survives a restart. */
  private attendTo(target: Target, isItsTurn = false): void {
    const { minion, condition, hold } = target;
    if (this.stopping.signal.aborted) return;
    const { presence, settings, probe } = this.parts;
    const { plan } = this.job;
    const mayStayAway = hold === 'rebooting' || (this.isUpgrade && condition === 'running');
    const awayMs = (mayStayAway ? settings.reboot_timeout : settings.gather_job_timeout) * 1000;
    clearTimeout(this.timers.get(minion));
    this.timers.delete(minion);
    if (hold === undefined && (condition === 'waiting' || condition === 'returned')) return;
    const isConnected = presence.isConnected(minion);
    if (condition === 'offered' && isConnected && !isItsTurn) {
      this.offers.add(target);
      return;
    }
    const since = presence.listenedMs();

    if (condition === 'offered' && isConnected) {
      const leastMs = presence.readyDaemon(minion) ? 0 : FROZEN_MASTER_NOTICED_MS;
      this.after(minion, Math.max(plan.timeoutMs + awayMs, leastMs), {
        type: 'unreachable',
        minion,
        isExpected: false,
      });
      presence.offer(minion, this.offer);
    } else if (
      condition === 'offered' ||
      (condition === 'draining' && !isConnected && !target.errand && !this.errands.has(minion))
    )
      this.handle({ type: 'unreachable', minion, isExpected: this.isExpected(minion, since) });
    else if (condition === 'parked') {
      if (isConnected) this.handle({ type: 'connected', minion });
      else
        this.after(
          minion,
          Math.max(plan.batched ? Math.min(plan.timeoutMs, awayMs) : 0, this.queuedUntil() - Date.now()),
          { type: 'expired', minion },
          () => this.isExpected(minion, since),
        );
    } else if (condition === 'running' && !isConnected) {
      // One that is cut off comes back only after its run, its wait and its undo.
      const waitMs = plan.cutOffMs === undefined ? awayMs : plan.cutOffMs + settings.reboot_timeout * 1000;
      this.after(minion, waitMs, { type: 'overdue', minion }, () => presence.isExpected(minion));
    } else if (condition === 'running' && this.job.parent && this.rollout.status === 'stopping') {
      this.parts.killProbe(this.job, minion);
    } else if (hasErrand(target)) void this.seeToErrand(target);
    else if (hold === 'resting') this.after(minion, plan.restMs, { type: 'rested', minion });
    else if (hold === 'checking' && plan.health) {
      const { call } = plan.health;
      const checked = becomesHealthy(
        plan.health,
        (signal) => probe(this.job, minion, call, signal),
        this.stopping.signal,
        () => presence.listenedMs(),
      );
      void checked.then(({ passed, said, jid }) => {
        if (!passed && !this.stopping.signal.aborted) {
          this.parts.log
            .child({ jid: this.job.jid, minion })
            .warn(`${minion} did not pass the health check of job ${this.job.jid}: ${said}`);
          this.tell({ type: 'unhealthy', minion, said });
        }
        this.handle({ type: 'checked', minion, healthy: passed, jid });
      });
    }
  }

  private async seeToErrand(target: Target): Promise<void> {
    const { minion, hold } = target;
    const [{ jid }, stopped] = [this.job, this.stopping.signal];
    if (this.errands.has(minion)) return;
    this.errands.add(minion);
    const note = async (errand: string): Promise<void> => {
      this.handle({ type: 'sent', minion, jid: errand });
      if (!(await this.confirmed()) || stopped.aborted) throw new UnavailableError(`Job ${jid} is another master's`);
    };
    const { event, said } = await this.parts.runErrand({ rollout: this.job, target, stopped, note });
    this.errands.delete(minion);
    if (said !== undefined && !stopped.aborted) {
      this.parts.log.child({ jid, minion }).warn(`Job ${jid} failed at ${hold} ${minion}: ${said}`);
      this.tell({ type: 'setback', minion, said });
    }
    this.handle({ ...event, minion });
  }

  /** A daemon that is back and still has the job is no longer waited for. */
  minionHolds(minion: string): void {
    const target = this.rollout.target(minion);
    if (target?.condition === 'running') this.attendTo(target);
    else this.handle({ type: 'found', minion });
  }

  private after(minion: string, delayMs: number, event: RolloutEvent, isTooEarly?: () => boolean): void {
    const { presence } = this.parts;
    const dueAt = presence.listenedMs() + delayMs;
    const fire = (): void => {
      const leftMs = Math.ceil(dueAt - presence.listenedMs());
      if (leftMs > 0) this.after(minion, leftMs, event, isTooEarly);
      else if (presence.isUnsure() || isTooEarly?.()) this.after(minion, RECHECK_MS, event, isTooEarly);
      else this.handle(event);
    };
    this.timers.set(minion, setTimeout(fire, timerMs(delayMs)));
  }

  private queuedUntil(): number {
    return this.job.createdMs + this.job.plan.queueOfflineMs;
  }

  private isExpected(minion: string, since: number): boolean {
    const { presence } = this.parts;
    if (Date.now() < this.queuedUntil() || presence.isAwaited(minion)) return true;
    return (this.isRecovered || presence.listenedMs() - since < this.job.plan.timeoutMs) && presence.hasDaemon(minion);
  }
}
