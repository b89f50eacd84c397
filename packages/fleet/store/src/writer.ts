import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '@saltern/config';
import { errorCode, messageOf, UserError } from '@saltern/values';
import type { Kysely } from 'kysely';
import { REPAIR_HINT, wasDamage } from './damage.ts';
import type { Tables } from './schema.ts';

export type Write<T> = (db: Kysely<Tables>) => Promise<T>;

interface Queued {
  readonly write: Write<unknown>;
  readonly resolve: (result: never) => void;
  /** Absent for a write that must not be given up. */
  readonly reject?: (error: Error) => void;
}

const RETRY_MS = 500;
/** A deadlock, a taken key or a repair: another master or a rebuild came between, and a second try will see its work. */
const COLLISIONS = ['40P01', '23505', 'STORE_REPAIRED'];
const TRIES_AFTER_A_COLLISION = 3;
/** While grouped writes come this thick, waiting a moment for more saves most of the transactions. */
const CROWD = { writes: 64, withinMs: 200, waitMs: 40 };

export class WriteError extends UserError {
  constructor(
    cause: unknown,
    /** The connection was lost during the commit, which may only have cost its answer. */
    readonly isInDoubt: boolean,
  ) {
    const doubt = 'The change may have been stored all the same. Look before you repeat it.';
    const hint = isInDoubt ? doubt : wasDamage(cause) ? REPAIR_HINT : undefined;
    super(`The master cannot write to its store: ${messageOf(cause)}`, { cause, hint });
  }
}

/** Makes writes in the order asked, as many as are waiting in one transaction, so that they share its sync. */
export class Writer {
  commits = 0;
  private queue: Queued[] = [];
  private gathering = new Map<unknown, { items: unknown[]; written: Promise<unknown> }>();
  private recent = { writes: 0, sinceMs: 0 };
  private draining?: Promise<void>;
  private stopLingering?: () => void;
  private isClosing = false;
  private isFailing = false;
  private isFull = false;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly log: Logger,
  ) {}

  /** Resolves once the write is on disk; rejects with a `WriteError` when the store cannot take it. */
  attempt<T>(write: Write<T>): Promise<T> {
    return new Promise((resolve, reject) => this.add({ write, resolve, reject }));
  }

  /** For what has already happened. It is tried until it is on disk, and later writes wait behind it. */
  insist<T>(write: Write<T>): Promise<T> {
    return new Promise((resolve) => this.add({ write, resolve }));
  }

  /** For a removal, whose place in the order does not matter. It does not fail with the writes that it makes room for. */
  makeRoom<T>(write: Write<T>): Promise<T> {
    return this.isFull ? this.db.transaction().execute(write) : this.attempt(write);
  }

  /** Makes one write of all the items that come in time for the same transaction, in the place of the first. */
  grouped<Item, T>(
    how: 'attempt' | 'insist',
    writeAll: (db: Kysely<Tables>, items: readonly Item[]) => Promise<T>,
  ): (item: Item) => Promise<T> {
    return (item) => {
      let group = this.gathering.get(writeAll);
      if (!group) {
        const items: Item[] = [];
        group = { items, written: this[how]((db) => writeAll(db, items)) };
        this.gathering.set(writeAll, group);
      }
      group.items.push(item);
      this.recent.writes++;
      return group.written as Promise<T>;
    };
  }

  async close(): Promise<void> {
    this.isClosing = true;
    await this.draining;
  }

  private add(queued: Queued): void {
    this.queue.push(queued);
    this.stopLingering?.();
    this.draining ??= this.drain();
  }

  private async drain(): Promise<void> {
    do {
      await nextTurn();
      if (this.isCrowded() && this.queue.length === this.gathering.size) await this.linger();
      const batch = this.queue.splice(0);
      // V8 links a cleared map's old entries to its next, which keeps every return until a full collection.
      this.gathering = new Map();
      if (await this.commit(batch)) continue;
      const left = batch.filter(({ reject }) => !reject);
      // Together they may need more room than there will ever be.
      if (this.isFull && batch.length > 1) while (left[0] && (await this.commit([left[0]]))) left.shift();
      this.queue = this.isClosing ? [] : [...left, ...this.queue];
      if (this.queue.length > 0) await sleep(RETRY_MS);
    } while (this.queue.length > 0);
    this.draining = undefined;
  }

  /** Any other kind of write ends the wait: a job's start or end has somebody waiting for it. */
  private async linger(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.stopLingering = resolve;
      timer = setTimeout(resolve, CROWD.waitMs);
    });
    clearTimeout(timer);
  }

  private isCrowded(): boolean {
    const { writes, sinceMs } = this.recent;
    const spanMs = performance.now() - sinceMs;
    if (spanMs > CROWD.withinMs) this.recent = { writes: 0, sinceMs: sinceMs + spanMs };
    return writes >= CROWD.writes * Math.max(spanMs / CROWD.withinMs, 1);
  }

  private async commit(batch: readonly Queued[], triesLeft = TRIES_AFTER_A_COLLISION): Promise<boolean> {
    const results: unknown[] = [];
    try {
      await this.db.transaction().execute(async (trx) => {
        for (const { write } of batch) results.push(await write(trx));
      });
    } catch (cause) {
      if (triesLeft > 0 && COLLISIONS.includes(errorCode(cause) ?? '')) return this.commit(batch, triesLeft - 1);
      const error = new WriteError(cause, results.length === batch.length && cause instanceof UserError);
      if (!this.isFailing) this.log.error(`${error.message}. Returns wait on the minions until it can.`);
      this.isFailing = true;
      this.isFull = errorCode(cause) === 'SQLITE_FULL';
      for (const { reject } of batch) reject?.(error);
      return false;
    }
    if (this.isFailing) this.log.warn('The store can be written to again');
    this.isFailing = this.isFull = false;
    this.commits++;
    for (const [index, { resolve }] of batch.entries()) resolve(results[index] as never);
    return true;
  }
}
