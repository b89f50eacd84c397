import { setTimeout as sleep } from 'node:timers/promises';
import { type Connection, ConnectionError, type ReplyOf, type RequestName, type RequestOf } from '@saltern/bus';

/** A way to ask the master, whichever session carries it. */
export interface MasterLink {
  request<Name extends RequestName>(name: Name, body: RequestOf<Name>): Promise<ReplyOf<Name>>;
}

const PASSING_REASONS = ['unreachable', 'unresolved', 'busy', 'timeout'];
/** The master may have acted on one whose answer was lost, so it is never sent twice. */
const SENT_ONCE: readonly RequestName[] = ['publish', 'runner', 'revokeKey'];
const FIRST_WAIT_MS = 100;

export const mayPass = (error: unknown): boolean =>
  error instanceof ConnectionError && PASSING_REASONS.includes(error.reason);

/** Doubles up to a limit. The jitter keeps a fleet that lost its master together from coming back together. */
export const backoffMs = (failures: number, longestMs: number): number =>
  Math.min(longestMs, FIRST_WAIT_MS * 2 ** failures) * (0.5 + Math.random() / 2);

/** The session of `salt-call` or of a job's process: made when it is first needed, and again when it is lost. */
export class OnDemandLink implements MasterLink {
  private connection?: Promise<Connection>;
  /** It has had its key deleted. To sign in again would offer that key anew. */
  private hasLeft = false;

  /** `waitMs` is how long a request waits for a master that is away, such as one that restarts. */
  constructor(
    private readonly signIn: () => Promise<Connection>,
    private readonly waitMs: number,
  ) {}

  open(): Promise<Connection> {
    if (!this.connection) {
      const opening = this.signIn();
      const forget = (): void => {
        if (this.connection === opening && !this.hasLeft) this.connection = undefined;
      };
      opening.then(({ closed }) => closed).then(forget, forget);
      this.connection = opening;
    }
    return this.connection;
  }

  async request<Name extends RequestName>(name: Name, body: RequestOf<Name>): Promise<ReplyOf<Name>> {
    let giveUpAt: number | undefined;
    for (let failures = 0; ; failures++) {
      let connection: Connection | undefined;
      try {
        connection = await this.open();
        this.hasLeft ||= name === 'revokeKey';
        return await connection.request(name, body);
      } catch (error) {
        if (connection && SENT_ONCE.includes(name)) throw error;
        giveUpAt ??= performance.now() + this.waitMs;
        if (!mayPass(error) || performance.now() >= giveUpAt) throw error;
        await sleep(backoffMs(failures, 2000));
      }
    }
  }

  async close(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    (await connection?.catch(() => undefined))?.close();
  }
}
