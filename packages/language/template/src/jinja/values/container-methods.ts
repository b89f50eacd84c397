import { OrderedMapping, tuple } from '@saltern/values';
import { after, mapInTurn } from '../eventually.ts';
import { fail } from '../faults.ts';
import { checkItemCount } from '../limits.ts';
import { DictView, keyFor } from './collections.ts';
import { positionOf, same, sortedBy } from './comparison.ts';
import { indexOf, itemsOf, reprOf } from './conversion.ts';
import { type CallSite, type Dict, type Item, NO_KEYWORDS, truth } from './item.ts';
import { type BuiltinTable, builtinsOf, invoke, REQUIRED } from './signature.ts';
import { defined } from './undefined.ts';

function insert(list: Item[], at: number, item: Item, { render }: CallSite): null {
  render.nesting.admit(list, item);
  checkItemCount(list.length + 1);
  if (at === list.length) list.push(item);
  else list.splice(at, 0, item);
  return null;
}

function refill(list: Item[], items: readonly Item[]): null {
  list.length = 0;
  for (const item of items) list.push(item);
  return null;
}

const listMethod = builtinsOf<Item[]>();

export const TUPLE_METHODS: BuiltinTable<Item[]> = {
  count: listMethod({ value: REQUIRED }, (list, { value }) => list.filter((item) => same(item, value)).length),
  index: listMethod({ value: REQUIRED, start: 0, stop: null }, (list, { value, start, stop }) => {
    const at = list
      .slice(indexOf(start), stop === null ? undefined : indexOf(stop))
      .findIndex((item) => same(item, value));
    return at < 0 ? fail(`${reprOf(value)} is not in list`) : at + list.slice(0, indexOf(start)).length;
  }),
};

export const LIST_METHODS: BuiltinTable<Item[]> = {
  ...TUPLE_METHODS,
  append: listMethod({ object: REQUIRED }, (list, { object }, frame) => insert(list, list.length, object, frame)),
  insert: listMethod({ index: REQUIRED, object: REQUIRED }, (list, { index, object }, frame) =>
    insert(list, indexOf(index), object, frame),
  ),
  extend: listMethod({ iterable: REQUIRED }, (list, { iterable }, { render }) => {
    const items = itemsOf(iterable).slice();
    render.nesting.admit(list, items);
    checkItemCount(list.length + items.length);
    for (const item of items) list.push(item);
    return null;
  }),
  pop: listMethod({ index: -1 }, (list, { index }) => {
    if (list.at(indexOf(index)) === undefined)
      fail(list.length === 0 ? 'pop from empty list' : 'pop index out of range');
    return list.splice(indexOf(index), 1)[0] as Item;
  }),
  remove: listMethod({ value: REQUIRED }, (list, { value }) => {
    const at = positionOf(value, list);
    if (at < 0) fail('list.remove(x): x not in list');
    list.splice(at, 1);
    return null;
  }),
  clear: listMethod({}, (list) => refill(list, [])),
  copy: listMethod({}, (list) => list.slice()),
  reverse: listMethod({}, (list) => refill(list, list.toReversed())),
  sort: listMethod({ key: null, reverse: false }, (list, { key, reverse }, frame) => {
    const items = list.slice();
    const keys = key === null ? items : mapInTurn(items, (item) => invoke(key, [item], NO_KEYWORDS, frame));
    return after(keys, (known) => refill(list, sortedBy(items, known, truth(reverse))));
  }),
};

function pairsIn(source: Item): Iterable<readonly Item[]> {
  if (source instanceof Map) return source;
  return itemsOf(defined(source)).map((entry, index) => {
    const pair = itemsOf(entry);
    return pair.length === 2
      ? pair
      : fail(`dictionary update sequence element #${index} has length ${pair.length}; 2 is required`);
  });
}

/** Python's `dict.update(source, **keywords)`, which `dict()` and `namespace()` share. Their new dict needs no `frame`. */
export function update(
  dict: Dict,
  { '*': sources, '**': keywords }: { readonly '*': Item[]; readonly '**': Dict },
  frame?: CallSite,
): Dict {
  if (sources.length > 1) fail(`expected at most 1 argument, got ${sources.length}`);
  const pairs = [...(sources.length > 0 ? pairsIn(sources[0] as Item) : []), ...keywords] as [Item, Item][];
  for (const [key, item] of pairs) {
    frame?.render.nesting.admit(dict, key);
    frame?.render.nesting.admit(dict, item);
  }
  for (const [key, item] of pairs) dict.set(keyFor(dict, key), item);
  checkItemCount(dict.size);
  return dict;
}

const dictMethod = builtinsOf<Dict>();

export const DICT_METHODS: BuiltinTable<Dict> = {
  get: dictMethod({ key: REQUIRED, default: null }, (dict, args) => {
    const found = dict.get(keyFor(dict, args.key));
    return found === undefined ? args.default : found;
  }),
  keys: dictMethod({}, (dict) => new DictView('dict_keys', dict)),
  values: dictMethod({}, (dict) => new DictView('dict_values', dict)),
  items: dictMethod({}, (dict) => new DictView('dict_items', dict)),
  update: dictMethod({ '*': [], '**': null }, (dict, args, frame) => {
    update(dict, args, frame);
    return null;
  }),
  setdefault: dictMethod({ key: REQUIRED, default: null }, (dict, args, { render }) => {
    const key = keyFor(dict, args.key);
    if (!dict.has(key)) {
      render.nesting.admit(dict, key);
      render.nesting.admit(dict, args.default);
      dict.set(key, args.default);
    }
    return dict.get(key) as Item;
  }),
  pop: dictMethod({ key: REQUIRED, '*': [] }, (dict, args) => {
    const key = keyFor(dict, args.key);
    const found = dict.has(key) ? dict.get(key) : args['*'][0];
    dict.delete(key);
    return found === undefined ? fail(reprOf(key)) : found;
  }),
  popitem: dictMethod({ last: true }, (dict, { last }) => {
    const pair =
      (truth(last) ? [...dict].at(-1) : dict.entries().next().value) ?? fail("'popitem(): dictionary is empty'");
    dict.delete(pair[0]);
    return tuple<Item>(pair);
  }),
  copy: dictMethod({}, (dict) => (dict instanceof OrderedMapping ? new OrderedMapping(dict) : new Map(dict))),
  clear: dictMethod({}, (dict) => {
    dict.clear();
    return null;
  }),
  fromkeys: dictMethod({ iterable: REQUIRED, value: null }, (_, { iterable, value }) => {
    const dict: Dict = new Map();
    for (const key of itemsOf(iterable)) dict.set(keyFor(dict, key), value);
    return dict;
  }),
};
