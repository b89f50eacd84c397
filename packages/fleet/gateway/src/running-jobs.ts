import type { Value } from '@saltern/values';

/** A job's process stops listing itself before it sends its return, which it tries three times, for ten seconds each. */
const LOOKS_TO_MISS = 4;

/** The jobs that a Salt minion owes a return for. It keeps no journal, so only asking what it runs shows a lost one. */
export class RunningJobs {
  private readonly jobs = new Map<string, { readonly since: number; misses: number }>();

  add(jid: string, now: number): void {
    this.jobs.set(jid, { since: now, misses: 0 });
  }

  remove(jid: string): void {
    this.jobs.delete(jid);
  }

  isEmpty(): boolean {
    return this.jobs.size === 0;
  }

  /** Takes what the minion was found to run, and gives up the jobs that it has now been without too often in a row. */
  lostOf(found: ReadonlySet<Value | undefined>, askedAt: number): string[] {
    const lost: string[] = [];
    for (const [jid, job] of this.jobs) {
      if (job.since > askedAt) continue;
      job.misses = found.has(jid) ? 0 : job.misses + 1;
      if (job.misses >= LOOKS_TO_MISS && this.jobs.delete(jid)) lost.push(jid);
    }
    return lost;
  }
}
