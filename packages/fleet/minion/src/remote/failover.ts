import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Connection, ConnectionError, fetchMasterKey } from '@saltern/bus';
import { isValidMinionId, type MinionSettings } from '@saltern/config';
import { readIfPresent, writeAtomically } from '@saltern/disk';
import { messageOf, repr, UserError } from '@saltern/values';
import { mayPass } from './link.ts';
import { listMasters, nameOf } from './masters.ts';
import { type MasterAddress, type SignInOptions, signInAt } from './sign-in.ts';

export interface MasterSession {
  readonly master: MasterAddress;
  readonly connection: Connection;
}

/** How long a master may be silent before the next one is asked as well. */
const HEAD_START_MS = 1000;
const ALIVE_INTERVAL_SECONDS = 5;

/** A frozen master's kernel still accepts connections, but only a running master tells its key. */
export async function assertAnswers(master: MasterAddress, signal?: AbortSignal): Promise<void> {
  try {
    await fetchMasterKey(master.host, master.port + 1, signal);
  } catch (cause) {
    const message = `No master answers at ${nameOf(master)} or the port after it (${messageOf(cause)})`;
    throw new ConnectionError('unreachable', message, cause);
  }
}

/** The first that answers, if any does. Sign-ins are never raced: of two sessions, one would put the other out. */
async function firstToAnswer(
  masters: readonly MasterAddress[],
  failures: Map<MasterAddress, ConnectionError>,
  signal?: AbortSignal,
): Promise<MasterAddress | undefined> {
  const race = new AbortController();
  const endRace = (): void => race.abort();
  signal?.addEventListener('abort', endRace);
  let turn = Promise.resolve();
  const answers = masters.map((master) => {
    const answer = turn.then(() => race.signal.throwIfAborted()).then(() => assertAnswers(master, race.signal));
    turn = turn.then(
      () =>
        new Promise((passOn) => {
          setTimeout(passOn, HEAD_START_MS).unref();
          answer.catch((error) => {
            if (!race.signal.aborted) failures.set(master, error);
            passOn();
          });
        }),
    );
    return answer.then(() => master);
  });
  const first = await Promise.any(answers).catch(() => undefined);
  endRace();
  signal?.removeEventListener('abort', endRace);
  return first;
}

/** Says what each master did. It is worth another try if any of them is. */
function joinedFailure(failures: readonly ConnectionError[]): ConnectionError {
  const reason = (failures.find(mayPass) ?? failures[0])?.reason ?? 'closed';
  const messages = new Set(failures.map(({ message }) => message.replace(/\.?$/, '.')));
  return new ConnectionError(reason, [...messages].join(' '));
}

/** Finds a minion's process a master, among those of its config. */
export class Failover {
  readonly masters: readonly MasterAddress[];
  private readonly daemonsMasterFile: string;
  private lost?: MasterAddress;

  constructor(private readonly settings: MinionSettings) {
    if (!isValidMinionId(settings.id)) {
      throw new UserError(`${repr(settings.id)} cannot be a minion's id`, {
        hint: 'An id has no blanks, slashes, control characters, commas, brackets, * or ?, and is no target such as G@os:Debian.',
      });
    }
    this.masters = listMasters(settings);
    this.daemonsMasterFile = join(settings.sock_dir, 'master');
  }

  /** Rejects with a `ConnectionError` when no master gives a session. */
  async signIn(options: SignInOptions): Promise<MasterSession> {
    const [only, another] = this.masters;
    if (only && !another) return this.signInAt(only, options);
    const failures = new Map<MasterAddress, ConnectionError>();
    for (let left = this.inOrder(); left.length > 0; left = left.filter((master) => !failures.has(master))) {
      const master = options.signal?.aborted ? undefined : await firstToAnswer(left, failures, options.signal);
      if (!master) break;
      try {
        return await this.signInAt(master, options);
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error;
        failures.set(master, error);
      }
    }
    throw joinedFailure(this.masters.flatMap((master) => failures.get(master) ?? []));
  }

  async signInAt(master: MasterAddress, options: SignInOptions): Promise<MasterSession> {
    const { settings } = this;
    const seconds = settings.master_alive_interval || (this.masters.length > 1 ? ALIVE_INTERVAL_SECONDS : 0);
    const intervalMs = Math.ceil(seconds * 1000);
    const heartbeat = intervalMs > 0 ? { intervalMs, timeoutMs: 2 * intervalMs } : undefined;
    const connection = await signInAt(master, settings, { ...options, heartbeat });
    void connection.closed.then(({ reason }) => {
      this.lost = reason === 'closed' ? undefined : master;
    });
    return { master, connection };
  }

  /** The master that this minion's daemon last said it was on. */
  daemonsMaster(): MasterAddress | undefined {
    const name = readIfPresent(this.daemonsMasterFile)?.toString().trim();
    return this.masters.find((master) => nameOf(master) === name);
  }

  /** The daemon tells the minion's other processes where it is, which spares them a master that is silent. */
  announce(master: MasterAddress | undefined): void {
    if (this.masters.length === 1) return;
    try {
      if (master) writeAtomically(this.daemonsMasterFile, `${nameOf(master)}\n`, { durable: false });
      else rmSync(this.daemonsMasterFile, { force: true });
    } catch {
      // On a full disk they only find a master for themselves.
    }
  }

  private inOrder(): MasterAddress[] {
    const ofDaemon = this.daemonsMaster();
    const rankOf = (master: MasterAddress): number => (master === this.lost ? 1 : master === ofDaemon ? -1 : 0);
    return this.masters.toSorted((one, other) => rankOf(one) - rankOf(other));
  }
}
