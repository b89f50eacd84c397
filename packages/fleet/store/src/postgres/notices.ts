import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '@saltern/config';
import { type Kysely, sql } from 'kysely';
import pg from 'pg';
import { Connection, type ConnectionOptions } from './connection.ts';

export interface NoticeListener {
  onNotice(payload: string): void;
  /** The connection was lost and is back. What was sent meanwhile is gone, so look in the tables. */
  onResumed(): void;
  onLost?(): void;
}

const RETRY_MS = 500;

/** How masters wake each other: LISTEN and NOTIFY. A sender hears its own notices too, in the order of commits. */
export class Notices {
  private readonly closing = new AbortController();
  private readonly listening = new Set<Promise<void>>();

  constructor(
    private readonly db: Kysely<unknown>,
    private readonly options: ConnectionOptions,
    private readonly log: Logger,
  ) {}

  /** The payload must be under 8000 bytes. */
  async send(channel: string, payload: string): Promise<void> {
    await sql`select pg_notify(${channel}, ${payload})`.execute(this.db);
  }

  /** Resolves once notices are heard, on a connection of their own, until the store is closed. */
  async listen(channel: string, listener: NoticeListener): Promise<void> {
    this.listening.add(this.keepListening(await this.subscribe(channel, listener), channel, listener));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.listening);
  }

  private async subscribe(channel: string, listener: NoticeListener): Promise<Connection> {
    const connection = await Connection.open(this.options);
    // Outside the driver's parser, which a listener's throw would leave in the middle of a message.
    connection.onNotification = (_channel, payload) => queueMicrotask(() => listener.onNotice(payload));
    // Only a question shows that a silent server is gone.
    connection.onQuiet = () => void connection.query('select 1').catch(() => connection.close());
    try {
      await connection.query(`listen ${pg.escapeIdentifier(channel)}`);
    } catch (error) {
      connection.close();
      throw error;
    }
    return connection;
  }

  private async keepListening(first: Connection, channel: string, listener: NoticeListener): Promise<void> {
    const { signal } = this.closing;
    let connection: Connection | undefined = first;
    signal.addEventListener('abort', () => connection?.close());
    while (connection && !signal.aborted) {
      const reason = await connection.lost;
      if (signal.aborted) return;
      this.log.warn(`${reason.message}. Other masters are not heard until it is back.`);
      listener.onLost?.();
      for (connection = undefined; !connection && !signal.aborted; ) {
        connection = await sleep(RETRY_MS, undefined, { signal })
          .then(() => this.subscribe(channel, listener))
          .catch(() => undefined);
      }
      if (signal.aborted) break;
      this.log.warn('PostgreSQL is back');
      listener.onResumed();
    }
    connection?.close();
  }
}
