import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Connection,
  ConnectionError,
  type JobOffer,
  type ReplyOf,
  type RequestName,
  type RequestOf,
} from '@saltern/bus';
import type { Logger, MinionSettings } from '@saltern/config';
import { describeError } from '@saltern/data';
import { loadIdentity } from '@saltern/keys';
import { backoffMs, type MasterLink } from './link.ts';
import { signIn } from './masters.ts';

export interface SessionHooks {
  /** Brings a new session to the point where it can be given jobs. */
  prepare(): Promise<void>;
  onJob(offer: JobOffer): void;
}

/** A session that lasted this long was a good one, so the next attempt need not hold back. */
const STEADY_MS = 5000;
const FAULT_RETRY_MS = 5000;
/** The master's word, which only an operator will change. */
const SETTLED_REASONS = ['rejected', 'denied', 'deleted', 'replaced', 'version', 'impostor'];

/** The daemon's session with its master, made again whenever it is lost. */
export class DaemonLink implements MasterLink {
  private readonly stopping = new AbortController();
  private connection?: Connection;
  private isReady = false;
  private readonly awaitingReady: (() => void)[] = [];
  private lastComplaint?: string;

  constructor(
    private readonly settings: MinionSettings,
    private readonly log: Logger,
  ) {}

  async request<Name extends RequestName>(name: Name, body: RequestOf<Name>): Promise<ReplyOf<Name>> {
    if (!this.connection) throw new ConnectionError('unreachable', 'The minion is not connected to its master');
    return this.connection.request(name, body);
  }

  /** Asks until the master has answered, across as many sessions as that takes. */
  async insist<Name extends RequestName>(name: Name, body: RequestOf<Name>): Promise<ReplyOf<Name>> {
    for (;;) {
      if (!this.isReady) await new Promise<void>((resolve) => this.awaitingReady.push(resolve));
      try {
        return await this.request(name, body);
      } catch (error) {
        const isLost = error instanceof ConnectionError;
        if (!isLost) this.log.warn(`The master did not take a '${name}': ${describeError(error)}`);
        await sleep(isLost ? 0 : FAULT_RETRY_MS, undefined, { ref: false });
      }
    }
  }

  /** Resolves when `stop` is called. Rejects for a fault in the minion's own config, which waiting cannot mend. */
  async keepConnected(hooks: SessionHooks): Promise<void> {
    const { signal } = this.stopping;
    const longestMs = Math.max(this.settings.acceptance_wait_time * 1000, 100);
    for (let failures = 0; !signal.aborted; failures++) {
      const { ending, lastedMs } = await this.attempt(hooks);
      if (signal.aborted) return;
      this.complain(ending.message);
      if (lastedMs > STEADY_MS) failures = 0;
      const waitMs = backoffMs(SETTLED_REASONS.includes(ending.reason) ? Infinity : failures, longestMs);
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  private async attempt({ prepare, onJob }: SessionHooks): Promise<{ ending: ConnectionError; lastedMs: number }> {
    const onWaiting = (message: string): void => this.complain(message);
    const options = { role: 'daemon', onJob, onWaiting, signal: this.stopping.signal } as const;
    let connection: Connection;
    try {
      connection = await signIn(this.settings, loadIdentity(this.settings.pki_dir), options);
    } catch (error) {
      if (error instanceof ConnectionError) return { ending: error, lastedMs: 0 };
      throw error;
    }
    const since = performance.now();
    this.connection = connection;
    try {
      await prepare();
      this.isReady = true;
      this.lastComplaint = undefined;
      this.log.info(`Signed in as ${this.settings.id}`);
      for (const resume of this.awaitingReady.splice(0)) resume();
    } catch (error) {
      connection.close(new ConnectionError('unready', describeError(error)));
    }
    const ending = await connection.closed;
    [this.connection, this.isReady] = [undefined, false];
    return { ending, lastedMs: performance.now() - since };
  }

  /** A cause is logged when it arises, not at every attempt. */
  private complain(message: string): void {
    this.log[message === this.lastComplaint ? 'debug' : 'warn'](message);
    this.lastComplaint = message;
  }
}
