import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@saltern/data';
import type { Store } from '@saltern/store';
import { jobOfRow, type StoredJob } from '../jobs/records.ts';
import { keepRecent } from './recent.ts';

interface Checked {
  readonly atMs: number;
  readonly pin: Promise<string | undefined>;
}

interface JobFacts {
  readonly pin?: string;
  readonly isStateRun: boolean;
}

const RECHECK_AFTER_MS = 60_000;
const MOST_REMEMBERED = 50_000;
const WAIT_FOR_THE_STORE_MS = 600_000;
const RETRY_MS = 1000;

const factsOf = ({ request }: StoredJob): JobFacts => ({
  pin: typeof request.revision === 'string' ? request.revision : undefined,
  isStateRun: request.calls.some(({ fun }) => fun.startsWith('state.')),
});

/**
 * Which revision a minion's job is pinned to. It asks the store, since any master may have begun the job. What was
 * claimed through this master it also knows while the store is away.
 */
export class JobPins {
  private readonly checked = new Map<string, Checked>();
  private readonly jobs = new Map<string, Promise<JobFacts | undefined>>();
  private readonly lastStateRuns = new Map<string, string | undefined>();
  private outage?: Promise<unknown>;

  constructor(
    private readonly store: Store,
    private readonly stopped: AbortSignal,
  ) {}

  /** The minion's claim has been granted. Gives the job's pin. */
  async noteClaim(minion: string, jid: string): Promise<string | undefined> {
    const { pin, isStateRun } = (await this.patiently(() => this.factsOf(jid))) ?? {};
    if (isStateRun) keepRecent(this.lastStateRuns, MOST_REMEMBERED, minion, jid);
    return this.note(`${jid} ${minion}`, Promise.resolve(pin));
  }

  /** `undefined` for a job that is another minion's, or over. */
  pinOf(minion: string, jid: string): Promise<string | undefined> {
    const key = `${jid} ${minion}`;
    const known = this.checked.get(key);
    if (known && performance.now() - known.atMs < RECHECK_AFTER_MS) return known.pin;
    const look = async (): Promise<string | undefined> =>
      (await this.store.revisions.isAtWork(minion, jid)) ? (await this.factsOf(jid))?.pin : undefined;
    return this.note(key, known ? this.readOrKeep(look, known.pin) : this.patiently(look));
  }

  stateRunOf(minion: string): Promise<string | undefined> {
    const { lastStateRuns, store } = this;
    const oldest = async (): Promise<string | undefined> => {
      for (const jid of await store.revisions.jobsAtWork(minion)) if ((await this.factsOf(jid))?.isStateRun) return jid;
      return undefined;
    };
    const look = async (): Promise<string | undefined> =>
      keepRecent(lastStateRuns, MOST_REMEMBERED, minion, await oldest());
    return lastStateRuns.has(minion) ? this.readOrKeep(look, lastStateRuns.get(minion)) : this.patiently(look);
  }

  /** The revisions of all unfinished jobs. */
  async inUse(): Promise<Set<string>> {
    return new Set((await this.store.jobs.unfinished()).flatMap((row) => factsOf(jobOfRow(row)).pin ?? []));
  }

  /** A job that is under way waits for the store, since newer commits would be wrong and failing would be needless. */
  async patiently<T>(read: () => Promise<T>): Promise<T> {
    for (const giveUpAt = performance.now() + WAIT_FOR_THE_STORE_MS; ; await sleep(RETRY_MS, null, { ref: false })) {
      try {
        return await read();
      } catch (error) {
        if (!(error instanceof UserError) || this.stopped.aborted || performance.now() > giveUpAt) throw error;
      }
    }
  }

  /** A frozen store takes seconds to fail a query, so after one failure nobody waits for it until it has answered. */
  private async readOrKeep<T>(read: () => Promise<T>, last: T | Promise<T>): Promise<T> {
    if (this.outage) return last;
    try {
      return await read();
    } catch {
      const end = (): void => {
        this.outage = undefined;
      };
      this.outage ??= this.patiently(read).then(end, end);
      return last;
    }
  }

  private note(key: string, pin: Promise<string | undefined>): Promise<string | undefined> {
    keepRecent(this.checked, MOST_REMEMBERED, key, { atMs: performance.now(), pin });
    pin.catch(() => this.checked.delete(key));
    return pin;
  }

  private factsOf(jid: string): Promise<JobFacts | undefined> {
    const known = this.jobs.get(jid);
    if (known) return known;
    const facts = this.store.jobs.find(jid).then((row) => row && factsOf(jobOfRow(row)));
    facts.catch(() => this.jobs.delete(jid));
    return keepRecent(this.jobs, MOST_REMEMBERED, jid, facts);
  }
}
