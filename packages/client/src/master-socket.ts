import { connect } from 'node:net';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, type Loose, type Mapping, str, UserError, type Value } from '@saltern/data';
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

/** Who asks, as Salt records it. */
export function currentUser(): string {
  if (process.env.SUDO_USER) return `sudo_${process.env.SUDO_USER}`;
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid?.());
  }
}

/** A master's local socket. Each request has a connection of its own. */
export class MasterSocket {
  private readonly path: string;

  constructor(sockDir: string) {
    this.path = localSocketPath(sockDir);
  }

  async *stream<Name extends LocalRequestName>(
    name: Name,
    body: LocalRequests[Name][0],
  ): AsyncGenerator<LocalRequests[Name][1]> {
    const request = frame([name, body as Loose]);
    let wasReached = false;
    const socket = connect(this.path, () => {
      wasReached = true;
    });
    try {
      socket.write(request);
      for await (const message of readFrames(socket)) {
        const [kind, content = null] = message as Value[];
        if (kind === 'end') return;
        if (kind === 'error') throw new UserError(str(content));
        yield Object.fromEntries(content as Mapping);
      }
    } catch (cause) {
      if (errorCode(cause) === 'EACCES')
        throw new UserError(`Only the master's user may use its socket ${this.path}`, { cause });
      if (!LOST.includes(errorCode(cause) ?? '')) throw cause;
    } finally {
      socket.destroy();
    }
    if (wasReached)
      throw new MasterDownError(
        'The master went away before it had answered',
        'It may have acted on the request.',
        true,
      );
    throw new MasterDownError(
      `The master does not answer at ${this.path}`,
      'Is salt-master running, with this config?',
      false,
    );
  }

  async collect<Name extends LocalRequestName>(
    name: Name,
    body: LocalRequests[Name][0],
  ): Promise<LocalRequests[Name][1][]> {
    const items: LocalRequests[Name][1][] = [];
    for await (const item of this.stream(name, body)) items.push(item);
    return items;
  }

  async ask<Name extends LocalRequestName>(name: Name, body: LocalRequests[Name][0]): Promise<LocalRequests[Name][1]> {
    return (await this.collect(name, body))[0] as LocalRequests[Name][1];
  }

  /**
   * Submits a job, or takes up one by its id, and follows it to its end, also through a restart of the master.
   * After one, the updates that were already given come again.
   */
  async *follow(job: JobRequest | string, onLost?: () => void): AsyncGenerator<JobUpdate> {
    let updates =
      typeof job === 'string' ? this.stream('watch', { jid: job }) : this.stream('submit', { job, watch: true });
    let jid: string | undefined;
    let lostAt: number | undefined;
    for (;;) {
      try {
        for await (const update of updates) {
          lostAt = undefined;
          const isRepeat = update.type === 'accepted' && jid !== undefined;
          if (update.type === 'accepted') jid = update.jid;
          if (!isRepeat) yield update;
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
}
