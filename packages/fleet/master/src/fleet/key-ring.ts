import type { KeyAction, KeyEntry, KeyStatus } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import type { KeyRow, MinionRecords } from '@saltern/store';
import { UserError } from '@saltern/values';
import type { Cluster } from '../cluster/cluster.ts';
import { Admission } from './admission.ts';
import { KeyedQueue } from './keyed-queue.ts';
import { SortedIds } from './sorted-ids.ts';

/** A minion has at most one key of its own, and beside it another key that claimed its id. */
interface Keys {
  readonly own?: KeyEntry;
  readonly denied?: KeyEntry;
}

const entriesOf = ({ own, denied }: Keys): KeyEntry[] => [own, denied].filter((entry) => entry !== undefined);

const rowsOf = (keys: Keys): KeyRow[] =>
  entriesOf(keys).map(({ minion, status, publicKey }) => ({ minion, status, public_key: publicKey }));

function byMinion(rows: readonly KeyRow[]): Map<string, Keys> {
  const found = new Map<string, Keys>();
  for (const { minion, status, public_key: publicKey } of rows)
    found.set(minion, {
      ...found.get(minion),
      [status === 'denied' ? 'denied' : 'own']: { minion, status, publicKey },
    });
  return found;
}

/** Another master changed the minion's keys first. */
class KeyConflictError extends Error {}

function changed({ own, denied }: Keys, action: KeyAction, key: KeyEntry): Keys {
  if (action === 'delete') return key.status === 'denied' ? { own } : { denied };
  const moved: KeyEntry = { ...key, status: action === 'accept' ? 'accepted' : 'rejected' };
  return { own: moved, denied: key.status === 'denied' ? undefined : denied };
}

/** Which key each minion's id belongs to. A change counts only once it is in the store. */
export class KeyRing {
  private readonly keys = new Map<string, Keys>();
  private readonly queue = new KeyedQueue();
  private readonly newlyAccepted = new Set<string>();
  private readonly accepted = new SortedIds((minion) => this.acceptedKeyOf(minion) !== undefined);
  private readonly known = new SortedIds((minion) => this.keys.has(minion));
  private pending = 0;
  private rejectedByList = 0;

  private constructor(
    private readonly records: MinionRecords,
    private readonly settings: MasterSettings,
    private readonly cluster: Cluster,
    private readonly admission: Admission,
  ) {}

  static async load(records: MinionRecords, settings: MasterSettings, cluster: Cluster, log: Logger): Promise<KeyRing> {
    const ring = new KeyRing(records, settings, cluster, new Admission(settings, log));
    for (const [minion, keys] of byMinion(await records.keys())) ring.set(minion, keys);
    ring.newlyAccepted.clear();
    return ring;
  }

  /** Takes these minions' keys from the store. Gives those that this master was changing, which need another look. */
  async refresh(minions: readonly string[]): Promise<string[]> {
    const before = minions.map((minion) => this.keys.get(minion));
    const stored = byMinion(await this.records.keys(minions));
    return minions.filter((minion, index) => {
      if (this.keys.get(minion) !== before[index]) return true;
      this.set(minion, stored.get(minion) ?? {});
      return this.queue.isTaken(minion);
    });
  }

  entries(): KeyEntry[] {
    return this.known.list().flatMap((minion) => entriesOf(this.keys.get(minion) as Keys));
  }

  acceptedKeyOf(minion: string): string | undefined {
    const own = this.keys.get(minion)?.own;
    return own?.status === 'accepted' ? own.publicKey : undefined;
  }

  /** Sorted, and the same list until it changes. */
  acceptedMinions(): readonly string[] {
    return this.accepted.list();
  }

  statusOf(minion: string, publicKey: string): KeyStatus | undefined {
    const own = this.keys.get(minion)?.own;
    return own && (own.publicKey === publicKey ? own.status : 'denied');
  }

  /** True once after a minion's key has been accepted. */
  takeIsNew(minion: string): boolean {
    return this.newlyAccepted.delete(minion);
  }

  /** Records a key that a minion has proved to hold. */
  present(minion: string, publicKey: string): Promise<void> {
    return this.inTurn(minion, async ({ own, denied }) => {
      const { max_pending_keys } = this.settings;
      if (own && own.publicKey !== publicKey) {
        // The first claimant stays on record, so that a stream of new keys cannot keep the store writing.
        if (!denied) await this.save(minion, { own, denied: { minion, status: 'denied', publicKey } });
        return;
      }
      if (own && own.status !== 'pending') return;
      const status = this.admission.verdictOn(minion);
      if (status === 'accepted' || (status === 'rejected' && own)) {
        await this.save(minion, { own: { minion, status, publicKey }, denied });
      } else if (status === 'rejected') {
        // Anyone can make up ids that the list names, and so only so many of them are put on record.
        if (this.rejectedByList++ >= max_pending_keys) throw new UserError("The master has rejected this minion's key");
        await this.save(minion, { own: { minion, status, publicKey }, denied });
      } else if (!own) {
        if (this.pending >= max_pending_keys)
          throw new UserError(`The master has ${max_pending_keys} keys waiting, and takes no more`);
        this.pending++;
        await this.save(minion, { own: { minion, status: 'pending', publicKey }, denied }).finally(
          () => this.pending--,
        );
      }
    });
  }

  /** False when the key is no longer as the operator saw it. */
  change(action: KeyAction, key: KeyEntry): Promise<boolean> {
    return this.inTurn(key.minion, async (keys) => {
      const isCurrent = entriesOf(keys).some(
        ({ status, publicKey }) => status === key.status && publicKey === key.publicKey,
      );
      if (!isCurrent) return false;
      // What is known of the old holder of the id, such as its pillar, must not pass to the new one.
      if (key.status === 'denied' && action === 'accept') await this.save(key.minion, { denied: keys.denied });
      await this.save(key.minion, changed(keys, action, key));
      return true;
    });
  }

  /** For the same host with another key: what is known of it stays. False unless `from` is its key, and not rejected. */
  replace(minion: string, from: string, to: string): Promise<boolean> {
    return this.inTurn(minion, async ({ own: old, denied }) => {
      if (old?.publicKey !== from || old.status === 'rejected') return false;
      const own: KeyEntry = { ...old, publicKey: to };
      await this.save(minion, { own, denied: denied?.publicKey === to ? undefined : denied });
      return true;
    });
  }

  /** False when the id has another key. */
  import(key: KeyEntry): Promise<boolean> {
    return this.inTurn(key.minion, async ({ own, denied }) => {
      if (own && own.publicKey !== key.publicKey) return false;
      if (own?.status !== key.status) await this.save(key.minion, { own: key, denied });
      return true;
    });
  }

  private inTurn<T>(minion: string, work: (keys: Keys) => Promise<T>): Promise<T> {
    return this.queue.take(minion, async () => {
      for (;;) {
        try {
          return await work(this.keys.get(minion) ?? {});
        } catch (error) {
          if (!(error instanceof KeyConflictError)) throw error;
          await this.refresh([minion]);
        }
      }
    });
  }

  private async save(minion: string, keys: Keys): Promise<void> {
    const { records, cluster } = this;
    cluster.tellOfChange('keys', minion);
    const isSaved = await records.saveKeys(minion, rowsOf(keys), rowsOf(this.keys.get(minion) ?? {})).catch((error) => {
      // A commit may have lost only its answer.
      cluster.readAgain(minion);
      throw error;
    });
    if (!isSaved) throw new KeyConflictError();
    this.set(minion, keys);
  }

  private set(minion: string, keys: Keys): void {
    if (keys.own?.status !== 'accepted') this.newlyAccepted.delete(minion);
    else if (!this.acceptedKeyOf(minion)) this.newlyAccepted.add(minion);
    this.pending += Number(keys.own?.status === 'pending') - Number(this.keys.get(minion)?.own?.status === 'pending');
    if ((keys.own?.status === 'accepted') !== (this.acceptedKeyOf(minion) !== undefined))
      this.accepted.noteChange(minion);
    if (Boolean(keys.own || keys.denied) !== this.keys.has(minion)) this.known.noteChange(minion);
    if (keys.own || keys.denied) this.keys.set(minion, keys);
    else this.keys.delete(minion);
  }
}
