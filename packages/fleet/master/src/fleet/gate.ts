import type { Session } from '@saltern/bus';
import type { KeyAction, KeyEntry, KeyStatus } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import { removeIfPresent } from '@saltern/disk';
import { fingerprintOf, seededKeyOf } from '@saltern/keys';
import { describeError, messageOf } from '@saltern/values';
import type { AuditLog } from '../audit/audit-log.ts';
import { type Actor, peerActor, THE_MASTER } from '../audit/deed.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { EventBus } from '../events.ts';
import type { MasterKeys } from '../master-keys.ts';
import type { KeyRing } from './key-ring.ts';
import type { Presence } from './presence.ts';

interface GateParts {
  readonly audit: AuditLog;
  readonly cluster: Cluster;
  readonly keys: KeyRing;
  readonly masterKeys: MasterKeys;
  readonly presence: Presence;
  readonly events: EventBus;
  readonly log: Logger;
  readonly settings: MasterSettings;
  onDaemonLeft(minion: string): void;
  /** The id no longer belongs to the key that it did. */
  onDisowned(minion: string): void;
}

/** A session is `new` until its key is on record and the cluster knows of it. */
type Stage = 'new' | 'known' | 'welcomed';

const MAX_SESSIONS_A_MINION = 256;
const WAIT_FOR_ACCEPTED_MS = 10_000;
const ACTS = { accepted: 'accept', pending: 'pend', rejected: 'reject', denied: 'denied' };
export const REPLACED = { reason: 'replaced', message: 'Another daemon has signed in with the id and key of this one' };
const DUPLICATE = {
  // Minions know to wait long after this reason.
  reason: REPLACED.reason,
  message: 'A running minion has the id and key of this one. If this host is a clone, change its id and delete its key',
};
export const TWIN_ANSWER_MS = 3000;
const OUT_OF_DATE = { reason: 'busy', message: 'The master cannot reach its store' };
/** Its minion signs in again at once, with the new key if it has that. */
const KEY_REPLACED = { reason: 'busy', message: "This minion's key has been replaced" };
const REFUSALS = {
  rejected: "The master has rejected this minion's key",
  denied: 'The master has another key for this id. If this host replaces the old one, delete that with salt-key -d',
  deleted: "The master has deleted this minion's key",
};

const keyDeed = (name: string, minion: string, publicKey: string) =>
  ({ kind: 'key', function: name, minions: [minion], details: { fingerprint: fingerprintOf(publicKey) } }) as const;

/** The one place where a session is let in or put out, by the state of its key. */
export class Gate {
  /** By minion, its sessions and how far each has come. */
  private readonly sessions = new Map<string, Map<Session, Stage>>();
  /** The minions with a session that has come that far. */
  private readonly welcomed = new Set<string>();

  constructor(private readonly parts: GateParts) {
    parts.masterKeys.onChange = () => {
      for (const own of this.sessions.values())
        for (const [session, stage] of own) if (stage !== 'new') parts.masterKeys.guide(session);
    };
  }

  async admit(session: Session): Promise<void> {
    const { keys, events, log, cluster } = this.parts;
    const { id, publicKey } = session;
    if (this.dismissIfOutOfDate(session)) return;
    const own = this.sessions.get(id) ?? new Map<Session, Stage>();
    this.sessions.set(id, own.set(session, 'new'));
    try {
      if (keys.statusOf(id, publicKey) !== 'accepted') {
        await cluster.catchUp();
        await this.takeVouchedKey(session);
      }
      const before = keys.statusOf(id, publicKey);
      await keys.present(id, publicKey);
      this.recordSignIn(session, before);
      const mayStay = ['accepted', 'pending'].includes(keys.statusOf(id, publicKey) ?? '');
      if (session.role === 'daemon' && mayStay && own.has(session)) {
        if (await this.hasLiveTwin(session)) return this.refuseClone(session);
        if (own.has(session)) await cluster.sessions.register(session);
      }
    } catch (error) {
      session.end({ reason: 'busy', message: messageOf(error) });
      return;
    }
    if (own.has(session)) {
      own.set(session, 'known');
      this.parts.masterKeys.guide(session);
    }
    const status = keys.statusOf(id, publicKey);
    if (status === 'denied')
      log.child({ minion: id }).warn(`Denied a sign-in as ${id}: that id belongs to another key`);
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

  /** True if the session was ended, so that it tries a master that knows whether its key still holds. */
  dismissIfOutOfDate(session: Session): boolean {
    if (!this.parts.cluster.isOutOfDate()) return false;
    if (this.parts.presence.daemon(session.id) === session) this.parts.presence.expectBack([session.id]);
    session.end(OUT_OF_DATE);
    return true;
  }

  dismissAllIfOutOfDate(): void {
    if (!this.parts.cluster.isOutOfDate()) return;
    for (const own of this.sessions.values()) for (const session of own.keys()) this.dismissIfOutOfDate(session);
  }

  leave(session: Session): void {
    const own = this.sessions.get(session.id);
    own?.delete(session);
    if (own?.size === 0) this.sessions.delete(session.id);
    if (![...(own?.values() ?? [])].includes('welcomed')) this.welcomed.delete(session.id);
    this.parts.cluster.sessions.leave(session);
    if (this.parts.presence.leave(session)) this.parts.onDaemonLeft(session.id);
  }

  /** Resolves once the minions that were waiting for this can be given jobs, so that the next command reaches them. */
  async changeKeys(action: KeyAction, wanted: readonly KeyEntry[], by: Actor): Promise<KeyEntry[]> {
    const outcomes = await Promise.all(wanted.map((key) => this.changeKey(action, key, by)));
    const { presence, keys } = this.parts;
    await presence.settle(
      wanted.map(({ minion }) => minion).filter((minion) => presence.hasDaemon(minion) && keys.acceptedKeyOf(minion)),
      WAIT_FOR_ACCEPTED_MS,
    );
    return wanted.filter((_, index) => outcomes[index]);
  }

  /** Gives the same host another key, in one step. False unless `from` is its key, accepted or waiting. */
  async replaceKey(minion: string, from: string, to: string, by: Actor): Promise<boolean> {
    const isReplaced = await this.parts.keys.replace(minion, from, to).finally(() => this.judgeAll(minion));
    if (isReplaced) this.record('replace', minion, to, by);
    return isReplaced && this.announce(minion, this.parts.keys.acceptedKeyOf(minion) ? 'accept' : 'pend');
  }

  /** False when the id has another key. */
  async importKey(
    minion: string,
    publicKey: string,
    by: Actor,
    status: Exclude<KeyStatus, 'denied'> = 'accepted',
  ): Promise<boolean> {
    const isImported = await this.acting([minion], () => this.parts.keys.import({ minion, publicKey, status }));
    if (isImported) this.record(ACTS[status], minion, publicKey, by);
    return isImported && this.announce(minion, ACTS[status]);
  }

  /** Acts on what other masters did to these minions' keys. Gives those that need another look. */
  refresh(minions: readonly string[]): Promise<string[]> {
    return this.acting(minions, () => this.parts.keys.refresh(minions));
  }

  /** Lets in a key that needs no operator: the minion's previous key vouches for it, or it is pre-seeded. */
  private async takeVouchedKey({ id, publicKey, previousKey }: Session): Promise<void> {
    const { keys, settings } = this.parts;
    const log = this.parts.log.child({ minion: id });
    if (!keys.acceptedKeyOf(id)) {
      try {
        const seed = seededKeyOf(settings.pki_dir, id);
        const isFree = seed && keys.statusOf(id, seed.publicKey) !== 'rejected';
        if (isFree && (await this.importKey(id, seed.publicKey, THE_MASTER))) removeIfPresent(seed.file);
      } catch (error) {
        log.error(`Cannot take the pre-seeded key of ${id}: ${describeError(error)}`);
      }
    }
    if (previousKey && (await this.replaceKey(id, previousKey, publicKey, peerActor(id))))
      log.warn(`${id} has rotated its key, to ${fingerprintOf(publicKey)}`);
  }

  private async changeKey(action: KeyAction, key: KeyEntry, by: Actor): Promise<boolean> {
    const isChanged = await this.acting([key.minion], () => this.parts.keys.change(action, key));
    if (isChanged) this.record(action, key.minion, key.publicKey, by);
    return isChanged && this.announce(key.minion, action);
  }

  private async acting<T>(minions: readonly string[], change: () => Promise<T>): Promise<T> {
    const { keys, onDisowned } = this.parts;
    const before = minions.map((minion) => keys.acceptedKeyOf(minion));
    try {
      return await change();
    } finally {
      for (const [index, minion] of minions.entries()) {
        if (before[index] !== undefined && before[index] !== keys.acceptedKeyOf(minion)) onDisowned(minion);
        this.judgeAll(minion);
      }
    }
  }

  private record(act: string, minion: string, publicKey: string, by: Actor): void {
    this.parts.audit.note({ ...by, ...keyDeed(`key.${act}`, minion, publicKey), outcome: 'done' });
  }

  /** Of a key that the master has just judged by its config, or turns away. One that waits is not recorded. */
  private recordSignIn({ id, publicKey, address }: Session, before: KeyStatus | undefined): void {
    const status = this.parts.keys.statusOf(id, publicKey);
    const isNew = status !== before;
    if (isNew && status === 'accepted') this.record('accept', id, publicKey, { ...THE_MASTER, address });
    if (status !== 'rejected' && status !== 'denied') return;
    const attempt = { via: 'minion', address, ...keyDeed('key.sign_in', id, publicKey) } as const;
    this.parts.audit.noteBounded('keys', { ...attempt, outcome: 'refused', reason: `The key is ${status}.` });
  }

  private announce(id: string, act: string): true {
    this.parts.events.emit('salt/key', () => ({ id, act, result: true }));
    return true;
  }

  /** An earlier session is most often a connection whose end the master has not noticed yet, so it is asked. */
  private async hasLiveTwin({ id }: Session): Promise<boolean> {
    const { presence, cluster } = this.parts;
    return presence.daemon(id)?.answersWithin?.(TWIN_ANSWER_MS) ?? cluster.sessions.answersElsewhere(id);
  }

  private refuseClone(session: Session): void {
    const { id, publicKey, address } = session;
    this.parts.log
      .child({ minion: id })
      .warn(`Refused a second ${id} from ${address}: a running minion has the same id and key`);
    this.parts.events.emit('salt/auth', () => ({ id, act: 'duplicate', result: false, pub: publicKey, address }));
    session.end(DUPLICATE);
  }

  private hasRoomFor(minion: string): boolean {
    const { max_minions } = this.parts.settings;
    return max_minions === 0 || this.welcomed.has(minion) || this.welcomed.size < max_minions;
  }

  private judgeAll(minion: string): void {
    for (const session of [...(this.sessions.get(minion)?.keys() ?? [])])
      this.judge(session, this.parts.keys.statusOf(minion, session.publicKey));
  }

  private judge(session: Session, status: KeyStatus | undefined): void {
    const own = this.sessions.get(session.id);
    if (!own?.has(session) || own.get(session) === 'new') return;
    if (status === 'denied' && own.get(session) === 'welcomed') {
      if (this.parts.presence.daemon(session.id) === session) this.parts.presence.expectBack([session.id]);
      session.end(KEY_REPLACED);
    } else if (status !== 'accepted' && status !== 'pending') {
      session.end({ reason: status ?? 'deleted', message: REFUSALS[status ?? 'deleted'] });
    } else if (own.get(session) === 'welcomed') return;
    else if (
      [...own.keys()].filter(({ publicKey }) => publicKey === session.publicKey).length > MAX_SESSIONS_A_MINION
    ) {
      session.end({ reason: 'busy', message: `This minion already has ${MAX_SESSIONS_A_MINION} sessions` });
    } else if (status === 'pending') {
      session.keepWaiting(`The master has not accepted this minion's key yet. Run there: salt-key -a ${session.id}`);
    } else if (!this.hasRoomFor(session.id)) {
      session.end({ reason: 'busy', message: 'The master has as many minions as its max_minions allows' });
    } else {
      own.set(session, 'welcomed');
      this.welcomed.add(session.id);
      if (session.role === 'daemon') this.makeDaemon(session);
      session.welcome();
    }
  }

  private makeDaemon(session: Session): void {
    const { presence } = this.parts;
    presence.daemon(session.id)?.end(REPLACED);
    presence.arrive(session);
  }
}
