import { compareText } from '@saltern/values';

/** Ids in order, without sorting the whole fleet for each that comes or goes. */
export class SortedIds {
  private sorted: readonly string[] = [];
  private readonly changed = new Set<string>();

  constructor(private readonly belongs: (id: string) => boolean) {}

  noteChange(id: string): void {
    this.changed.add(id);
  }

  /** The same list until something has changed. */
  list(): readonly string[] {
    if (this.changed.size === 0) return this.sorted;
    const unchanged = this.sorted.filter((id) => !this.changed.has(id));
    // The sort finds the long run that is in order already.
    this.sorted = unchanged.concat([...this.changed].filter(this.belongs)).sort(compareText);
    this.changed.clear();
    return this.sorted;
  }
}
