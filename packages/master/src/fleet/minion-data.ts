import type { RequestOf } from '@saltern/bus';
import type { Logger, MasterSettings } from '@saltern/config';
import { type Mapping, mapping, messageOf, pack, UserError, unpack, type Value } from '@saltern/data';
import type { MinionDataRow, MinionRecords } from '@saltern/store';
import type { RenderPool } from '../render/pool.ts';
import type { RenderQuery } from '../render/tasks.ts';
import type { KeyRing } from './key-ring.ts';
import { Turns } from './turns.ts';

export interface MinionDataParts {
  readonly records: MinionRecords;
  readonly keys: KeyRing;
  readonly pool: RenderPool;
  readonly settings: MasterSettings;
  readonly log: Logger;
}

/** Who asks. It is checked again when a render ends, since the key may have been deleted meanwhile. */
type Owner = { readonly id: string; readonly publicKey: string; readonly role: 'daemon' | 'call' };

const MAX_GRAINS_BYTES = 4 * 2 ** 20;
const NOTHING = pack(new Map());
const isSame = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;

/** Each minion's grains, and the pillar last compiled for them: what targets are matched against. */
export class MinionData {
  /** Kept packed, which takes a fifth of the memory. */
  private readonly rows = new Map<string, MinionDataRow>();
  private readonly turns = new Turns();

  private constructor(private readonly parts: MinionDataParts) {}

  static async load(parts: MinionDataParts): Promise<MinionData> {
    const data = new MinionData(parts);
    for (const row of await parts.records.data()) data.rows.set(row.minion, row);
    return data;
  }

  grainsOf(minion: string): Mapping {
    return unpack(this.rowOf(minion).grains) as Mapping;
  }

  pillarOf(minion: string): Mapping {
    return unpack(this.rowOf(minion).pillar) as Mapping;
  }

  has(minion: string): boolean {
    return this.rows.has(minion);
  }

  forget(minion: string): void {
    this.rows.delete(minion);
  }

  /** Resolves once the pillar fits the new grains. */
  setGrains(owner: Owner, { grains, recompile, ...asked }: RequestOf<'grains'>): Promise<void> {
    // Pillar files often pick secrets by this grain, so it is the one that a minion may not choose.
    const packed = Buffer.from(pack(new Map(grains).set('id', owner.id)));
    if (packed.length > MAX_GRAINS_BYTES)
      throw new UserError(`A minion's grains can take at most ${MAX_GRAINS_BYTES / 2 ** 20} MiB`);
    return this.turns.take(owner.id, async () => {
      const old = this.rowOf(owner.id);
      // The kept pillar is the daemon's, whichever environments a `salt-call` beside it asks for.
      const kept = { saltenv: old.saltenv ?? undefined, pillarenv: old.pillarenv ?? undefined };
      const { saltenv, pillarenv } = owner.role === 'daemon' || !this.has(owner.id) ? asked : kept;
      const row = { ...old, grains: packed, saltenv: saltenv ?? null, pillarenv: pillarenv ?? null };
      const isKnown =
        this.has(owner.id) &&
        isSame(old.grains, packed) &&
        old.saltenv === row.saltenv &&
        old.pillarenv === row.pillarenv;
      if (isKnown && !recompile) return;
      // Targeting by grain need not wait for the pillar.
      this.assertOwner(owner);
      this.rows.set(owner.id, row);
      await this.keep(owner, row, await this.compile(row, { saltenv, pillarenv }));
    });
  }

  pillar(owner: Owner, { mode, ...request }: RequestOf<'pillar'>): Promise<{ pillar: Mapping; isKept: boolean }> {
    return this.turns.take(owner.id, async () => {
      const row = this.rowOf(owner.id);

      const sameSaltenv = !this.parts.settings.pillarenv_from_saltenv || (request.saltenv ?? null) === row.saltenv;
      const isKept =
        mode !== 'once' && !request.override?.size && (request.pillarenv ?? null) === row.pillarenv && sameSaltenv;
      if (mode === 'kept' && isKept && this.has(owner.id)) return { pillar: this.pillarOf(owner.id), isKept };
      const pillar = await this.compile(row, request);
      if (isKept && !isSame(pillar, row.pillar)) await this.keep(owner, row, pillar);
      return { pillar: unpack(pillar) as Mapping, isKept };
    });
  }

  /** Compiles a minion's kept pillar again, whether or not it is connected. */
  recompile(minion: string): Promise<void> {
    return this.turns.take(minion, async () => {
      const [row, publicKey] = [this.rowOf(minion), this.parts.keys.acceptedKeyOf(minion)];
      if (publicKey === undefined || !this.has(minion)) return;
      const pillar = await this.compile(row, {
        saltenv: row.saltenv ?? undefined,
        pillarenv: row.pillarenv ?? undefined,
      });
      await this.keep({ id: minion, publicKey, role: 'call' }, row, pillar);
    });
  }

  /** Renders for a minion with the grains that it last sent, or with only its id. One render a minion at a time. */
  render(minion: string, query: RenderQuery, moreGrains: Mapping = new Map()): Promise<Value> {
    return this.turns.take(minion, async () => {
      const own = this.rowOf(minion);
      const row =
        moreGrains.size === 0 ? own : { ...own, grains: pack(new Map([...this.grainsOf(minion), ...moreGrains])) };
      return unpack(
        await this.run(
          row,
          query.kind === 'tops' ? { ...query, pillar: query.pillar ?? (unpack(row.pillar) as Mapping) } : query,
        ),
      );
    });
  }

  private rowOf(minion: string): MinionDataRow {
    return (
      this.rows.get(minion) ?? { minion, grains: pack({ id: minion }), pillar: NOTHING, saltenv: null, pillarenv: null }
    );
  }

  private run({ minion, grains }: MinionDataRow, query: RenderQuery): Promise<Uint8Array> {
    return this.parts.pool.render({ minion, grains, publicKey: this.parts.keys.acceptedKeyOf(minion), query });
  }

  /** A compile that breaks down gives a pillar with `_errors`, on which no state run starts. */
  private compile(row: MinionDataRow, request: Omit<RequestOf<'pillar'>, 'mode'>): Promise<Uint8Array> {
    return this.run(row, { kind: 'pillar', ...request }).catch((error) => {
      this.parts.log.error(`The pillar of ${row.minion} could not be compiled: ${messageOf(error)}`);
      return pack(mapping({ _errors: [`The pillar could not be compiled: ${messageOf(error)}`] }));
    });
  }

  private assertOwner({ id, publicKey }: Owner): void {
    if (this.parts.keys.acceptedKeyOf(id) !== publicKey)
      throw new UserError("The master no longer accepts this minion's key");
  }

  private async keep(owner: Owner, old: MinionDataRow, pillar: Uint8Array): Promise<void> {
    this.assertOwner(owner);
    const row = { ...old, pillar: Buffer.from(pillar) };
    this.rows.set(owner.id, row);
    // The writer has logged why it failed, and the minion sends its grains again at its next sign-in.
    await this.parts.records.saveData(row).catch(() => {});
  }
}
