import { append, didYouMean, isMapping, type Place, str, type Value } from '@saltern/values';
import { located, MOST_SUGGESTIONS, refuseIfAny } from './faults.ts';
import { type Declaration, firstKey, type HighData } from './high-data.ts';
import { EXTENDED_REQUISITES } from './keywords.ts';
import { notAList } from './verify.ts';

/** Salt's words for an `extend`, or an `_in` requisite, whose target is not there. */
export function cannotExtend(
  id: string,
  { sls = 'base', saltenv = 'base' }: { readonly sls?: string; readonly saltenv?: string },
  place: Place | undefined,
  hint: string | undefined,
): string {
  const words = [
    `Cannot extend ID '${id}' in '${saltenv}:${sls}'. It is not part of the high state.`,
    'This is likely due to a missing include statement or an incorrectly typed ID.',
    `Ensure that a state with an ID of '${id}' is available`,
    `in environment '${saltenv}' and to SLS '${sls}'`,
  ];
  return located(words.join('\n'), place, hint);
}

const nameKey = (module: string, name: Value): string => `${module}\0${str(name)}`;

function indexByName(declarations: Iterable<Declaration>): Map<string, Declaration[]> {
  const index = new Map<string, Declaration[]>();
  for (const declaration of declarations) {
    for (const [module, items] of declaration.states) {
      const named = Array.isArray(items) ? items.findLast((item) => isMapping(item) && item.has('name')) : undefined;
      if (!isMapping(named)) continue;
      append(index, nameKey(module, named.get('name') as Value), declaration);
    }
  }
  return index;
}

/** A list as written may be shared with other states. The copies in `own` are not, and grow where they are. */
function lengthened(old: Value[], added: readonly Value[], own: Set<Value[]>): Value[] {
  const list = own.has(old) ? old : [...old];
  own.add(list);
  for (const item of added) list.push(item);
  return list;
}

function extendWith(items: Value[], addition: Value, own: Set<Value[]>): void {
  const key = firstKey(addition);
  const isReplaced = (item: Value): boolean => {
    if (key === undefined) return typeof addition === 'string' && typeof item === 'string';
    return firstKey(item) === key || (key === 'name' && firstKey(item) === 'names');
  };
  let found = false;
  for (const [index, item] of items.entries()) {
    if (!isReplaced(item)) continue;
    found = true;
    items[index] = addition;
    if (typeof key !== 'string' || !isMapping(item) || !isMapping(addition)) continue;
    const [old, added] = [item.get(key), addition.get(key)];
    const merged = new Map([...item, ...addition]);
    if (key === 'name') merged.delete('names');
    if (EXTENDED_REQUISITES.has(key) && Array.isArray(old) && Array.isArray(added))
      merged.set(key, lengthened(old, added, own));
    items[index] = merged;
  }
  if (!found) items.push(addition);
}

/** Lays each `extend` over the declaration that it names, by ID or else by the name of one state. */
export function applyExtensions({ declarations, extensions }: HighData): void {
  const faults: string[] = [];
  const ownLists = new Set<Value[]>();
  let byName: Map<string, Declaration[]> | undefined;
  for (const extension of extensions.splice(0)) {
    const { id, states, locate } = extension;
    let target = declarations.get(id);
    if (target === undefined) {
      byName ??= indexByName(declarations.values());
      const namesakes = byName.get(nameKey(states.keys().next().value ?? '', id));
      if (namesakes?.length === 1) [target] = namesakes;
    }
    if (target === undefined) {
      const ids = faults.length < MOST_SUGGESTIONS ? Array.from(declarations.keys(), str) : [];
      faults.push(cannotExtend(str(id), extension, locate(), didYouMean(str(id), ids)));
      continue;
    }
    target.extendedBy ??= [];
    target.extendedBy.push(extension);
    for (const [module, additions] of states) {
      const items = target.states.get(module);
      if (!Array.isArray(additions)) faults.push(notAList(extension, module, additions));
      else if (items === undefined) target.states.set(module, additions);
      else if (Array.isArray(items)) for (const addition of additions) extendWith(items, addition, ownLists);
    }
  }
  refuseIfAny(faults);
}
