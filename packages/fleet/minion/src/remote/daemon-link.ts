import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Connection,
  ConnectionError,
  isCalledMalformed,
  type JobOffer,
  type ReplyOf,
  type RequestName,
  type RequestOf,
  UnsendableError,
} from '@saltern/bus';
import type { Logger, MinionSettings } from '@saltern/config';
import { describeError, timerMs } from '@saltern/values';
import { assertAnswers, Failover, type MasterSession } from './failover.ts';
import { backoffMs, type MasterLink } from './link.ts';
import { nameOf } from './masters.ts';

interface SessionHooks {
  /** Brings a new session to the point where it can be given jobs. */
  prepare(): Promise<void>;
  onJob(offer: JobOffer): void;
}

/** A session that lasted this long was a good one, so the next attempt need not hold back. */
const STEADY_MS = 5000;
const FAULT_RETRY_MS = 5000;
/** Once is no proof, since requests that are not insisted on share the session. */
const REFUSALS_ALONE = 2;
const FAILBACK_SECONDS = 60;
/** The master's word, which only an operator will change. */
const SETTLED_REASONS = ['rejected', 'denied', 'deleted', 'replaced', 'version', 'impostor'];

/** The daemon's session with one of its masters, made again whenever it is lost. */
export class DaemonLink implements MasterLink {
  private readonly stopping = new AbortController();
  private readonly failover: Failover;
  private connection?: Connection;
  private isReady = false;
  private readonly awaitingReady: (() => void)[] = [];
  /** Requests that were open when the master called a message malformed, and the end of their tries. */
  private suspects = 0;
  private trials: Promise<unknown> = Promise.resolve();
  private lastComplaint?: string;

  constructor(
    private readonly settings: MinionSettings,
    private readonly log: Logger,
  ) {
    this.failover = new Failover(settings);
  }

  async request<Name extends RequestName>(name: Name, body: RequestOf<Name>): Promise<ReplyOf<Name>> {
    if (!this.connection) throw new ConnectionError('unreachable', 'The minion is not connected to its master');
    return this.connection.request(name, body);
  }

  /**
   * Asks until the master has answered, across as many sessions as that takes. Rejects, with an `UnsendableError`,
   * only for a message that no try could deliver.
   */
  async insist<Name extends RequestName>(name: Name, body: RequestOf<Name>): Promise<ReplyOf<Name>> {
    try {
      return await this.repeat(name, body, false);
    } catch (error) {
      if (!isCalledMalformed(error)) throw error;
    }
    // Any of the session's open requests may have ended it, so each is now sent alone.
    this.suspects++;
    const trial = this.trials.then(() => this.repeat(name, body, true)).finally(() => this.suspects--);
    this.trials = trial.catch(() => {});
    return trial;
  }

  /** Resolves when `stop` is called. Rejects for a fault in the minion's own config, which waiting cannot mend. */
  async keepConnected(hooks: SessionHooks): Promise<void> {
    const { signal } = this.stopping;
    const longestMs = Math.max(this.settings.acceptance_wait_time * 1000, 100);
    let briefSessions = 0;
    for (let failures = 0; !signal.aborted; failures++) {
      const { ending, lastedMs } = await this.attempt(hooks);
      if (signal.aborted) return;
      if (ending.reason === 'failback') this.log.info(ending.message);
      else this.complain(ending.message);
      // However long all masters were away before this session, another may be there now.
      if (lastedMs !== undefined) {
        briefSessions = lastedMs > STEADY_MS ? 0 : briefSessions + 1;
        failures = briefSessions;
      }
      const waitMs = backoffMs(SETTLED_REASONS.includes(ending.reason) ? Infinity : failures, longestMs);
      await sleep(timerMs(waitMs), undefined, { signal }).catch(() => {});
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  private async repeat<Name extends RequestName>(
    name: Name,
    body: RequestOf<Name>,
    isAlone: boolean,
  ): Promise<ReplyOf<Name>> {
    for (let refusals = 0; ; ) {
      if (!this.isReady) await new Promise<void>((resolve) => this.awaitingReady.push(resolve));
      else if (!isAlone && this.suspects > 0) await this.trials;
      else {
        try {
          return await this.request(name, body);
        } catch (error) {
          if (error instanceof UnsendableError || (isCalledMalformed(error) && !isAlone)) throw error;
          if (isCalledMalformed(error) && ++refusals >= REFUSALS_ALONE) throw new UnsendableError(error.message);
          const isLost = error instanceof ConnectionError;
          if (!isLost) this.log.warn(`The master did not take a '${name}': ${describeError(error)}`);
          await sleep(isLost ? 0 : FAULT_RETRY_MS, undefined, { ref: false });
        }
      }
    }
  }

  private async attempt({ prepare, onJob }: SessionHooks): Promise<{ ending: ConnectionError; lastedMs?: number }> {
    const onWaiting = (message: string): void => this.complain(message);
    const options = { role: 'daemon', onJob, onWaiting, signal: this.stopping.signal } as const;
    let session: MasterSession;
    try {
      session = await this.failover.signIn(options);
    } catch (error) {
      if (error instanceof ConnectionError) return { ending: error };
      throw error;
    }
    const since = performance.now();
    const { master, connection } = session;
    this.connection = connection;
    this.failover.announce(master);
    try {
      await prepare();
      this.isReady = true;
      this.lastComplaint = undefined;
      this.log.info(`Signed in as ${this.settings.id} at ${nameOf(master)}`);
      if (this.settings.master_failback) this.watchForFailback(session);
      for (const resume of this.awaitingReady.splice(0)) resume();
    } catch (error) {
      connection.close(new ConnectionError('unready', describeError(error)));
    }
    const ending = await connection.closed;
    [this.connection, this.isReady] = [undefined, false];
    this.failover.announce(undefined);
    return { ending, lastedMs: performance.now() - since };
  }

  /** Ends a session with a second choice once the first answers again. The next attempt starts with that. */
  private watchForFailback({ master, connection }: MasterSession): void {
    const [first = master] = this.failover.masters;
    if (first === master) return;
    const leave = (): void => connection.close(new ConnectionError('failback', `Going back to ${nameOf(first)}`));
    const everyMs = (this.settings.master_failback_interval || FAILBACK_SECONDS) * 1000 * (1 + Math.random() / 2);
    const timer = setInterval(() => assertAnswers(first, this.stopping.signal).then(leave, () => {}), timerMs(everyMs));
    void connection.closed.then(() => clearInterval(timer));
  }

  /** A cause is logged when it arises, not at every attempt. */
  private complain(message: string): void {
    this.log[message === this.lastComplaint ? 'debug' : 'warn'](message);
    this.lastComplaint = message;
  }
}
