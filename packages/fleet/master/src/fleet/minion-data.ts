// Grains and pillar are kept outside the heap, each under a stamp that is new for every change. An index holds what
// each minion has at one path under those stamps. It is told of no change and compares nothing itself, so it cannot
// disagree with plain matching.

import type { RequestOf, Session } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import type { Logger, MasterSettings } from '@saltern/config';
import type { MinionDataRow, MinionRecords } from '@saltern/store';
import { lookup, type Mapping, mapping, messageOf, UserError, type Value } from '@saltern/values';
import type { Cluster } from '../cluster/cluster.ts';
import type { RenderPool } from '../render/pool.ts';
import type { RenderQuery, TreeVersion } from '../render/tasks.ts';
import { giveWay } from '../turns.ts';
import { Narrower } from './index/narrowing.ts';
import { MinionRows } from './index/rows.ts';
import { asBuffer, deflated, inflated, isGood, NOT_COMPILED } from './kept-pillar.ts';
import type { KeyRing } from './key-ring.ts';
import { KeyedQueue } from './keyed-queue.ts';
import { PillarCache } from './pillar-cache.ts';

interface MinionDataParts {
  readonly cluster: Cluster;
  readonly records: MinionRecords;
  readonly keys: KeyRing;
  readonly pool: RenderPool;
  readonly settings: MasterSettings;
  readonly log: Logger;
}

/** Who asks. It is checked again when a render ends, since the key may have been deleted meanwhile. */
type Owner = { readonly id: string; readonly publicKey: string; readonly role: 'daemon' | 'call' };

const MAX_GRAINS_BYTES = 4 * 2 ** 20;
const ROWS_A_READ = 200;
const isSame = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;

/** A failed compile replaces nothing but another, so that its errors show until there is a good one. */
const replaces = (compiled: Uint8Array, kept: Uint8Array): boolean => isGood(compiled) || !isGood(kept);

/** Each minion's grains, and its last good pillar: what targets are matched against. */
export class MinionData {
  readonly rows = new MinionRows();
  /** The minions whose grains here are newer than the store's. */
  private readonly unsaved = new Set<string>();
  private readonly queue = new KeyedQueue();
  /** How new the trees were, at most, when each pillar was last refreshed. */
  private readonly refreshedMs = new Map<string, number>();
  private readonly loadedMs = Date.now();

  readonly pillarCache: PillarCache;

  private constructor(private readonly parts: MinionDataParts) {
    this.pillarCache = new PillarCache(parts.settings);
  }

  static async load(parts: MinionDataParts): Promise<MinionData> {
    const data = new MinionData(parts);
    for await (const page of parts.records.dataPages(ROWS_A_READ)) for (const row of page) data.rows.set(row);
    return data;
  }

  grainsOf(minion: string): Mapping {
    return unpack(this.rowOf(minion).grains) as Mapping;
  }

  /** What each has at a path such as `dns:domain`. */
  async grainOfEach(minions: readonly string[], path: string): Promise<(Value | undefined)[]> {
    const narrower = new Narrower({ path: path.isWellFormed() ? path.split(':') : [], delimiter: ':' });
    const values: (Value | undefined)[] = [];
    for (const minion of minions) {
      await giveWay();
      const part = narrower.narrow(asBuffer(this.rowOf(minion).grains));
      values.push(lookup(unpack(Buffer.from(part, 'latin1')), path));
    }
    return values;
  }

  packedPillarOf(minion: string): Buffer {
    return inflated(this.rowOf(minion).pillar);
  }

  pillarOf(minion: string): Mapping {
    return unpack(this.packedPillarOf(minion)) as Mapping;
  }

  /** Nothing until a compile has succeeded. */
  goodPillarOf(minion: string): Mapping | undefined {
    return isGood(this.rowOf(minion).pillar) ? this.pillarOf(minion) : undefined;
  }

  has(minion: string): boolean {
    return this.rows.get(minion) !== undefined;
  }

  forget(minion: string): void {
    this.rows.delete(minion);
    this.refreshedMs.delete(minion);
    this.pillarCache.clear(minion);
  }

  /** Takes these minions' rows from the store. Gives those that this master was changing, which need another look. */
  async refresh(minions: readonly string[]): Promise<string[]> {
    const left: string[] = [];
    for (let at = 0; at < minions.length; at += ROWS_A_READ)
      left.push(...(await this.refreshSome(minions.slice(at, at + ROWS_A_READ))));
    return left;
  }

  private async refreshSome(minions: readonly string[]): Promise<string[]> {
    const before = minions.map((minion) => (this.unsaved.has(minion) ? null : this.rows.get(minion)));
    const stored = new Map((await this.parts.records.data(minions)).map((row) => [row.minion, row]));
    return minions.filter((minion, index) => {
      if (this.unsaved.has(minion) || this.rows.get(minion) !== before[index]) return true;
      const row = stored.get(minion);
      this.refreshedMs.set(minion, Date.now());
      this.pillarCache.clear(minion);
      if (row) this.rows.set(row);
      else this.forget(minion);
      return false;
    });
  }

  /** Resolves once the pillar fits the new grains, and every master can target by them. */
  setGrains(owner: Session, { grains, recompile, ...asked }: RequestOf<'grains'>): Promise<void> {
    // Pillar files often pick secrets by this grain, so it is the one that a minion may not choose.
    const packed = pack(new Map(grains).set('id', owner.id));
    if (packed.length > MAX_GRAINS_BYTES)
      throw new UserError(`A minion's grains can take at most ${MAX_GRAINS_BYTES / 2 ** 20} MiB`);
    return this.inTurn(owner.id, async () => {
      const old = this.rowOf(owner.id);
      // The kept pillar is the daemon's, whichever environments a `salt-call` beside it asks for.
      const kept = { saltenv: old.saltenv ?? undefined, pillarenv: old.pillarenv ?? undefined };
      const { saltenv, pillarenv } = owner.role === 'daemon' || !this.has(owner.id) ? asked : kept;
      const row = { ...old, grains: packed, saltenv: saltenv ?? null, pillarenv: pillarenv ?? null };
      const isKnown =
        this.has(owner.id) &&
        !this.unsaved.has(owner.id) &&
        isSame(old.grains, packed) &&
        old.saltenv === row.saltenv &&
        old.pillarenv === row.pillarenv;
      if (isKnown && !recompile) return;
      this.assertCurrent(owner);
      if (recompile) this.refreshedMs.set(owner.id, Date.now());
      this.clearPillarCache(owner.id);
      const compiling = this.compile(row, { saltenv, pillarenv }, recompile);
      if (isKnown) await this.keepPillar(owner, row, await compiling);
      else
        await this.keepAll(owner, this.isSameEnvironment(old, row) ? row : { ...row, pillar: NOT_COMPILED }, compiling);
    });
  }

  /** Packed. */
  pillar(
    owner: Owner,
    { mode, takenMs, mayBeCached, ...request }: RequestOf<'pillar'> & TreeVersion,
  ): Promise<{ pillar: Uint8Array; isKept: boolean }> {
    return this.inTurn(owner.id, async () => {
      const row = this.rowOf(owner.id);
      const isKept = mode !== 'once' && !request.override?.size && this.isSameEnvironment(row, request);
      if (mode === 'kept' && isKept && this.has(owner.id)) return { pillar: inflated(row.pillar), isKept };
      const isLatest = isKept && this.noteRefresh(owner.id, takenMs);
      if (!mayBeCached) this.clearPillarCache(owner.id);
      const compile = () => this.compile(row, request);
      // A job that began before the last refresh has its own trees, whose pillar is for no other.
      const isOwn = request.override?.size || (takenMs !== undefined && takenMs < this.pillarCache.clearedMs(owner.id));
      const { saltenv, pillarenv } = request;
      const key = { minion: owner.id, publicKey: owner.publicKey, grains: row.grains, saltenv, pillarenv };
      const pillar = await (isOwn ? compile() : this.pillarCache.obtain(key, compile, isGood));
      if (!isKept || this.isKeptNow(owner, pillar)) return { pillar, isKept };
      // What a job began with long ago must not take the place of a later refresh.
      await this.keepPillar(owner, row, isLatest ? pillar : await this.compileKept(row));
      return { pillar, isKept: this.isKeptNow(owner, pillar) };
    });
  }

  /** On the other masters of a cluster too. */
  clearPillarCache(minion: string): void {
    if (!this.parts.settings.pillar_cache) return;
    this.pillarCache.clear(minion);
    this.parts.cluster.tellOfChange('data', minion);
  }

  /** Compiles a minion's kept pillar again, whether or not it is connected. */
  recompile(minion: string): Promise<void> {
    return this.inTurn(minion, async () => {
      const [row, publicKey] = [this.rowOf(minion), this.parts.keys.acceptedKeyOf(minion)];
      if (publicKey === undefined || !this.has(minion)) return;
      this.clearPillarCache(minion);
      const pillar = await this.compileKept(row, true);
      await this.keepPillar({ id: minion, publicKey, role: 'call' }, row, pillar);
      if (!isGood(pillar)) throw new UserError(`The pillar of ${minion} failed to compile; the master's log says why`);
    });
  }

  /** Renders for a minion with the grains that it last sent, or with only its id. One render a minion at a time. */
  render(minion: string, query: RenderQuery, moreGrains: Mapping = new Map()): Promise<Value> {
    return this.inTurn(minion, async () => {
      const own = this.rowOf(minion);
      const row =
        moreGrains.size === 0 ? own : { ...own, grains: pack(new Map([...this.grainsOf(minion), ...moreGrains])) };
      return unpack(
        await this.run(row, query.kind === 'tops' ? { ...query, pillar: query.pillar ?? own.pillar } : query),
      );
    });
  }

  /** The minion's last request may have gone to another master. */
  private inTurn<T>(minion: string, work: () => Promise<T>): Promise<T> {
    return this.queue.take(minion, () => this.parts.cluster.catchUp().then(work));
  }

  private isSameEnvironment(row: MinionDataRow, asked: Partial<Pick<MinionDataRow, 'saltenv' | 'pillarenv'>>): boolean {
    const { pillarenv_from_saltenv, pillar_source_merging_strategy, pillar_roots, ext_pillar } = this.parts.settings;
    const followsSaltenv =
      pillarenv_from_saltenv ||
      pillar_source_merging_strategy === 'none' ||
      pillar_roots.has('__env__') ||
      ext_pillar.some((entry) => entry.has('git'));
    const isSameSaltenv = !followsSaltenv || (asked.saltenv ?? null) === row.saltenv;
    return isSameSaltenv && (asked.pillarenv ?? null) === row.pillarenv;
  }

  private rowOf(minion: string): MinionDataRow {
    return (
      this.rows.get(minion) ?? {
        minion,
        grains: pack({ id: minion }),
        pillar: NOT_COMPILED,
        saltenv: null,
        pillarenv: null,
      }
    );
  }

  private run({ minion, grains }: MinionDataRow, query: RenderQuery, isBulk = false): Promise<Uint8Array> {
    const publicKey = this.parts.keys.acceptedKeyOf(minion);
    return this.parts.pool.render({ minion, grains, publicKey, query }, { minion, isBulk });
  }

  /** A compile that breaks down gives a pillar with `_errors`, on which no state run starts. */
  private compile(row: MinionDataRow, request: Omit<RequestOf<'pillar'>, 'mode'>, isBulk = false): Promise<Uint8Array> {
    return this.run(row, { kind: 'pillar', ...request }, isBulk).catch((error) => {
      this.parts.log
        .child({ minion: row.minion })
        .error(`The pillar of ${row.minion} could not be compiled: ${messageOf(error)}`);
      return pack(mapping({ _errors: [`The pillar could not be compiled: ${messageOf(error)}`] }));
    });
  }

  private compileKept(row: MinionDataRow, isBulk = false): Promise<Uint8Array> {
    this.noteRefresh(row.minion);
    return this.compile(row, { saltenv: row.saltenv ?? undefined, pillarenv: row.pillarenv ?? undefined }, isBulk);
  }

  /** False for a snapshot that may be older than the trees that the kept pillar is from. */
  private noteRefresh(minion: string, takenMs?: number): boolean {
    if (takenMs !== undefined && takenMs < (this.refreshedMs.get(minion) ?? this.loadedMs)) return false;
    this.refreshedMs.set(minion, takenMs ?? Date.now());
    return true;
  }

  private assertOwner({ id, publicKey }: Owner): void {
    if (this.parts.keys.acceptedKeyOf(id) !== publicKey)
      throw new UserError("The master no longer accepts this minion's key");
  }

  private isKeptNow(owner: Owner, pillar: Uint8Array): boolean {
    this.assertOwner(owner);
    return isSame(pillar, this.packedPillarOf(owner.id));
  }

  /** A master that was held up must not put old grains over those that the minion has since given another. */
  private assertCurrent(owner: Session): void {
    this.assertOwner(owner);
    if (this.parts.cluster.sessions.isOutdated(owner))
      throw new UserError('This session of the minion is no longer its latest');
  }

  private async keepAll(owner: Session, changed: MinionDataRow, compiling: Promise<Uint8Array>): Promise<void> {
    const { id } = owner;
    const old = this.rows.get(id);
    // Targeting by grain need not wait for the pillar.
    this.rows.set(changed);
    this.unsaved.add(id);
    const compiled = deflated(await compiling);
    const row = replaces(compiled, changed.pillar) ? { ...changed, pillar: compiled } : changed;
    try {
      if (await this.save(owner, row)) this.unsaved.delete(id);
    } catch (error) {
      this.unsaved.delete(id);
      if (old && this.has(id)) this.rows.set(old);
      else this.forget(id);
      this.parts.cluster.readAgain(id);
      throw error;
    }
  }

  /** A master that is alone can do without the store. Others learn of the grains only from there, so then it waits. */
  private async save(owner: Session, row: MinionDataRow): Promise<boolean> {
    const { records, cluster } = this.parts;
    for (;;) {
      this.assertCurrent(owner);
      this.rows.set(row);
      cluster.tellOfChange('data', owner.id);
      try {
        await records.saveData(row, owner.publicKey);
        return true;
      } catch {
        // The writer has logged why.
        if (!(await cluster.shouldWriteAgain())) return false;
      }
    }
  }

  private async keepPillar(owner: Owner, old: MinionDataRow, compiled: Uint8Array): Promise<void> {
    const { records, cluster } = this.parts;
    this.assertOwner(owner);
    if (isSame(compiled, inflated(old.pillar)) || !replaces(compiled, old.pillar)) return;
    const pillar = deflated(compiled);
    cluster.tellOfChange('data', owner.id);
    await records.savePillar({ ...old, pillar }).catch(() => cluster.readAgain(owner.id));
    const current = this.rows.get(owner.id);
    if (current && isSame(current.grains, old.grains)) this.rows.set({ ...current, pillar });
  }
}
