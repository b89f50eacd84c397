import { parseTarget } from '@saltern/targeting';
import { compare, equals, isMapping, str, typeName, UserError, type Value } from '@saltern/values';

function contains(whole: Value, part: Value): boolean {
  if (typeof whole === 'string' && typeof part === 'string') return whole.includes(part);
  const items = isMapping(whole) ? [...whole.keys()] : whole;
  if (!Array.isArray(items)) throw new UserError(`Cannot look for ${typeName(part)} in ${typeName(whole)}`);
  return items.some((item) => equals(item, part));
}

const isSame = (left: Value, right: Value): boolean => typeName(left) === typeName(right) && equals(left, right);

type Operator = (left: Value, right: Value) => boolean;

export const COMPARISONS = {
  eq: equals,
  ne: (left, right) => !equals(left, right),
  lt: (left, right) => compare(left, right) < 0,
  le: (left, right) => compare(left, right) <= 0,
  gt: (left, right) => compare(left, right) > 0,
  ge: (left, right) => compare(left, right) >= 0,
  contains,
  is_: isSame,
  is_not: (left, right) => !isSame(left, right),
} satisfies Record<string, Operator>;

/** As a grain target does, with a path and a glob such as `0:state:up*`. */
function matchesPath(result: Value, pattern: Value): boolean {
  const subject = { id: '', grains: new Map([['result', result]]), pillar: undefined };
  return parseTarget(`result:${str(pattern)}`, 'grain').matches(subject) === true;
}

/** By their names in Python's `operator`, and the one of Salt's helpers that its manual suggests. */
export const OPERATORS = new Map<string, Operator>([
  ...Object.entries(COMPARISONS),
  ['data.subdict_match', matchesPath],
]);
