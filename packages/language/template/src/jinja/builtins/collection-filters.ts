import { overseerOf } from '../../overseer.ts';
import { after, type Eventually, mapInTurn } from '../eventually.ts';
import { Fault, fail } from '../faults.ts';
import { checkItemCount } from '../limits.ts';
import { calculate } from '../values/arithmetic.ts';
import { Group, pairsOf, Stream } from '../values/collections.ts';
import { same, sortedBy } from '../values/comparison.ts';
import { escaped, indexOf, isIterable, itemsOf, joinText, sizeOf, textOf } from '../values/conversion.ts';
import { type CallSite, type Item, Markup, truth, typeOf, unmarked } from '../values/item.ts';
import { type BuiltinTable, builtin, REQUIRED } from '../values/signature.ts';
import { reverseText } from '../values/text.ts';
import { defined, Undefined, undefinedBecause } from '../values/undefined.ts';
import { attributeGetter } from './selection-filters.ts';

function folded(item: Item, caseSensitive: Item, frame: CallSite): Item {
  frame.render.budget.check();
  const key = unmarked(item);
  return typeof key === 'string' && !truth(caseSensitive) ? key.toLowerCase() : key;
}

const attributesOf = (sequence: Item, attribute: Item, frame: CallSite): Eventually<readonly Item[]> =>
  attribute === null ? itemsOf(sequence) : mapInTurn(itemsOf(sequence), attributeGetter(attribute, frame));

const orNothing = (item: Item | undefined, which: string, frame: CallSite): Item =>
  item === undefined ? undefinedBecause(frame.lenient, `No ${which} item, sequence was empty.`) : item;

function groups(items: readonly Item[], keys: readonly Item[], caseSensitive: Item, frame: CallSite): Item[] {
  const comparable = keys.map((key) => folded(key, caseSensitive, frame));
  const result: Group[] = [];
  let previous: Item | undefined;
  let members: Item[] = [];
  for (const index of sortedBy([...items.keys()], comparable, false) as number[]) {
    const key = comparable[index] as Item;
    if (previous === undefined || !same(previous, key)) {
      members = [];
      result.push(new Group(keys[index] as Item, members));
    }
    members.push(items[index] as Item);
    previous = key;
  }
  return result;
}

const length = builtin({}, sizeOf);

export const COLLECTION_FILTERS: BuiltinTable = {
  length,
  count: length,
  list: builtin({}, (sequence) => itemsOf(sequence).slice()),
  first: builtin({}, (sequence, _, frame) =>
    orNothing(sequence instanceof Stream ? sequence.next() : itemsOf(sequence)[0], 'first', frame),
  ),
  last: builtin({}, (sequence, _, frame) => orNothing(itemsOf(sequence).at(-1), 'last', frame)),
  random: builtin({}, (sequence, _, frame) => {
    const overseer = overseerOf(frame.render.environment);
    const answer = overseer?.answerTo('random', null);
    if (answer !== undefined) return answer;
    overseer?.beforeVarying('The filter random');
    const items = itemsOf(sequence);
    return orNothing(items[Math.floor(Math.random() * items.length)], 'random', frame);
  }),
  reverse: builtin({}, (sequence) => {
    if (typeof unmarked(sequence) === 'string') return reverseText(textOf(sequence));
    if (!isIterable(sequence)) throw new Fault('syntax', 'argument must be iterable');
    const items = itemsOf(sequence).toReversed();
    return sequence instanceof Stream ? items : new Stream(items);
  }),
  items: builtin({}, (dict) => {
    if (dict instanceof Undefined) return new Stream([]);
    return dict instanceof Map ? new Stream(pairsOf(dict)) : fail('Can only get item pairs from a mapping.');
  }),
  join: builtin({ d: '', attribute: null }, (sequence, { d, attribute }, frame) =>
    after(attributesOf(sequence, attribute, frame), (items) => {
      const isMarkup = frame.autoescape && [d, ...items].some((item) => item instanceof Markup);
      return isMarkup ? new Markup(joinText(items.map(escaped), escaped(d))) : joinText(items.map(textOf), textOf(d));
    }),
  ),
  sum: builtin({ attribute: null, start: 0 }, (sequence, { attribute, start }, frame) => {
    if (typeof start === 'string') fail("sum() can't sum strings [use ''.join(seq) instead]");
    return after(attributesOf(sequence, attribute, frame), (items) =>
      items.reduce((total, item) => {
        frame.render.budget.check();
        return calculate('+', total, item);
      }, start),
    );
  }),
  sort: builtin(
    { reverse: false, case_sensitive: false, attribute: null },
    (sequence, { reverse, case_sensitive, attribute }, frame) => {
      const items = itemsOf(sequence);
      const getters = (typeof attribute === 'string' ? attribute.split(',') : [attribute]).map((one) =>
        attributeGetter(one, frame),
      );
      const keyOf = (item: Item): Eventually<Item> =>
        mapInTurn(getters, (get) => after(get(item), (key) => folded(key, case_sensitive, frame)));
      return items.length < 2
        ? items.slice()
        : after(mapInTurn(items, keyOf), (keys) => sortedBy(items, keys, truth(reverse)));
    },
  ),
  dictsort: builtin(
    { case_sensitive: false, by: 'key', reverse: false },
    (dict, { case_sensitive, by, reverse }, frame) => {
      if (by !== 'key' && by !== 'value') throw new Fault('syntax', 'You can only sort by either "key" or "value"');
      if (!(dict instanceof Map)) return fail(`'${typeOf(defined(dict))}' object has no attribute 'items'`);
      const keys = Array.from(by === 'key' ? dict.keys() : dict.values(), (key) => folded(key, case_sensitive, frame));
      return sortedBy(pairsOf(dict), keys, truth(reverse));
    },
  ),
  groupby: builtin({ attribute: REQUIRED, default: null, case_sensitive: false }, (sequence, args, frame) => {
    const items = itemsOf(sequence);
    return after(mapInTurn(items, attributeGetter(args.attribute, frame, args.default)), (keys) =>
      groups(items, keys, args.case_sensitive, frame),
    );
  }),
  batch: builtin({ linecount: REQUIRED, fill_with: null }, (sequence, { linecount, fill_with }) => {
    const [items, size] = [itemsOf(sequence), indexOf(linecount)];
    if (size < 1) fail('batch() needs a size of at least 1');
    const rows = Array.from({ length: Math.ceil(items.length / size) }, (_, row) =>
      items.slice(row * size, (row + 1) * size),
    );
    const last = rows.at(-1);
    while (fill_with !== null && last && last.length < size) checkItemCount(last.push(fill_with));
    return new Stream(rows);
  }),
  slice: builtin({ slices: REQUIRED, fill_with: null }, (sequence, { slices, fill_with }) => {
    const [items, count] = [itemsOf(sequence), indexOf(slices) || fail('integer division or modulo by zero')];
    checkItemCount(count);
    const [size, longer] = [Math.floor(items.length / count), items.length % count];
    const startOf = (column: number): number => column * size + Math.min(column, longer);
    const columnAt = (column: number): Item[] => [
      ...items.slice(startOf(column), startOf(column + 1)),
      ...(fill_with !== null && column >= longer ? [fill_with] : []),
    ];
    return new Stream(Array.from({ length: count }, (_, column) => columnAt(column)));
  }),
};
