import { after, type Eventually, filterInTurn, mapInTurn } from '../eventually.ts';
import { Fault } from '../faults.ts';
import { itemOf } from '../values/access.ts';
import { Stream } from '../values/collections.ts';
import { itemsOf, stringOf } from '../values/conversion.ts';
import { type CallSite, type Item, type Keywords, truth } from '../values/item.ts';
import { type Builtin, type BuiltinTable, bind, builtin, REQUIRED } from '../values/signature.ts';
import { Undefined } from '../values/undefined.ts';

/** Follows an `attribute` argument such as `'home.disk'` or `'ports.0'`. Without one, an item stands for itself. */
export function attributeGetter(
  attribute: Item,
  frame: CallSite,
  fallback: Item = null,
): (item: Item) => Eventually<Item> {
  if (attribute === null) return (item) => item;
  const path =
    typeof attribute === 'string'
      ? attribute.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part))
      : [attribute];
  const orFallback = (found: Item): Item => (fallback !== null && found instanceof Undefined ? fallback : found);
  return (item) => {
    let found: Eventually<Item> = item;
    for (const part of path)
      found = after(found, (owner: Item) => after(itemOf(owner, part, frame.lenient), orFallback));
    return found;
  };
}

/** Jinja takes anything false, such as `None`, for an empty sequence here. */
const members = (sequence: Item): readonly Item[] => (truth(sequence) ? itemsOf(sequence) : []);

function needed(item: Item | undefined, complaint: string): Item {
  if (item === undefined) throw new Fault('syntax', complaint);
  return item;
}

const selector = (keep: boolean, byAttribute: boolean): Builtin =>
  builtin({ '*': [], '**': null }, (sequence, { '*': args, '**': keywords }, frame) => {
    const get = attributeGetter(byAttribute ? needed(args[0], 'Missing parameter for attribute name') : null, frame);
    const [test, ...rest] = args.slice(byAttribute ? 1 : 0);
    const verdict = (item: Item): Eventually<Item> =>
      test === undefined ? item : frame.applyBuiltin('test', stringOf(test), item, rest, keywords as Keywords);
    const kept = filterInTurn(members(sequence), (item) =>
      after(after(get(item), verdict), (result) => truth(result) === keep),
    );
    return after(kept, (items) => new Stream(items));
  });

function converter(
  [filter, ...rest]: readonly Item[],
  keywords: Keywords,
  frame: CallSite,
): (item: Item) => Eventually<Item> {
  if (filter === undefined && keywords.has('attribute')) {
    const args = bind('map', { attribute: REQUIRED, default: null }, [], keywords);
    return attributeGetter(args.attribute as Item, frame, args.default);
  }
  const name = stringOf(needed(filter, 'map requires a filter argument'));
  return (item) => frame.applyBuiltin('filter', name, item, rest, keywords);
}

export const SELECTION_FILTERS: BuiltinTable = {
  select: selector(true, false),
  reject: selector(false, false),
  selectattr: selector(true, true),
  rejectattr: selector(false, true),
  map: builtin({ '*': [], '**': null }, (sequence, args, frame) =>
    after(
      mapInTurn(members(sequence), converter(args['*'], args['**'] as Keywords, frame)),
      (items) => new Stream(items),
    ),
  ),
};
