import type { MinionDataRow } from '@saltern/store';
import type { DataTerm } from '@saltern/targeting';
import { asBuffer, deflated, hasOutline, inflated, isGood, OUTLINE_AT } from '../kept-pillar.ts';
import { type KeyList, keyListOf, type Narrower } from './narrowing.ts';
import { mayHaveGap } from './outline.ts';

export type Source = DataTerm['source'];

export interface Entry {
  readonly row: MinionDataRow;
  /** A small number that no other minion has now. */
  readonly slot: number;
  /** A stamp is new for each change, and never given twice. The pillar has none unless it is good. */
  readonly grains: number;
  readonly pillar: number | undefined;
  readonly grainKeys: KeyList | undefined;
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
  private readonly bySlot: (Entry | undefined)[] = [];
  private readonly freeSlots: number[] = [];
  private lastSlot = 0;
  /** The terms of a compound target read one minion's pillar one after the other. */
  private lastInflated?: { readonly entry: Entry; readonly pillar: Buffer };

  get slotCount(): number {
    return this.entries.size + this.freeSlots.length;
  }

  /** A search asks in the order in which the store gave the rows, and the next slot is quicker to reach than the map. */
  entryOf(minion: string): Entry | undefined {
    const next = this.bySlot[this.lastSlot + 1];
    const entry = next?.row.minion === minion ? next : this.entries.get(minion);
    if (entry) this.lastSlot = entry.slot;
    return entry;
  }

  get(minion: string): MinionDataRow | undefined {
    return this.entries.get(minion)?.row;
  }

  partOf(entry: Entry, source: Source, narrower: Narrower): string {
    const { grains, pillar } = entry.row;
    if (source === 'grains') return narrower.narrow(asBuffer(grains), 0, entry.grainKeys);
    if (hasOutline(pillar)) {
      const part = narrower.narrow(asBuffer(pillar), OUTLINE_AT);
      if (!mayHaveGap(part)) return part;
    }
    if (this.lastInflated?.entry !== entry) this.lastInflated = { entry, pillar: inflated(pillar) };
    return narrower.narrow(this.lastInflated.pillar);
  }

  set(given: MinionDataRow): void {
    const row = { ...given, grains: ownCopy(given.grains), pillar: ownCopy(deflated(given.pillar)) };
    const old = this.entries.get(row.minion);
    const stampOf = (source: Source): number =>
      (old && isSame(old.row[source], row[source]) && old[source]) || ++this.versions[source];
    const [slot, grains] = [old?.slot ?? this.freeSlots.pop() ?? this.entries.size, stampOf('grains')];
    const pillar = isGood(row.pillar) ? stampOf('pillar') : undefined;
    if (pillar === undefined && old?.pillar !== undefined) this.versions.pillar++;
    const entry = { row, slot, grains, pillar, grainKeys: keyListOf(asBuffer(row.grains)) };
    this.entries.set(row.minion, entry);
    this.bySlot[slot] = entry;
  }

  delete(minion: string): void {
    const entry = this.entries.get(minion);
    if (entry) {
      this.freeSlots.push(entry.slot);
      this.bySlot[entry.slot] = undefined;
    }
    this.entries.delete(minion);
    this.versions.deletions++;
  }
}
