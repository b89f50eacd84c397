import { isArithmetic, Tuple, toNumber } from '@saltern/values';
import { fail } from '../faults.ts';
import { checkItemCount } from '../limits.ts';
import { itemsOf, reprOf, survey } from './conversion.ts';
import { type Dict, type Item, TemplateObject, typeOf, unmarked } from './item.ts';
import { type BuiltinTable, builtinsOf, methodOf, REQUIRED } from './signature.ts';
import { Undefined } from './undefined.ts';

/** Text that is the same for values that are equal, and an error for those that Python cannot hash. */
function hashOf(original: Item): string {
  const item = unmarked(original);
  if (typeof item === 'string') return JSON.stringify(item);
  if (typeof item === 'bigint') return String(item);
  if (isArithmetic(item)) {
    const number = toNumber(item);
    return String(Number.isInteger(number) ? BigInt(number) : number);
  }
  if (item instanceof Tuple) {
    survey(item);
    return `(${item.map(hashOf).join()})`;
  }
  if (item instanceof Undefined) item.text();
  const isMutable = Array.isArray(item) || item instanceof Map || isSetLike(item);
  return isMutable ? fail(`unhashable type: '${typeOf(item)}'`) : reprOf(item);
}

const SMALLEST_INDEXED = 50;
const indexes = new WeakMap<Dict, { readonly keys: MapIterator<Item>; readonly byHash: Map<string, Item> }>();

/** Every key but the texts that a dict has had, so that one with tuples for keys is not searched for each. */
function keysByHash(dict: Dict): ReadonlyMap<string, Item> {
  const index = indexes.get(dict) ?? { keys: dict.keys(), byHash: new Map<string, Item>() };
  indexes.delete(dict);
  // An iterator meets the keys that anyone adds later, unless it has reached the end. So it is stopped just before.
  const end: Item = [];
  dict.set(end, null);
  try {
    for (let key = index.keys.next().value as Item; key !== end; key = index.keys.next().value as Item) {
      const hash = typeof key === 'string' ? undefined : hashOf(key);
      if (hash !== undefined && !index.byHash.has(hash)) index.byHash.set(hash, key);
    }
  } finally {
    dict.delete(end);
  }
  indexes.set(dict, index);
  return index.byHash;
}

/** The key under which a dict holds, or would hold, this one: `1`, `1.0` and `True` are the same key. */
export function keyFor(dict: Dict, original: Item): Item {
  const key = unmarked(original);
  if (typeof key === 'string' || key === null || dict.has(key)) return key;
  if (typeof key === 'number' && key !== 0 && key !== 1) return key;
  const hash = hashOf(key);
  if (dict.size >= SMALLEST_INDEXED) {
    const found = keysByHash(dict).get(hash);
    if (found === undefined || dict.has(found)) return found ?? key;
    indexes.delete(dict);
  }
  for (const candidate of dict.keys())
    if (typeof candidate !== 'string' && hashOf(candidate) === hash) return candidate;
  return key;
}

export class Range extends TemplateObject {
  readonly type = 'range';

  constructor(
    readonly start: number,
    readonly stop: number,
    readonly step: number,
  ) {
    super();
  }

  at(index: number): number | undefined {
    const position = index < 0 ? index + this.size() : index;
    return position >= 0 && position < this.size() ? this.start + position * this.step : undefined;
  }

  override size(): number {
    return Math.max(0, Math.ceil((this.stop - this.start) / this.step));
  }

  override iterate(): readonly number[] {
    checkItemCount(this.size());
    const items: number[] = [];
    for (let index = 0, size = this.size(); index < size; index++) items.push(this.start + index * this.step);
    return items;
  }

  override attribute(name: string): Item | undefined {
    return name === 'start' || name === 'stop' || name === 'step' ? this[name] : undefined;
  }

  override toString(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? '' : `, ${this.step}`})`;
  }
}

/** What `map`, `select` and their kin give: it is always true, has no length, and can be read once. */
export class Stream extends TemplateObject {
  readonly type = 'generator';
  private position = 0;

  constructor(private readonly items: readonly Item[]) {
    super();
  }

  next(): Item | undefined {
    return this.items[this.position++];
  }

  override contents(): Item[] {
    return this.items as Item[];
  }

  override iterate(): readonly Item[] {
    const rest = this.items.slice(this.position);
    this.position = this.items.length;
    return rest;
  }
}

export function pairsOf(dict: Dict): Item[] {
  const pairs: Item[] = [];
  dict.forEach((item, key) => void pairs.push(new Tuple<Item>(key, item)));
  return pairs;
}

export class DictView extends TemplateObject {
  constructor(
    readonly type: 'dict_keys' | 'dict_values' | 'dict_items',
    readonly dict: Dict,
  ) {
    super();
  }

  override size(): number {
    return this.dict.size;
  }

  override contents(): Item {
    return this.dict;
  }

  override iterate(): readonly Item[] {
    if (this.type === 'dict_items') return pairsOf(this.dict);
    return this.type === 'dict_keys' ? [...this.dict.keys()] : [...this.dict.values()];
  }

  override attribute(name: string): Item | undefined {
    return name === 'isdisjoint' && isSetLike(this) ? new ItemSet(this.iterate()).attribute(name) : undefined;
  }

  override toString(): string {
    return `${this.type}(${reprOf(this.iterate().slice())})`;
  }
}

/** Python's set, but in the order of insertion. A template gets one by subtracting from a dict's keys. */
export class ItemSet extends TemplateObject {
  readonly type = 'set';
  readonly members = new Map<string, Item>();

  constructor(items: readonly Item[]) {
    super();
    this.add(items);
  }

  add(items: readonly Item[]): null {
    for (const item of items) if (!this.has(item)) this.members.set(hashOf(item), item);
    return null;
  }

  replace(items: readonly Item[]): null {
    this.members.clear();
    return this.add(items);
  }

  has(item: Item): boolean {
    return this.members.has(hashOf(item));
  }

  /** The members that are in all of the others, or in none of them. */
  sift(others: readonly Item[], inOthers: boolean): Item[] {
    const sets = others.map((other) => new ItemSet(itemsOf(other)));
    return this.iterate().filter((item) => sets.every((set) => set.has(item) === inOthers));
  }

  override size(): number {
    return this.members.size;
  }

  override iterate(): readonly Item[] {
    return [...this.members.values()];
  }

  override contents(): Item {
    return [...this.members.values()];
  }

  override attribute(name: string): Item | undefined {
    return methodOf(SET_METHODS, this, name);
  }

  override toString(): string {
    return this.members.size === 0 ? 'set()' : `{${this.iterate().map(reprOf).join(', ')}}`;
  }
}

export const isSetLike = (item: Item): boolean =>
  item instanceof ItemSet || (item instanceof DictView && item.type !== 'dict_values');

const method = builtinsOf<ItemSet>();
const [OTHER, OTHERS] = [{ other: REQUIRED } as const, { '*': [] }];
const notShared = (set: ItemSet, other: Item): Item[] => {
  const second = new ItemSet(itemsOf(other));
  return [...set.sift([second], false), ...second.sift([set], false)];
};

const SET_METHODS: BuiltinTable<ItemSet> = {
  add: method(OTHER, (set, { other }) => set.add([other])),
  discard: method(OTHER, (set, { other }) => set.replace(set.sift([[other]], false))),
  remove: method(OTHER, (set, { other }) => (set.members.delete(hashOf(other)) ? null : fail(reprOf(other)))),
  pop: method({}, (set) => {
    const [hash, item] = set.members.entries().next().value ?? fail("'pop from an empty set'");
    set.members.delete(hash);
    return item;
  }),
  clear: method({}, (set) => set.replace([])),
  copy: method({}, (set) => new ItemSet(set.iterate())),
  union: method(OTHERS, (set, { '*': others }) => new ItemSet([set, ...others].flatMap(itemsOf))),
  update: method(OTHERS, (set, { '*': others }) => set.add(others.flatMap(itemsOf))),
  intersection: method(OTHERS, (set, { '*': others }) => new ItemSet(set.sift(others, true))),
  intersection_update: method(OTHERS, (set, { '*': others }) => set.replace(set.sift(others, true))),
  difference: method(OTHERS, (set, { '*': others }) => new ItemSet(set.sift(others, false))),
  difference_update: method(OTHERS, (set, { '*': others }) => set.replace(set.sift(others, false))),
  symmetric_difference: method(OTHER, (set, { other }) => new ItemSet(notShared(set, other))),
  symmetric_difference_update: method(OTHER, (set, { other }) => set.replace(notShared(set, other))),
  issubset: method(OTHER, (set, { other }) => set.sift([other], false).length === 0),
  issuperset: method(OTHER, (set, { other }) => itemsOf(other).every((item) => set.has(item))),
  isdisjoint: method(OTHER, (set, { other }) => set.sift([other], true).length === 0),
};

/** A tuple from `groupby`, whose parts also have the names `grouper` and `list`. */
export class Group extends Tuple<Item> {}
