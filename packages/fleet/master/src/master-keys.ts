// The master's keys are a set that only grows and retires, so its copies in the store and in each `pki_dir` merge in
// any order. No minion hears of a key before the store has it, and it is told the successor inside a session that its
// trusted key has authenticated, so nothing can be replayed.

import type { Session } from '@saltern/bus';
import type { Logger, MasterSettings } from '@saltern/config';
import {
  isSaltKey,
  loadRotations,
  type MasterKey,
  mergeRotations,
  type Rotations,
  saveRotations,
  servedKeysOf,
  withNewKey,
  withRetiredBefore,
} from '@saltern/keys';
import type { Store } from '@saltern/store';
import { describeError } from '@saltern/values';
import type { Cluster } from './cluster/cluster.ts';
import type { KeyRing } from './fleet/key-ring.ts';
import { KeyedQueue } from './fleet/keyed-queue.ts';
import type { Presence } from './fleet/presence.ts';

const CHANNEL = 'saltern_master_keys';
/** For a notice that was lost. */
const LOOK_EVERY_MS = 5000;
const RETIRED = { reason: 'impostor', message: 'The master has retired the key that this minion trusts' };

const isSame = (a: Rotations, b: Rotations): boolean => JSON.stringify(a) === JSON.stringify(b);

interface Needs {
  readonly cluster: Cluster;
  readonly keys: KeyRing;
  readonly log: Logger;
  readonly presence: Presence;
  readonly settings: MasterSettings;
  readonly store: Store;
}

/**
 * The keys that the master answers to. The store carries them to the other masters, and a file in `pki_dir` outlasts a
 * restore of the store. No minion hears of a key before the store has it.
 */
export class MasterKeys {
  /** The current one first. */
  served: readonly [MasterKey, ...MasterKey[]];
  onChange = (): void => {};
  private rotations: Rotations;
  private readonly queue = new KeyedQueue();
  private lastFault?: string;

  private constructor(private readonly parts: Needs) {
    this.rotations = loadRotations(parts.settings.pki_dir);
    this.served = servedKeysOf(this.rotations);
  }

  static async load(parts: Needs): Promise<MasterKeys> {
    const keys = new MasterKeys(parts);
    await keys.refresh();
    return keys;
  }

  /** Keeps up with the other masters. Gives how to stop. */
  async follow(): Promise<() => void> {
    const { store, cluster, log } = this.parts;
    if (!store.notices) return () => {};
    const look = (): void => void this.refresh().catch((error) => log.debug(describeError(error)));
    await cluster.listen(CHANNEL, { onNotice: look, onResumed: look });
    const timer = setInterval(look, LOOK_EVERY_MS).unref();
    return () => clearInterval(timer);
  }

  refresh(): Promise<void> {
    return this.queue.take('', () => this.merge());
  }

  rotate(): Promise<void> {
    return this.change(withNewKey);
  }

  retireBefore(kept: Buffer): Promise<void> {
    return this.change((keys) => withRetiredBefore(keys, kept));
  }

  /** The minions, accepted or waiting, that are not known to trust this key. Salt's know only the gateway's. */
  async notTrusting(key: Buffer): Promise<string[]> {
    const trusting = await this.parts.store.masterKeys.trusting(key.toString('base64url'));
    return this.parts.keys
      .entries()
      .filter(({ status, publicKey }) => (status === 'accepted' || status === 'pending') && !isSaltKey(publicKey))
      .flatMap(({ minion, publicKey }) => (trusting.get(minion) === publicKey ? [] : minion));
  }

  /** For each session whose key is on record, and again when the master's keys change. */
  guide(session: Session): void {
    const { masterKey } = session;
    if (!masterKey) return;
    this.note(session);
    if (masterKey.equals(this.served[0].public)) return;
    const served = this.served.map((key) => key.public);
    if (served.some((key) => key.equals(masterKey))) session.tellMasterKeys?.(served, () => this.note(session));
    else session.end(RETIRED);
  }

  private note({ id, publicKey, role, masterKey }: Session): void {
    const { keys, presence, store } = this.parts;
    if (this.served.length === 1 || !masterKey) return;
    // A daemon of release 0.1 may be running beside a newer `salt-call`.
    if (role === 'call' && presence.hasDaemon(id)) return;
    if (!['accepted', 'pending'].includes(keys.statusOf(id, publicKey) ?? '')) return;
    const row = { minion: id, public_key: publicKey, master_key: masterKey.toString('base64url') };
    // The writer logs a failure, and the minion is noted at its next sign-in.
    store.masterKeys.noteTrust(row).catch(() => {});
  }

  private change(changed: (keys: Rotations) => Rotations): Promise<void> {
    return this.queue.take('', async () => {
      await this.merge();
      saveRotations(this.parts.settings.pki_dir, changed(this.rotations));
      await this.merge();
    });
  }

  private async merge(): Promise<void> {
    const { settings, store, cluster, log } = this.parts;
    const inFile = loadRotations(settings.pki_dir);
    const firstKey = this.rotations[0]?.publicKey as string;
    const own = inFile[0]?.publicKey === firstKey ? inFile : [];
    const stored = mergeRotations(await store.masterKeys.rotations(firstKey));
    const merged = mergeRotations(this.rotations, own, stored);
    if (merged.length === 1) return;
    if (!isSame(merged, stored)) {
      await store.masterKeys.add(firstKey, merged);
      await cluster.notify(CHANNEL, '');
    }
    try {
      if (own === inFile && !isSame(merged, inFile)) saveRotations(settings.pki_dir, merged);
    } catch (error) {
      const fault = `Cannot keep the master's new key in ${settings.pki_dir}: ${describeError(error)}`;
      if (fault !== this.lastFault) log.error(fault);
      this.lastFault = fault;
    }
    if (isSame(merged, this.rotations)) return;
    [this.rotations, this.served] = [merged, servedKeysOf(merged)];
    this.onChange();
  }
}
