import { setTimeout as sleep } from 'node:timers/promises';
import type { JobRequest, SnapshotPin } from '@saltern/client';
import type { Store } from '@saltern/store';
import { UserError } from '@saltern/values';
import { jobOfRow, type StoredJob } from '../jobs/records.ts';
import { keepRecent } from './recent.ts';

/** The version of the trees that a job sees: commits from git, and a snapshot of the rest. Without, the newest. */
export interface Pin {
  readonly revision?: string;
  readonly snapshot?: SnapshotPin;
}

interface Checked {
  readonly atMs: number;
  readonly pin: Promise<Pin>;
}

interface JobFacts {
  readonly pin: Pin;
  readonly isStateRun: boolean;
}

const RECHECK_AFTER_MS = 60_000;
const MOST_REMEMBERED = 50_000;
/** More than can be under way. */
const MOST_JOBS_REMEMBERED = 11_000;
/** A job gets its own commits or none, so a request that only the store can answer waits this long for it. */
const WAIT_FOR_THE_STORE_MS = 600_000;
const RETRY_MS = 1000;

export const pinOf = ({ revision, snapshot }: JobRequest): Pin => ({
  revision: typeof revision === 'string' ? revision : undefined,
  snapshot,
});

/** Such a job is the same for every minion, so nothing is remembered for each. */
const isEmpty = ({ revision, snapshot }: Pin): boolean => revision === undefined && snapshot === undefined;

const factsOf = ({ request }: StoredJob): JobFacts => ({
  pin: pinOf(request),
  isStateRun: request.calls.some(({ fun }) => fun.startsWith('state.')),
});

/**
 * What a minion's job is pinned to. It asks the store, since any master may have begun the job. What was claimed
 * through this master it also knows while the store is away.
 */
export class JobPins {
  private readonly checked = new Map<string, Checked>();
  private readonly jobs = new Map<string, Promise<JobFacts | undefined>>();
  private readonly likeliestJobs = new Map<string, string | undefined>();
  private outage?: Promise<unknown>;

  constructor(
    private readonly store: Store,
    private readonly stopped: AbortSignal,
  ) {}

  /** The minion's claim has been granted. */
  async noteClaim(minion: string, jid: string): Promise<Pin> {
    const { pin = {}, isStateRun } = (await this.retrying(() => this.factsOf(jid))) ?? {};
    if (isStateRun) keepRecent(this.likeliestJobs, MOST_REMEMBERED, minion, jid);
    return isEmpty(pin) ? pin : this.note(`${jid} ${minion}`, Promise.resolve(pin));
  }

  /** Nothing for a job that is another minion's, or over. */
  async pinOf(minion: string, jid?: string): Promise<Pin> {
    if (jid === undefined) return {};
    const key = `${jid} ${minion}`;
    const known = this.checked.get(key);
    if (known && performance.now() - known.atMs < RECHECK_AFTER_MS) return known.pin;
    const facts = known ? undefined : await this.jobs.get(jid)?.catch(() => {});
    if (facts && isEmpty(facts.pin)) return {};
    const look = async (): Promise<Pin> =>
      ((await this.store.revisions.isAtWork(minion, jid)) && (await this.factsOf(jid))?.pin) || {};
    return this.note(key, known ? this.readOrKeep(look, known.pin) : this.retrying(look));
  }

  /** The state run that the minion has been at for longest, or else its newest job with a snapshot. */
  likeliestJobOf(minion: string): Promise<string | undefined> {
    const { likeliestJobs, store } = this;
    const look = async (): Promise<string | undefined> => {
      let found: string | undefined;
      for (const jid of await store.revisions.jobsAtWork(minion)) {
        const facts = await this.factsOf(jid);
        if (facts?.isStateRun || facts?.pin.snapshot) found = jid;
        if (facts?.isStateRun) break;
      }
      return keepRecent(likeliestJobs, MOST_REMEMBERED, minion, found);
    };
    return likeliestJobs.has(minion) ? this.readOrKeep(look, likeliestJobs.get(minion)) : this.retrying(look);
  }

  /** Of all unfinished jobs. */
  async inUse(): Promise<Pin[]> {
    return (await this.store.jobs.unfinished()).map((row) => pinOf(jobOfRow(row).request));
  }

  /** A job that is under way waits for the store, since newer commits would be wrong and failing would be needless. */
  async retrying<T>(read: () => Promise<T>): Promise<T> {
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
      this.outage ??= this.retrying(read).then(end, end);
      return last;
    }
  }

  private note(key: string, pin: Promise<Pin>): Promise<Pin> {
    keepRecent(this.checked, MOST_REMEMBERED, key, { atMs: performance.now(), pin });
    pin.catch(() => this.checked.delete(key));
    return pin;
  }

  private factsOf(jid: string): Promise<JobFacts | undefined> {
    const known = this.jobs.get(jid);
    if (known) return known;
    const facts = this.store.jobs.find(jid).then((row) => row && factsOf(jobOfRow(row)));
    facts.catch(() => this.jobs.delete(jid));
    return keepRecent(this.jobs, MOST_JOBS_REMEMBERED, jid, facts);
  }
}
