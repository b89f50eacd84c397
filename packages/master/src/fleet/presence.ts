import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOffer, Session } from '@saltern/bus';
import type { Seats } from '../cluster/cluster.ts';

/** After a master's start or death, how long minions get to come back; and how long after the last one did. */
const FIRST_GRACE_MS = 15_000;
const FURTHER_GRACE_MS = 5000;
const LONGEST_GRACE_MS = 180_000;

/** Which minions have a daemon that can take a job now. */
export class Presence {
  private readonly daemons = new Map<string, { readonly session: Session; isReady: boolean }>();
  private readonly seen = new Set<string>();
  /** Those that were connected until a master or the store failed. */
  private readonly moving = new Set<string>();
  private graceBeganAt = performance.now();
  private graceEndsAt = this.graceBeganAt + FIRST_GRACE_MS;

  constructor(private readonly seats?: Seats) {}

  /** The session of a daemon that is ready for jobs on this master. */
  readyDaemon(minion: string): Session | undefined {
    const daemon = this.daemons.get(minion);
    return daemon?.isReady ? daemon.session : undefined;
  }

  /** To any master. */
  isConnected(minion: string): boolean {
    return this.readyDaemon(minion) !== undefined || this.seats?.elsewhere.has(minion) === true;
  }

  /** Of the minions that are connected to any master. */
  count(): number {
    let count = this.seats?.elsewhere.size ?? 0;
    for (const { isReady } of this.daemons.values()) count += Number(isReady);
    return count;
  }

  /** To a minion that is connected. A list of targets is sent as the minion's own name. */
  offer(minion: string, offer: JobOffer): void {
    const session = this.readyDaemon(minion);
    if (session) session.offer(Array.isArray(offer.target) ? { ...offer, target: [minion] } : offer);
    else this.seats?.offer(minion, offer);
  }

  isUnsure(): boolean {
    return this.seats?.isUnsure() === true;
  }

  /** It is ready or signing in, on any master. */
  hasDaemon(minion: string): boolean {
    return this.daemons.has(minion) || this.isConnected(minion) || this.seats?.isComing(minion) === true;
  }

  /** Also of one that is still signing in. */
  daemon(minion: string): Session | undefined {
    return this.daemons.get(minion)?.session;
  }

  /** Not ready, but likely to be soon: it is signing in, or a master has only just started or died. */
  isExpected(minion: string): boolean {
    if (this.hasDaemon(minion) || this.isMoving(minion)) return true;
    return !this.seen.has(minion) && performance.now() < this.graceEndsAt;
  }

  /** It lost its master through no fault of its own, and still has time to sign in again. */
  isMoving(minion: string): boolean {
    return this.moving.has(minion) && performance.now() < this.graceEndsAt;
  }

  /** Waits, for at most this long, until none of these minions is still expected. */
  async settle(minions: readonly string[], timeoutMs: number): Promise<void> {
    const giveUpAt = performance.now() + timeoutMs;
    for (const minion of minions) {
      while (!this.isConnected(minion) && this.isExpected(minion) && performance.now() < giveUpAt) await sleep(10);
    }
  }

  arrive(session: Session): void {
    this.notice(session.id);
    this.daemons.set(session.id, { session, isReady: false });
  }

  /** The minion has come to some master. */
  notice(minion: string): void {
    const now = performance.now();
    if ((!this.seen.has(minion) || this.moving.has(minion)) && now < this.graceEndsAt) {
      const longest = this.graceBeganAt + LONGEST_GRACE_MS;
      this.graceEndsAt = Math.min(Math.max(this.graceEndsAt, now + FURTHER_GRACE_MS), longest);
    }
    this.seen.add(minion);
  }

  /** Their master is gone, or could not serve them, and they will try again. */
  expectBack(minions: readonly string[]): void {
    if (minions.length === 0) return;
    if (performance.now() >= this.graceEndsAt) this.moving.clear();
    for (const minion of minions) this.moving.add(minion);
    this.graceBeganAt = performance.now();
    this.graceEndsAt = this.graceBeganAt + FIRST_GRACE_MS;
  }

  /** False when the session is not, or no longer, the minion's daemon. */
  markReady(session: Session): boolean {
    const daemon = this.daemons.get(session.id);
    if (daemon?.session === session) daemon.isReady = true;
    return daemon?.session === session;
  }

  /** False when the session was not the minion's daemon. */
  leave(session: Session): boolean {
    return this.daemon(session.id) === session && this.daemons.delete(session.id);
  }
}
