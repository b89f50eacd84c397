import type { Session } from '@saltern/bus';
import type { KeyAction, KeyEntry, KeyStatus } from '@saltern/client';
import type { Logger } from '@saltern/config';
import { messageOf } from '@saltern/data';
import type { EventBus } from '../events.ts';
import type { KeyRing } from './key-ring.ts';
import type { Presence } from './presence.ts';

export interface GateParts {
  readonly keys: KeyRing;
  readonly presence: Presence;
  readonly events: EventBus;
  readonly log: Logger;
  onDaemonLeft(minion: string): void;
  /** The id no longer belongs to the key that it did. */
  onDisowned(minion: string): void;
}

const MAX_SESSIONS_A_MINION = 256;
const WAIT_FOR_ACCEPTED_MS = 10_000;
const ACTS = { accepted: 'accept', pending: 'pend', rejected: 'reject', denied: 'denied' };
const REFUSALS = {
  rejected: "The master has rejected this minion's key",
  denied: 'The master has another key for this id. If this host replaces the old one, delete that with salt-key -d',
  deleted: "The master has deleted this minion's key",
};

/** The one place where a session is let in or put out, by the state of its key. */
export class Gate {
  /** By minion, its sessions and whether each has been welcomed. */
  private readonly sessions = new Map<string, Map<Session, boolean>>();

  constructor(private readonly parts: GateParts) {}

  async admit(session: Session): Promise<void> {
    const { keys, events, log } = this.parts;
    const { id, publicKey } = session;
    const own = this.sessions.get(id) ?? new Map<Session, boolean>();
    this.sessions.set(id, own.set(session, false));
    try {
      await keys.present(id, publicKey);
    } catch (error) {
      session.end({ reason: 'busy', message: messageOf(error) });
      return;
    }
    const status = keys.statusOf(id, publicKey);
    if (status === 'denied') log.warn(`Denied a sign-in as ${id}: that id belongs to another key`);
    if (status && (session.role === 'daemon' || status !== 'accepted')) {
      events.emit('salt/auth', () => ({
        id,
        act: ACTS[status],
        result: status === 'accepted' || status === 'pending',
        pub: publicKey,
      }));
    }
    this.judge(session, status);
  }

  leave(session: Session): void {
    const own = this.sessions.get(session.id);
    own?.delete(session);
    if (own?.size === 0) this.sessions.delete(session.id);
    if (this.parts.presence.leave(session)) this.parts.onDaemonLeft(session.id);
  }

  /** Resolves once the minions that were waiting for this can be given jobs, so that the next command reaches them. */
  async changeKeys(action: KeyAction, wanted: readonly KeyEntry[]): Promise<KeyEntry[]> {
    const outcomes = await Promise.all(wanted.map((key) => this.changeKey(action, key)));
    const { presence } = this.parts;
    await presence.settle(
      wanted.map(({ minion }) => minion).filter((minion) => presence.daemon(minion)),
      WAIT_FOR_ACCEPTED_MS,
    );
    return wanted.filter((_, index) => outcomes[index]);
  }

  private async changeKey(action: KeyAction, key: KeyEntry): Promise<boolean> {
    const { keys, events, onDisowned } = this.parts;
    const { minion } = key;
    const before = keys.acceptedKeyOf(minion);
    try {
      if (!(await keys.change(action, key))) return false;
    } finally {
      if (before !== undefined && before !== keys.acceptedKeyOf(minion)) onDisowned(minion);
      for (const session of [...(this.sessions.get(minion)?.keys() ?? [])])
        this.judge(session, keys.statusOf(minion, session.publicKey));
    }
    events.emit('salt/key', () => ({ id: minion, act: action, result: true }));
    return true;
  }

  private judge(session: Session, status: KeyStatus | undefined): void {
    const own = this.sessions.get(session.id);
    if (!own?.has(session)) return;
    if (status !== 'accepted' && status !== 'pending') {
      session.end({ reason: status ?? 'deleted', message: REFUSALS[status ?? 'deleted'] });
    } else if (own.get(session)) return;
    else if (
      [...own.keys()].filter(({ publicKey }) => publicKey === session.publicKey).length > MAX_SESSIONS_A_MINION
    ) {
      session.end({ reason: 'busy', message: `This minion already has ${MAX_SESSIONS_A_MINION} sessions` });
    } else if (status === 'pending') {
      session.keepWaiting(`The master has not accepted this minion's key yet. Run there: salt-key -a ${session.id}`);
    } else {
      own.set(session, true);
      if (session.role === 'daemon') this.seat(session);
      session.welcome();
    }
  }

  /** The newer daemon wins: the older is most often a connection whose end the master has not noticed yet. */
  private seat(session: Session): void {
    const { presence } = this.parts;
    presence
      .daemon(session.id)
      ?.end({ reason: 'replaced', message: 'Another daemon has signed in with the id and key of this one' });
    presence.arrive(session);
  }
}
