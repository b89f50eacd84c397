import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOffer, Session } from '@saltern/bus';
import type { ClusterSessions } from '../cluster/cluster.ts';
import { ListeningClock } from './presence-clock.ts';

/** After a master's start, stall or death, how long minions get to come back; and how long after the last one did. */
const FIRST_GRACE_MS = 15_000;
const FURTHER_GRACE_MS = 5000;
const LONGEST_GRACE_MS = 600_000;
/** For reading what came during a stall. */
const CATCHING_UP_MS = 1000;

/** Which minions have a daemon that can take a job now. All times are those of a `ListeningClock`. */
export class Presence {
  private readonly daemons = new Map<string, { readonly session: Session; isReady: boolean }>();
  /** Those that have been ready since this master's start. */
  private readonly seen = new Set<string>();
  /** Those that were connected until a master or the store failed. */
  private readonly moving = new Set<string>();
  /** Each step of a minion's way back prolongs the grace once, so that one that comes and goes holds nobody up. */
  private readonly steps = new Set<string>();
  private readonly clock = new ListeningClock(() => this.wake());
  private graceBeganAt = 0;
  private graceEndsAt = FIRST_GRACE_MS;
  private caughtUpAt = 0;

  constructor(private readonly sessions: Pick<ClusterSessions, 'elsewhere' | 'offer' | 'isUnsure' | 'isComing'>) {}

  listenedMs(): number {
    return this.clock.now();
  }

  /** The session of a daemon that is ready for jobs on this master. */
  readyDaemon(minion: string): Session | undefined {
    const daemon = this.daemons.get(minion);
    return daemon?.isReady ? daemon.session : undefined;
  }

  /** To any master. */
  isConnected(minion: string): boolean {
    return this.readyDaemon(minion) !== undefined || this.sessions.elsewhere.has(minion);
  }

  /** Of the minions that are connected to any master. */
  count(): number {
    let count = this.sessions.elsewhere.size;
    for (const { isReady } of this.daemons.values()) count += Number(isReady);
    return count;
  }

  /** To a minion that is connected. A list of targets is sent as the minion's own name. */
  offer(minion: string, offer: JobOffer): void {
    const session = this.readyDaemon(minion);
    if (session) session.offer(Array.isArray(offer.target) ? { ...offer, target: [minion] } : offer);
    else this.sessions.offer(minion, offer);
  }

  /** A minion's silence means nothing just now. */
  isUnsure(): boolean {
    return this.clock.now() < this.caughtUpAt || this.sessions.isUnsure();
  }

  /** It is ready or signing in, on any master. */
  hasDaemon(minion: string): boolean {
    return this.daemons.has(minion) || this.isConnected(minion) || this.sessions.isComing(minion);
  }

  /** Also of one that is still signing in. */
  daemon(minion: string): Session | undefined {
    return this.daemons.get(minion)?.session;
  }

  /** Not ready, but likely to be soon: it is signing in, or is awaited. */
  isExpected(minion: string): boolean {
    return this.hasDaemon(minion) || this.isAwaited(minion);
  }

  /** It is without a master through no fault of its own, and still has time to sign in. */
  isAwaited(minion: string): boolean {
    const now = this.clock.now();
    if (this.seen.has(minion) && !this.moving.has(minion)) return false;
    // Its sign-in may be waiting for the pillars of thousands of others.
    const isQueued = this.hasDaemon(minion) && !this.steps.has(`ready ${minion}`) && !this.isConnected(minion);
    return now < (isQueued ? this.graceBeganAt + LONGEST_GRACE_MS : this.graceEndsAt);
  }

  /** Waits, for at most this long, until none of these minions is still expected. */
  async settle(minions: readonly string[], timeoutMs: number): Promise<void> {
    const giveUpAt = this.clock.now() + timeoutMs;
    for (const minion of minions) {
      while (!this.isConnected(minion) && this.isExpected(minion) && this.clock.now() < giveUpAt) await sleep(10);
    }
  }

  arrive(session: Session): void {
    this.prolongGrace('arrived', session.id);
    this.daemons.set(session.id, { session, isReady: false });
  }

  /** The minion is ready on some master. */
  notice(minion: string): void {
    this.prolongGrace('ready', minion);
    this.seen.add(minion);
  }

  /** Their master is gone, or could not serve them, and they will try again. */
  expectBack(minions: readonly string[]): void {
    const now = this.clock.now();
    if (minions.length === 0) return;
    if (now >= this.graceEndsAt) this.moving.clear();
    for (const minion of minions) this.moving.add(minion);
    this.steps.clear();
    [this.graceBeganAt, this.graceEndsAt] = [now, now + FIRST_GRACE_MS];
  }

  /** False when the session is not, or no longer, the minion's daemon. */
  markReady(session: Session): boolean {
    const daemon = this.daemons.get(session.id);
    if (daemon?.session !== session) return false;
    this.notice(session.id);
    daemon.isReady = true;
    return true;
  }

  /** False when the session was not the minion's daemon. */
  leave(session: Session): boolean {
    // If a stall has ended the session, the minion must be noted as awaited before it is forgotten.
    this.clock.now();
    return this.daemon(session.id) === session && this.daemons.delete(session.id);
  }

  /** The minions may all have given up on this master meanwhile, and those that were away may have tried in vain. */
  private wake(): void {
    const now = this.clock.now();
    this.caughtUpAt = now + CATCHING_UP_MS;
    if (now < this.graceEndsAt) this.graceEndsAt = now + FIRST_GRACE_MS;
    this.expectBack([...this.daemons.keys(), ...this.sessions.elsewhere.keys()]);
  }

  private prolongGrace(step: 'arrived' | 'ready', minion: string): void {
    const now = this.clock.now();
    if (this.steps.has(`${step} ${minion}`) || !this.isAwaited(minion)) return;
    this.steps.add(`${step} ${minion}`);
    this.graceEndsAt = Math.min(
      Math.max(this.graceEndsAt, now + FURTHER_GRACE_MS),
      this.graceBeganAt + LONGEST_GRACE_MS,
    );
  }
}
