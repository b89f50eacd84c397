import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@saltern/data';
import type { Store } from '@saltern/store';
import { jobOfRow, type StoredJob } from '../jobs/records.ts';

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

function remember<T>(memory: Map<string, T>, key: string, value: T): void {
  memory.delete(key);
  if (memory.size >= MOST_REMEMBERED) memory.delete(memory.keys().next().value as string);
  memory.set(key, value);
}

/** Which revision a minion's job is pinned to. It asks the store, since any master may have begun the job. */
export class JobPins {
  private readonly checked = new Map<string, Checked>();
  private readonly jobs = new Map<string, JobFacts>();

  constructor(
    private readonly store: Store,
    private readonly stopped: AbortSignal,
  ) {}

  /** `undefined` for a job that is another minion's, or over, or that the minion began by itself. */
  pinOf(minion: string, jid: string): Promise<string | undefined> {
    const key = `${jid} ${minion}`;
    const known = this.checked.get(key);
    if (known && performance.now() - known.atMs < RECHECK_AFTER_MS) return known.pin;
    const look = async (): Promise<string | undefined> =>
      (await this.store.revisions.isAtWork(minion, jid)) ? (await this.factsOf(jid))?.pin : undefined;
    const pin = known ? look().catch(() => known.pin) : this.patiently(look);
    remember(this.checked, key, { atMs: performance.now(), pin });
    pin.catch(() => this.checked.delete(key));
    return pin;
  }

  stateRunOf(minion: string): Promise<string | undefined> {
    return this.patiently(async () => {
      for (const jid of await this.store.revisions.jobsAtWork(minion)) {
        if ((await this.factsOf(jid))?.isStateRun) return jid;
      }
      return undefined;
    });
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

  private async factsOf(jid: string): Promise<JobFacts | undefined> {
    const row = this.jobs.has(jid) ? undefined : await this.store.jobs.find(jid);
    if (row) remember(this.jobs, jid, factsOf(jobOfRow(row)));
    return this.jobs.get(jid);
  }
}
