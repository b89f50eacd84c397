import {
  equals,
  isTruthy,
  keyIn,
  lookup,
  lookupParts,
  type Mapping,
  mapping,
  OrderedMapping,
  repr,
  str,
  typeName,
  UserError,
  type Value,
} from '@saltern/values';
import { defineFilter, type FilterDefinition, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { isIterable, itemsOf, mappingOf, textOf } from './operands.ts';

const classOf = (value: Value): string => `<class '${typeName(value)}'>`;

/** A filter that changes, in place, what lies at a path, making mappings on the way. It gives the whole mapping. */
function pathFilter(change: (current: Value, value: Value) => Value): FilterDefinition {
  const parameters = { keys: REQUIRED, value: REQUIRED, delimiter: ':', ordered_dict: false } as const;
  return defineFilter(
    parameters,
    (root, { keys, value, delimiter, ordered_dict }) => {
      const path = textOf(keys).split(textOf(delimiter));
      const last = path.pop() as string;
      let parent = mappingOf(root);
      for (const key of path) {
        if (!(parent.get(key) instanceof Map))
          parent.set(key, isTruthy(ordered_dict) ? new OrderedMapping() : new Map());
        parent = parent.get(key) as Mapping;
      }
      parent.set(last, change(parent.get(last) ?? null, value));
      return root;
    },
    'changes',
  );
}

function extended(current: Value, verb: string, items: Value): Value {
  const list = current ?? [];
  if (!Array.isArray(list)) throw new UserError(`The last key contains a ${classOf(list)}, which cannot ${verb}.`);
  if (!isIterable(items)) throw new UserError(`Cannot extend <class 'list'> with a ${classOf(items)}.`);
  for (const item of [...itemsOf(items)]) list.push(item);
  return list;
}

function updated(current: Value, entries: Value): Value {
  const target = current ?? new Map();
  if (!(target instanceof Map)) throw new UserError(`The last key contains a ${classOf(target)}, which cannot update.`);
  if (!(entries instanceof Map)) throw new UserError(`Cannot update <class 'dict'> with a ${classOf(entries)}.`);
  for (const [key, item] of entries) target.set(keyIn(target, key), item);
  return target;
}

/** A side that lacks a key shows as empty text. */
function compareDicts(old: Mapping, current: Mapping): Mapping {
  const changes: Mapping = new Map();
  for (const key of new Set([...old.keys(), ...current.keys()])) {
    const [before, after] = [old.get(keyIn(old, key)), current.get(keyIn(current, key))];
    if (before === undefined) changes.set(key, mapping({ old: '', new: after }));
    else if (after === undefined) changes.set(key, mapping({ new: '', old: before }));
    else if (!equals(before, after)) changes.set(key, mapping({ old: before, new: after }));
  }
  return changes;
}

function fromEntry(entry: Value): [Value, Value] {
  const fields = new Map(Array.from(mappingOf(entry), ([name, item]) => [str(name).toLowerCase(), item]));
  const key = fields.has('key') ? fields.get('key') : fields.get('name');
  if (key === undefined) throw new UserError(`from_entries needs a 'key' or a 'name' in ${repr([...fields.keys()])}`);
  return [key, fields.get('value') ?? null];
}

/** The `*_dict_key_value` filters change their mapping in place. */
export const dictFilters: FilterTable = {
  traverse: defineFilter(
    { key: REQUIRED, default: null, delimiter: ':' },
    (data, { key, default: fallback, delimiter }) => {
      const found = Array.isArray(key) ? lookupParts(data, key.map(str)) : lookup(data, str(key), textOf(delimiter));
      return found === undefined ? fallback : found;
    },
    'reads',
  ),
  is_dict: defineFilter({}, (value) => value instanceof Map, 'reads'),
  compare_dicts: defineFilter({ new: null }, (old, args) =>
    compareDicts(mappingOf(old ?? new Map()), mappingOf(args.new ?? new Map())),
  ),
  set_dict_key_value: pathFilter((_, value) => value),
  append_dict_key_value: pathFilter((current, value) => extended(current, 'append', [value])),
  extend_dict_key_value: pathFilter((current, value) => extended(current, 'extend', value)),
  update_dict_key_value: pathFilter(updated),
  to_entries: defineFilter({}, (data) => {
    if (!(data instanceof Map || Array.isArray(data))) throw new UserError('Input data must be a dict or list');
    return Array.from<[Value, Value], Value>(data.entries(), ([key, value]) => mapping({ key, value }));
  }),
  from_entries: defineFilter({}, (entries) => new Map(itemsOf(entries).map(fromEntry))),
};
