import { unpack } from '@saltern/codecs';
import type { DataTerm } from '@saltern/targeting';
import { type Mapping, nestUnder, type Value } from '@saltern/values';
import { Narrower } from './narrowing.ts';
import type { Entry, MinionRows } from './rows.ts';

export const MOST_SHARED_CELLS = 2048;
/** Packed. What does not fit is read from the minion's row each time. */
export const MOST_COLUMN_BYTES = 8 * 2 ** 20;

/** What a minion has at a path. */
interface Cell {
  /** Without the first `depth` keys of the path, around which there was nothing else. */
  readonly value: Value;
  readonly depth: number;
  readonly bytes: number;
  /** Below `MOST_SHARED_CELLS`, for a cell that all minions with this value have in common. */
  readonly number: number | undefined;
}

/** What each minion has at one path of its grains or pillar. A cell is read when it is first asked for. */
export class Column {
  bytes = 0;
  private readonly cells: (Cell | undefined)[];
  private readonly stamps: number[];
  private readonly shared = new Map<string, Cell>();
  private readonly narrower: Narrower;

  constructor(
    private readonly rows: MinionRows,
    private readonly place: Pick<DataTerm, 'source' | 'path' | 'delimiter'>,
  ) {
    this.narrower = new Narrower(place);
    this.cells = new Array(rows.slotCount).fill(undefined);
    this.stamps = new Array(rows.slotCount).fill(0);
  }

  cellOf(entry: Entry, stamp: number): Cell {
    const { slot } = entry;
    const old = this.cells[slot];
    if (old && this.stamps[slot] === stamp) return old;
    if (old && old.number === undefined) this.bytes -= old.bytes;
    const packed = this.rows.partOf(entry, this.place.source, this.narrower);
    const hasRoom = this.bytes + packed.length <= MOST_COLUMN_BYTES;
    let cell = this.shared.get(packed);
    if (!cell) {
      const isShared = hasRoom && this.shared.size < MOST_SHARED_CELLS;
      cell = this.cellFrom(packed, isShared ? this.shared.size : undefined);
      if (isShared) this.shared.set(packed, cell);
      if (hasRoom) this.bytes += packed.length;
    }
    this.cells[slot] = hasRoom || cell.number !== undefined ? cell : undefined;
    this.stamps[slot] = stamp;
    return cell;
  }

  /** Grains or a pillar on which any term with this path answers as on the minion's own. */
  dataOf({ value, depth }: Cell): Mapping {
    return nestUnder(this.place.path.slice(0, depth), value) as Mapping;
  }

  private cellFrom(packed: string, number: number | undefined): Cell {
    let [value, depth] = [unpack(Buffer.from(packed, 'latin1')), 0];
    for (const key of this.place.path) {
      if (!(value instanceof Map && value.size === 1 && value.has(key))) break;
      [value, depth] = [value.get(key) as Value, depth + 1];
    }
    return { value, depth, bytes: packed.length, number };
  }
}
