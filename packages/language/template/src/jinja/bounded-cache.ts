/** Remembers what was made from a text, and forgets the least recently used once the texts outgrow the capacity. */
export class BoundedCache<T> {
  private readonly entries = new Map<string, T>();
  private weight = 0;

  constructor(private readonly capacityCharacters: number) {}

  obtain(text: string, make: () => T): T {
    const known = this.entries.get(text);
    // While there is much room, nothing is about to be forgotten and the order does not matter.
    if (known !== undefined && this.weight * 2 < this.capacityCharacters) return known;
    const entry = known === undefined ? make() : known;
    if (!this.entries.delete(text)) this.weight += weightOf(text);
    this.entries.set(text, entry);
    if (this.weight > this.capacityCharacters) this.evict();
    return entry;
  }

  private evict(): void {
    for (const oldest of this.entries.keys()) {
      if (this.weight <= this.capacityCharacters) return;
      this.entries.delete(oldest);
      this.weight -= weightOf(oldest);
    }
  }
}

const ENTRY_OVERHEAD = 200;
const weightOf = (text: string): number => text.length + ENTRY_OVERHEAD;
