import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '@saltern/bus';

/** After the master's start, how long minions get to come back; and how long after the last one did. */
const FIRST_GRACE_MS = 15_000;
const FURTHER_GRACE_MS = 5000;
const LONGEST_GRACE_MS = 180_000;

/** Which minions have a daemon that can take a job now. */
export class Presence {
  private readonly daemons = new Map<string, { readonly session: Session; isReady: boolean }>();
  private readonly seen = new Set<string>();
  private readonly startedAt = performance.now();
  private graceEndsAt = this.startedAt + FIRST_GRACE_MS;

  /** The session of a daemon that is ready for jobs. */
  readyDaemon(minion: string): Session | undefined {
    const daemon = this.daemons.get(minion);
    return daemon?.isReady ? daemon.session : undefined;
  }

  /** To any master. */
  isConnected(minion: string): boolean {
    return this.readyDaemon(minion) !== undefined;
  }

  /** Also of one that is still signing in. */
  daemon(minion: string): Session | undefined {
    return this.daemons.get(minion)?.session;
  }

  /** Not ready, but likely to be soon: it is signing in, or the master has only just started. */
  isExpected(minion: string): boolean {
    return this.daemons.has(minion) || (!this.seen.has(minion) && performance.now() < this.graceEndsAt);
  }

  /** Waits, for at most this long, until none of these minions is still expected. */
  async settle(minions: readonly string[], timeoutMs: number): Promise<void> {
    const giveUpAt = performance.now() + timeoutMs;
    for (const minion of minions) {
      while (!this.readyDaemon(minion) && this.isExpected(minion) && performance.now() < giveUpAt) await sleep(10);
    }
  }

  arrive(session: Session): void {
    const now = performance.now();
    if (!this.seen.has(session.id) && now < this.graceEndsAt) {
      this.graceEndsAt = Math.min(
        Math.max(this.graceEndsAt, now + FURTHER_GRACE_MS),
        this.startedAt + LONGEST_GRACE_MS,
      );
    }
    this.seen.add(session.id);
    this.daemons.set(session.id, { session, isReady: false });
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
