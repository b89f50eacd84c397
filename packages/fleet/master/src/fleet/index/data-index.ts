import type { DataTerm, Target, TargetOptions } from '@saltern/targeting';
import { Column, MOST_COLUMN_BYTES, MOST_SHARED_CELLS } from './column.ts';
import type { MinionRows } from './rows.ts';

const [MOST_COLUMNS, MOST_TERMS] = [48, 48];
const MOST_BYTES = 2 * MOST_COLUMN_BYTES;
/** Of columns, and of terms. A target with more is matched in part without the index, and pushes no other out. */
const MOST_FOR_A_TARGET = 16;

/** Makes it the newest of the map. */
function used<T>(kept: Map<string, T>, key: string, make: () => T): T {
  const found = kept.get(key) ?? make();
  kept.delete(key);
  kept.set(key, found);
  return found;
}

const dropOldest = (kept: Map<string, unknown>): boolean => kept.delete(kept.keys().next().value as string);

/**
 * Remembers, for the paths and terms that were asked for last, what each minion has there and whether it fits. It never
 * compares anything itself, and is told of no change: all that it holds is under the stamp of the data that it is from.
 */
export class DataIndex {
  private readonly columns = new Map<string, Column>();
  /** By slot: the stamp where the minion fits, and its negative where it does not. */
  private readonly verdicts = new Map<string, number[]>();

  constructor(private readonly rows: MinionRows) {}

  /** For the parsing of one target. */
  open(): NonNullable<TargetOptions['index']> {
    const places = new Set<string>();
    let terms = 0;
    return (term) => {
      const { source, path, delimiter } = term;
      const place = JSON.stringify([source, delimiter, path]);
      if (!places.has(place) && places.size === MOST_FOR_A_TARGET) return undefined;
      places.add(place);
      const column = used(this.columns, place, () => new Column(this.rows, { source, path, delimiter }));
      const unjudged = (): number[] => new Array(this.rows.slotCount).fill(0);
      const verdicts = terms++ < MOST_FOR_A_TARGET ? used(this.verdicts, term.key, unjudged) : undefined;
      this.trim();
      return this.targetOf(term, column, verdicts);
    };
  }

  private targetOf({ source, fits }: DataTerm, column: Column, verdicts: number[] | undefined): Target {
    const ofShared = new Int8Array(MOST_SHARED_CELLS);
    return {
      matches: ({ id }) => {
        const entry = this.rows.entryOf(id);
        const stamp = source === 'grains' ? entry?.grains : entry?.pillar;
        if (entry === undefined || stamp === undefined) return undefined;
        const known = verdicts?.[entry.slot];
        if (known === stamp || known === -stamp) return known === stamp;
        const cell = column.cellOf(entry, stamp);
        const sign = (cell.number !== undefined && ofShared[cell.number]) || (fits(column.dataOf(cell)) ? 1 : -1);
        if (cell.number !== undefined) ofShared[cell.number] = sign;
        if (verdicts) verdicts[entry.slot] = sign * stamp;
        return sign > 0;
      },
    };
  }

  private trim(): void {
    const bytes = (): number => [...this.columns.values()].reduce((sum, column) => sum + column.bytes, 0);
    while (this.columns.size > MOST_COLUMNS || bytes() > MOST_BYTES) dropOldest(this.columns);
    while (this.verdicts.size > MOST_TERMS) dropOldest(this.verdicts);
  }
}
