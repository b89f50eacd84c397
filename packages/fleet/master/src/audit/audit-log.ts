import { randomBytes } from 'node:crypto';
import type { Logger } from '@saltern/config';
import type { AuditRecords, AuditRows } from '@saltern/store';
import { type Attempt, clipped, type Deed, type Entry, stampOf } from './deed.ts';
import { type Crowd, Floods } from './floods.ts';
import { isRefusal, reasonOf } from './refusals.ts';

/** A record itself names this many. */
const FEW_MINIONS = 20;
const LONGEST_FIELD = 512;
const WRITE_COUNTS_MS = 300_000;
const [RETRY_MS, MOST_WAITING] = [2000, 10_000];

/** A record whose minions are too many for it needs their list, or no search would find it by the later ones. */
export async function withList(attempt: Attempt): Promise<Attempt> {
  const { minions = [] } = attempt;
  if (minions.length <= FEW_MINIONS) return attempt;
  return { ...attempt, list: await (await import('./minion-lists.ts')).packMinions(minions) };
}

/** The way into the audit log. */
export class AuditLog {
  private readonly floods = new Floods();
  /** A refusal passes several places on its way out, of which the first knows most. */
  private readonly recordedErrors = new WeakSet<object>();
  /** What has happened, and the store could not take. */
  private waiting: AuditRows[] = [];
  private readonly timers: { counts?: NodeJS.Timeout; retry?: NodeJS.Timeout } = {};
  private lastWrite: Promise<unknown> = Promise.resolve();
  private isClosed = false;
  /** Tells the ids of a cluster's masters apart. */
  private readonly tag = randomBytes(4).toString('hex');
  private serial = 0;

  constructor(
    private readonly records: AuditRecords,
    private readonly log: Logger,
  ) {}

  /** For what must not happen without its record. It rejects if the store cannot take that. */
  require(deed: Deed): Promise<void> {
    return this.records.add(this.rowsOf(deed));
  }

  /** For what happens anyway. If the store cannot take it now, it is written later, or else to the master's log. */
  note(deed: Deed): void {
    this.write(this.rowsOf(deed));
  }

  /** As `note`, for what anybody can cause without end. */
  noteBounded(crowd: Crowd, deed: Deed): void {
    if (this.floods.admits(crowd, deed, performance.now())) this.note(deed);
    else this.timers.counts ??= setTimeout(() => this.flush(), WRITE_COUNTS_MS).unref();
  }

  /** Records the error if it is a refusal. */
  noteRefusal(error: unknown, attempt: () => Attempt, crowd?: Crowd): void {
    if (!(error instanceof Error) || !isRefusal(error) || this.recordedErrors.has(error)) return;
    this.recordedErrors.add(error);
    const known = attempt();
    const deed: Deed = { ...known, outcome: 'refused', reason: known.reason ?? reasonOf(error) };
    const own = deed.via === 'minion' ? 'minions' : 'users';
    this.noteBounded(crowd ?? (deed.user === undefined ? 'strangers' : own), deed);
  }

  /** Passes on the outcome of a check of rights, having recorded a refusal. */
  async witness<T>(check: Promise<T>, attempt: () => Attempt): Promise<T> {
    try {
      return await check;
    } catch (error) {
      if (isRefusal(error)) {
        const known = await withList(attempt());
        this.noteRefusal(error, () => known);
      }
      throw error;
    }
  }

  /** Gives what writes a job's record, once its id is known, in the transaction that stores it. */
  async forJob(attempt: Attempt): Promise<(jid: string) => ReturnType<AuditRecords['adding']>> {
    const known = await withList(attempt);
    return (jid) => this.records.adding([this.rowsOf({ ...known, jid, outcome: 'started' })]);
  }

  /** Resolves once all that was noted or counted has been offered to the store. It never rejects. */
  flush(): Promise<unknown> {
    for (const timer of Object.values(this.timers)) clearTimeout(timer);
    this.timers.counts = this.timers.retry = undefined;
    for (const deed of this.floods.takeCounts()) this.note(deed);
    this.retry();
    return this.lastWrite;
  }

  /** Before the store closes, which waits for these writes. */
  close(): void {
    this.isClosed = true;
    void this.flush();
  }

  private retry(): void {
    this.timers.retry = undefined;
    for (const rows of this.waiting.splice(0)) this.write(rows);
  }

  private write(rows: AuditRows): void {
    this.lastWrite = this.records.add(rows).catch(() => {
      if (this.isClosed || this.waiting.length >= MOST_WAITING)
        return this.log.error(`The store cannot take this audit record: ${Buffer.from(rows.record.body)}`);
      this.waiting.push(rows);
      this.timers.retry ??= setTimeout(() => this.retry(), RETRY_MS).unref();
    });
  }

  private rowsOf({ minions, list, ...deed }: Deed): AuditRows {
    const now = Date.now();
    const fields = Object.entries(deed).map(([name, value]) => [
      name,
      typeof value === 'string' ? clipped(value, LONGEST_FIELD) : value,
    ]);
    const entry: Entry = {
      time: new Date(now).toISOString(),
      ...Object.fromEntries(fields),
      minions: minions?.slice(0, FEW_MINIONS),
      minion_count: minions?.length,
      list: list?.id,
    };
    const id = `${stampOf(now)}-${(this.serial++).toString(36).padStart(7, '0')}${this.tag}`;
    return { record: { id, body: Buffer.from(JSON.stringify(entry)) }, minions: list };
  }
}
