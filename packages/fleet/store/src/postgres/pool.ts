import type { PostgresPool, PostgresPoolClient } from 'kysely';
import { Connection, type ConnectionOptions, UnreachableError } from './connection.ts';

interface Waiter {
  resolve(connection: Connection): void;
  reject(error: unknown): void;
}

const MAX_WAITING_QUERIES = 500_000;

/**
 * A query waits its turn for as long as the server answers others, and all that wait fail together once it does not.
 * The pool of `pg` has one timeout for both, and so would fail a fleet that signs in at once.
 */
export class Pool implements PostgresPool {
  private readonly open = new Set<Connection>();
  private readonly idle: Connection[] = [];
  /** Two stacks make a queue: `shift` is slow on a long array. */
  private arrivals: Waiter[] = [];
  private nextInTurn: Waiter[] = [];
  private opening = 0;
  private hasEnded = false;

  constructor(
    private readonly options: ConnectionOptions,
    private readonly size: number,
  ) {}

  async connect(): Promise<PostgresPoolClient> {
    const connection = await new Promise<Connection>((resolve, reject) => {
      if (this.arrivals.length >= MAX_WAITING_QUERIES) throw new UnreachableError('too many queries wait for it');
      this.arrivals.push({ resolve, reject });
      this.serve();
    });
    let hasFailed = false;
    const query = async (text: string, parameters: readonly unknown[]): Promise<unknown> => {
      // The server has rolled back by itself, and a second error would hide the first.
      if (text === 'rollback' && connection.isLost) return { command: 'ROLLBACK' };
      try {
        return await connection.query(text, parameters);
      } catch (error) {
        hasFailed = true;
        throw error;
      }
    };
    // A migration or a failover can spoil a session for good, so one that has failed is not used again.
    return { query, release: () => this.takeBack(connection, hasFailed) } as PostgresPoolClient;
  }

  async end(): Promise<void> {
    this.hasEnded = true;
    for (const connection of this.open) connection.close();
    this.serve();
  }

  private takeBack(connection: Connection, hasFailed: boolean): void {
    if (connection.isLost) {
      // The others have most likely gone the same way, and each would take its time to show it.
      for (const other of this.idle) other.close();
    } else if (hasFailed) connection.close();
    this.idle.push(connection);
    this.serve();
  }

  private serve(): void {
    if (this.hasEnded) this.failAll(new UnreachableError('the store is closed'));
    const waiting = (): number => this.arrivals.length + this.nextInTurn.length;
    while (waiting() > 0 && this.idle.length > 0) {
      const connection = this.idle.pop() as Connection;
      if (connection.isLost) this.open.delete(connection);
      else this.nextWaiter().resolve(connection);
    }
    while (waiting() > this.opening && this.open.size + this.opening < this.size) void this.grow();
  }

  private nextWaiter(): Waiter {
    if (this.nextInTurn.length === 0) [this.nextInTurn, this.arrivals] = [this.arrivals.reverse(), []];
    return this.nextInTurn.pop() as Waiter;
  }

  private async grow(): Promise<void> {
    this.opening++;
    const outcome = await Connection.open(this.options).catch((error: unknown) => error);
    this.opening--;
    if (outcome instanceof Connection) {
      if (this.hasEnded) return outcome.close();
      this.open.add(outcome);
      this.takeBack(outcome, false);
    } else if ([...this.open].every(({ isLost }) => isLost)) this.failAll(outcome);
    // Otherwise the server may only be out of connections, and those in use go on serving the queue.
  }

  private failAll(error: unknown): void {
    for (const { reject } of [...this.nextInTurn.splice(0), ...this.arrivals.splice(0)]) reject(error);
  }
}
