import type { MinionDataRow } from '@saltern/store';
import type { DataTerm } from '@saltern/targeting';
import { asBuffer, deflated, inflated, isGood } from '../kept-pillar.ts';

export type Source = DataTerm['source'];

export interface Entry {
  readonly row: MinionDataRow;
  /** A small number that no other minion has now. */
  readonly slot: number;
  /** A stamp is new for each change, and never given twice. The pillar has none unless it is good. */
  readonly grains: number;
  readonly pillar: number | undefined;
}

/** A small buffer is most often a view of a larger one, which it would keep alive. */
function ownCopy(bytes: Uint8Array): Uint8Array {
  return bytes.length === bytes.buffer.byteLength ? bytes : Buffer.from(new Uint8Array(bytes).buffer);
}

const isSame = (a: Uint8Array, b: Uint8Array): boolean => a === b || Buffer.compare(a, b) === 0;

/** Every minion's grains and pillar, as bytes outside the heap. Whatever is derived from them holds by their stamps. */
export class MinionRows {
  /** Each rises when any minion's has changed. */
  readonly versions = { grains: 0, pillar: 0, deletions: 0 };
  private readonly entries = new Map<string, Entry>();
  private readonly freeSlots: number[] = [];
  /** The terms of a compound target read one minion's pillar one after the other. */
  private lastInflated?: { readonly entry: Entry; readonly pillar: Buffer };

  get slotCount(): number {
    return this.entries.size + this.freeSlots.length;
  }

  entryOf(minion: string): Entry | undefined {
    return this.entries.get(minion);
  }

  get(minion: string): MinionDataRow | undefined {
    return this.entries.get(minion)?.row;
  }

  packedOf(entry: Entry, source: Source): Buffer {
    if (source === 'grains') return asBuffer(entry.row.grains);
    if (this.lastInflated?.entry !== entry) this.lastInflated = { entry, pillar: inflated(entry.row.pillar) };
    return this.lastInflated.pillar;
  }

  set(given: MinionDataRow): void {
    const row = { ...given, grains: ownCopy(given.grains), pillar: ownCopy(deflated(given.pillar)) };
    const old = this.entries.get(row.minion);
    const stampOf = (source: Source): number =>
      (old && isSame(old.row[source], row[source]) && old[source]) || ++this.versions[source];
    const [slot, grains] = [old?.slot ?? this.freeSlots.pop() ?? this.entries.size, stampOf('grains')];
    const pillar = isGood(row.pillar) ? stampOf('pillar') : undefined;
    if (pillar === undefined && old?.pillar !== undefined) this.versions.pillar++;
    this.entries.set(row.minion, { row, slot, grains, pillar });
  }

  delete(minion: string): void {
    const entry = this.entries.get(minion);
    if (entry) this.freeSlots.push(entry.slot);
    this.entries.delete(minion);
    this.versions.deletions++;
  }
}
