/** A `Map` or a `WeakMap`. */
interface Keyed<Key, Item> {
  has(key: Key): boolean;
  get(key: Key): Item | undefined;
  set(key: Key, item: Item): unknown;
}

/** Changes the key's list in place, so that filling it takes no longer than it is long. */
export function append<Key, Item>(lists: Map<Key, Item[]>, key: NoInfer<Key>, item: NoInfer<Item>): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** What is kept under a key, which is made and kept if there is nothing yet. Even `undefined` is made only once. */
export function obtain<Key, Item>(kept: Keyed<Key, Item>, key: NoInfer<Key>, make: () => NoInfer<Item>): Item {
  if (!kept.has(key)) kept.set(key, make());
  return kept.get(key) as Item;
}

/** A function that works out its answer once for each key. */
export function oncePer<Key, Answer>(find: (key: Key) => Answer): (key: Key) => Answer {
  const answers = new Map<Key, Answer>();
  return (key) => obtain(answers, key, () => find(key));
}
