type Measure = 'count' | 'bytes';

interface Entry<Item> {
  readonly item: Item;
  readonly bytes: number;
  readonly share: Share<Item>;
}

/** What one sender has waiting, oldest first. */
interface Share<Item> {
  readonly sender: string;
  readonly entries: Entry<Item>[];
  bytes: number;
}

const weightOf = (share: Share<unknown>, measure: Measure): number =>
  measure === 'count' ? share.entries.length : share.bytes;

/**
 * A bounded queue, first in and first out. Any one sender may use all of it, but a full queue makes room at the cost of
 * whoever holds the most, so that a flood loses only its own items.
 */
export class Backlog<Item> {
  private readonly entries = new Set<Entry<Item>>();
  private readonly shares = new Map<string, Share<Item>>();
  private bytes = 0;

  constructor(private readonly limits: Readonly<Record<Measure, number>>) {}

  get size(): number {
    return this.entries.size;
  }

  /** Gives the items that were dropped, of which this may be one. */
  add(item: Item, sender: string, bytes: number): Item[] {
    const share = this.shares.get(sender) ?? { sender, entries: [], bytes: 0 };
    const entry = { item, bytes, share };
    this.shares.set(sender, share);
    this.entries.add(entry);
    share.entries.push(entry);
    share.bytes += bytes;
    this.bytes += bytes;

    const dropped: Item[] = [];
    for (let measure = this.exceeded(); measure; measure = this.exceeded())
      dropped.push(this.forget(this.heaviest(measure, share).entries.pop() as Entry<Item>));
    return dropped;
  }

  next(): Item | undefined {
    const [oldest] = this.entries;
    oldest?.share.entries.shift();
    return oldest && this.forget(oldest);
  }

  private exceeded(): Measure | undefined {
    if (this.bytes > this.limits.bytes) return 'bytes';
    return this.size > this.limits.count ? 'count' : undefined;
  }

  /** The newcomer loses a tie. */
  private heaviest(measure: Measure, newcomer: Share<Item>): Share<Item> {
    let heaviest = newcomer;
    for (const share of this.shares.values())
      if (weightOf(share, measure) > weightOf(heaviest, measure)) heaviest = share;
    return heaviest;
  }

  private forget(entry: Entry<Item>): Item {
    const { item, bytes, share } = entry;
    this.entries.delete(entry);
    share.bytes -= bytes;
    this.bytes -= bytes;
    if (share.entries.length === 0) this.shares.delete(share.sender);
    return item;
  }
}
