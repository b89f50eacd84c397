import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, type Loose, type Mapping, str, UserError, type Value } from '@saltern/values';
import { AnswerItems } from './answer-items.ts';
import { AccessError, type Credentials, REFUSALS, userKeyPath } from './credentials.ts';
import { frame, localSocketPath, readFrames } from './frames.ts';
import { isOver, type JobRequest, type JobUpdate, type LocalRequestName, type LocalRequests } from './protocol.ts';

/** The master does not run, or went away in the middle of its answer. */
export class MasterDownError extends UserError {
  constructor(
    message: string,
    hint: string,
    readonly wasReached: boolean,
  ) {
    super(message, { hint });
  }
}

const LOST = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'EAGAIN'];
const WAIT_FOR_RESTART_MS = 120_000;
const RETRY_MS = 200;

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid?.());
  }
}

/** Who asks, as Salt records it. The master believes it only from its own user. */
export const currentUser = (): string => (process.env.SUDO_USER ? `sudo_${process.env.SUDO_USER}` : accountName());

/** The master met a bug of ours, which is in its log. */
export class MasterFaultError extends UserError {}

/** The master runs but cannot take the request now, and has started nothing. The same may succeed later. */
export class UnavailableError extends UserError {}

/** This process's user may not open the socket. */
class ShutOutError extends UserError {}

function errorOf(message: string, kind: Value | undefined): UserError {
  const refusal = REFUSALS.find((known) => known === kind);
  if (refusal) return new AccessError(refusal, message);
  if (kind === 'unavailable') return new UnavailableError(message);
  return kind === 'fault' ? new MasterFaultError(message) : new UserError(message);
}

async function* exchange(path: string, request: Loose, signal?: AbortSignal): AsyncGenerator<never> {
  const bytes = frame(request);
  let wasReached = false;
  const socket = connect({ path, signal }, () => {
    wasReached = true;
  });
  try {
    socket.write(bytes);
    for await (const message of readFrames(socket)) {
      const [kind, content = null, errorKind] = message as Value[];
      if (kind === 'end') return;
      if (kind === 'error') throw errorOf(str(content), errorKind);
      yield Object.fromEntries(content as Mapping) as never;
    }
  } catch (cause) {
    if (errorCode(cause) === 'EACCES') {
      const hint = "Others need an entry in 'publisher_acl' or 'external_auth'.";
      throw new ShutOutError(`Only the master's user may use its socket ${path}`, { cause, hint });
    }
    if (!LOST.includes(errorCode(cause) ?? '')) throw cause;
  } finally {
    socket.destroy();
  }
  if (wasReached)
    throw new MasterDownError('The master went away before it had answered', 'It may have acted on the request.', true);
  throw new MasterDownError(
    `The master does not answer at ${path}`,
    'Is salt-master running, with this config?',
    false,
  );
}

export interface SocketOptions {
  /** Without them the caller is the user of this process. */
  readonly credentials?: Credentials;
  /** For a user who is not the master's: while it holds, it is shown in place of the proof for `publisher_acl`. */
  savedToken?(): string | undefined;
  /** Ends every request that is under way. */
  readonly signal?: AbortSignal;
}

/** A master's local socket. Each request has a connection of its own. */
export class MasterSocket {
  private readonly path: string;

  constructor(
    private readonly sockDir: string,
    private readonly options: SocketOptions = {},
  ) {
    this.path = localSocketPath(sockDir);
  }

  async *stream<Name extends LocalRequestName>(
    name: Name,
    body: LocalRequests[Name][0],
  ): AsyncGenerator<LocalRequests[Name][1]> {
    const { credentials, signal } = this.options;
    try {
      yield* exchange(this.path, [name, body as Loose, credentials ?? null], signal);
    } catch (error) {
      const shared = localSocketPath(this.sockDir, 'shared');
      if (!(error instanceof ShutOutError && existsSync(shared))) throw error;
      yield* exchange(shared, [name, body as Loose, credentials ?? (await this.ownCredentials(shared))], signal);
    }
  }

  async collect<Name extends LocalRequestName>(
    name: Name,
    body: LocalRequests[Name][0],
  ): Promise<LocalRequests[Name][1][]> {
    const items = new AnswerItems<LocalRequests[Name][1]>();
    for await (const item of this.stream(name, { ...body, takesParts: true })) items.take(item);
    return items.all;
  }

  async ask<Name extends LocalRequestName>(name: Name, body: LocalRequests[Name][0]): Promise<LocalRequests[Name][1]> {
    return (await this.collect(name, body))[0] as LocalRequests[Name][1];
  }

  /**
   * Submits a job, or takes up one by its id, and follows it to its end, also through a restart of the master.
   * After one, the updates that were already given come again, but for their returns, which the store may lack.
   */
  async *follow(job: JobRequest | string, onLost?: () => void): AsyncGenerator<JobUpdate> {
    let updates =
      typeof job === 'string' ? this.stream('watch', { jid: job }) : this.stream('submit', { job, watch: true });
    let jid: string | undefined;
    let lostAt: number | undefined;
    const returned = new Set<string>();
    for (;;) {
      try {
        for await (const update of updates) {
          lostAt = undefined;
          const isRepeat = update.type === 'accepted' && jid !== undefined;
          if (update.type === 'accepted') jid = update.jid;
          if (update.type === 'target' && update.retcode !== undefined) {
            const { value, retcode, outputter, ...withoutReturn } = update;
            yield returned.has(update.minion) ? withoutReturn : update;
            returned.add(update.minion);
          } else if (!isRepeat) yield update;
          if (update.type === 'status' && isOver(update.status)) return;
        }
        return;
      } catch (error) {
        if (!(error instanceof MasterDownError) || jid === undefined) throw error;
        if (lostAt === undefined) onLost?.();
        lostAt ??= performance.now();
        if (performance.now() - lostAt > WAIT_FOR_RESTART_MS) {
          const hint = `The job goes on when it is back: salt-run batch.watch ${jid}`;
          throw new MasterDownError(`The master went away during job ${jid}`, hint, true);
        }
        await sleep(RETRY_MS);
        updates = this.stream('watch', { jid });
      }
    }
  }

  private async checked(credentials: Credentials): Promise<Credentials> {
    await new MasterSocket(this.sockDir, { ...this.options, credentials }).collect('whoami', {});
    return credentials;
  }

  /** Node cannot tell the master whose connection it has, so a user proves that by reading a file of their own. */
  private async ownCredentials(shared: string): Promise<Credentials> {
    const { signal } = this.options;
    const token = this.options.savedToken?.();
    try {
      if (token) return await this.checked({ kind: 'token', token });
    } catch (error) {
      if (!(error instanceof AccessError)) throw error;
    }
    const username = accountName();
    await exchange(shared, ['introduce', { username }, { kind: 'none' }], signal).next();
    return { kind: 'local', username, key: readFileSync(userKeyPath(this.sockDir, username), 'utf8') };
  }
}
