import { equals, isMapping, type Mapping, repr, UserError, type Value } from '@saltern/values';

const MARK = '__';
const STRATEGIES: readonly Value[] = ['merge-last', 'merge-first', 'remove', 'overwrite'];

/** A list names its strategy in its first item. */
function markOf(value: Value): Value | undefined {
  const holder = Array.isArray(value) ? value[0] : value;
  return isMapping(holder) ? holder.get(MARK) : undefined;
}

function withoutMarks(value: Value): Value {
  if (Array.isArray(value)) return markOf(value) === undefined ? value : value.slice(1);
  if (!isMapping(value)) return value;
  return new Map([...value].filter(([key]) => key !== MARK).map(([key, item]) => [key, withoutMarks(item)]));
}

function strategyOf(value: Value): Value {
  const strategy = markOf(value) ?? 'merge-last';
  if (STRATEGIES.includes(strategy)) return strategy;
  throw new UserError(`Unknown strategy ${repr(strategy)}, should be one of ${STRATEGIES.join(', ')}`);
}

function stackedLists(earlier: Value[], later: Value[]): Value[] {
  const [strategy, items] = [strategyOf(later), withoutMarks(later) as Value[]];
  if (strategy === 'overwrite') return items;
  if (strategy === 'remove') return earlier.filter((item) => !items.some((other) => equals(item, other)));
  return strategy === 'merge-first' ? [...items, ...earlier] : [...earlier, ...items];
}

function stackedValues(earlier: Value | undefined, later: Value): Value {
  if (isMapping(earlier) && isMapping(later)) return stacked(earlier, later);
  return Array.isArray(earlier) && Array.isArray(later) ? stackedLists(earlier, later) : withoutMarks(later);
}

/** A file's data over the stack so far, by the strategies that it names. It may change `earlier`. */
export function stacked(earlier: Mapping, later: Mapping): Mapping {
  const strategy = strategyOf(later);
  if (strategy === 'overwrite') return withoutMarks(later) as Mapping;
  for (const [key, value] of later) {
    if (key === MARK) continue;
    const old = earlier.get(key);
    if (strategy === 'remove') earlier.delete(key);
    else if (strategy === 'merge-first' && old !== undefined) earlier.set(key, stackedValues(withoutMarks(value), old));
    else earlier.set(key, stackedValues(old, value));
  }
  return earlier;
}
