import { isList, keyIn, type Mapping, type MergeOptions, str, type Value } from '@saltern/values';

/** The sources that make up a value, and those that had its key and lost. Both are in merge order. */
export interface Origin {
  readonly from: readonly string[];
  readonly overrides: readonly string[];
}

/** Where a value stands. */
type Place = readonly [holder: Mapping, key: Value];

const UNKNOWN: Origin = { from: [], overrides: [] };

const isBranch = (value: Value | undefined): value is Mapping => value instanceof Map && value.size > 0;
const valueAt = ([holder, key]: Place): Value | undefined => holder.get(key);
const joined = (...lists: (readonly string[])[]): string[] => [...new Set(lists.flat())];

/** The places at or under this one that hold no mapping with keys. */
function* leavesAt(place: Place): Generator<Place> {
  const value = valueAt(place);
  if (isBranch(value)) for (const key of value.keys()) yield* leavesAt([value, key]);
  else yield place;
}

/**
 * Follows a real compile, and never changes its data. A note belongs to a key of the very mapping that holds it, so it
 * goes along when a merge takes that mapping over.
 */
export class Origins {
  readonly #notes = new WeakMap<Mapping, Map<Value, Origin>>();
  #compiled: Mapping = new Map();

  note([holder, key]: Place, origin: Origin): void {
    this.#notes.set(holder, (this.#notes.get(holder) ?? new Map()).set(key, origin));
  }

  /** All this data is from one source. The parts of it that have been noted already are named within that. */
  label(data: Mapping, source: string, seen = new Set<Mapping>()): void {
    if (seen.has(data)) return;
    seen.add(data);
    const within = (parts: readonly string[]): string[] => parts.map((part) => `${source}, ${part}`);
    for (const [key, value] of data) {
      const { from, overrides } = this.#at([data, key]);
      if (isBranch(value)) this.label(value, source, seen);
      else this.note([data, key], { from: from.length > 0 ? within(from) : [source], overrides: within(overrides) });
    }
  }

  /** To be called just before `absorb`, with its arguments. */
  merging(target: Mapping, over: Mapping, options: MergeOptions): void {
    const { strategy, mergeLists } = options;
    const isDeep = strategy !== 'overwrite' && strategy !== 'aggregate';
    for (const [written, later] of over) {
      const [old, given]: [Place, Place] = [
        [target, keyIn(target, written)],
        [over, written],
      ];
      const earlier = valueAt(old);
      const joinsLists = isDeep && mergeLists && strategy !== 'none' && isList(earlier) && isList(later);
      if (strategy === 'list' || joinsLists) this.note(old, this.#ofAll([...leavesAt(old), ...leavesAt(given)]));
      else if (isDeep && earlier instanceof Map && later instanceof Map) this.merging(earlier, later, options);
      else {
        this.#override(given, old);
        this.note(old, this.#at(given));
      }
    }
  }

  finish(compiled: Mapping): void {
    this.#compiled = compiled;
  }

  /** Each value of the pillar that is no mapping with keys. `shown` is the compiled one as it was exported. */
  *of(shown: Mapping, compiled = this.#compiled, prefix = ''): Generator<[path: string, Value, Origin]> {
    // The export takes marks out of keys, and keeps their order.
    const keys = compiled.keys();
    for (const [name, value] of shown) {
      const place: Place = [compiled, keys.next().value ?? null];
      const inner = valueAt(place);
      if (isBranch(value) && isBranch(inner)) yield* this.of(value, inner, `${prefix}${str(name)}:`);
      else yield [prefix + str(name), value, this.#at(place)];
    }
  }

  #at([holder, key]: Place): Origin {
    return this.#notes.get(holder)?.get(key) ?? UNKNOWN;
  }

  #ofAll(places: readonly Place[]): Origin {
    const origins = places.map((place) => this.#at(place));
    return {
      from: joined(origins.flatMap(({ from }) => from)),
      overrides: joined(origins.flatMap((o) => o.overrides)),
    };
  }

  #override(winner: Place, loser: Place): void {
    const [later, earlier] = [valueAt(winner), valueAt(loser)];
    if (earlier === undefined) return;
    if (isBranch(later) && isBranch(earlier)) {
      for (const key of later.keys()) this.#override([later, key], [earlier, keyIn(earlier, key)]);
      return;
    }
    const lost = this.#ofAll([...leavesAt(loser)]);
    for (const place of leavesAt(winner)) {
      const { from, overrides } = this.#at(place);
      const others = joined(lost.overrides, lost.from, overrides).filter((source) => !from.includes(source));
      this.note(place, { from, overrides: others });
    }
  }
}
