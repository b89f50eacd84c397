import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '@saltern/config';
import { messageOf, UserError } from '@saltern/data';
import type { Kysely } from 'kysely';
import type { Tables } from './schema.ts';

type Write<T> = (db: Kysely<Tables>) => Promise<T>;

interface Queued {
  readonly write: Write<unknown>;
  readonly resolve: (result: never) => void;
  /** Absent for a write that must not be given up. */
  readonly reject?: (error: Error) => void;
}

const RETRY_MS = 500;

/** Makes writes in the order asked, as many as are waiting in one transaction, so that they share its sync. */
export class Writer {
  private queue: Queued[] = [];
  private draining?: Promise<void>;
  private isClosing = false;
  private isFailing = false;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly log: Logger,
  ) {}

  /** Resolves once the write is on disk; rejects, with nothing written, when the store cannot take it. */
  attempt<T>(write: Write<T>): Promise<T> {
    return new Promise((resolve, reject) => this.add({ write, resolve, reject }));
  }

  /** For what has already happened. It is tried until it is on disk, and later writes wait behind it. */
  insist<T>(write: Write<T>): Promise<T> {
    return new Promise((resolve) => this.add({ write, resolve }));
  }

  async close(): Promise<void> {
    this.isClosing = true;
    await this.draining;
  }

  private add(queued: Queued): void {
    this.queue.push(queued);
    this.draining ??= this.drain();
  }

  private async drain(): Promise<void> {
    do {
      await nextTurn();
      const batch = this.queue.splice(0);
      if (await this.commit(batch)) continue;
      this.queue = this.isClosing ? [] : [...batch.filter(({ reject }) => !reject), ...this.queue];
      if (this.queue.length > 0) await sleep(RETRY_MS);
    } while (this.queue.length > 0);
    this.draining = undefined;
  }

  private async commit(batch: readonly Queued[]): Promise<boolean> {
    const results: unknown[] = [];
    try {
      await this.db.transaction().execute(async (trx) => {
        for (const { write } of batch) results.push(await write(trx));
      });
    } catch (cause) {
      const error = new UserError(`The master cannot write to its store: ${messageOf(cause)}`, { cause });
      if (!this.isFailing) this.log.error(`${error.message}. Returns wait on the minions until it can.`);
      this.isFailing = true;
      for (const { reject } of batch) reject?.(error);
      return false;
    }
    if (this.isFailing) this.log.warn('The store can be written to again');
    this.isFailing = false;
    for (const [index, { resolve }] of batch.entries()) resolve(results[index] as never);
    return true;
  }
}
