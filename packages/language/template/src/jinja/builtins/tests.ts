import { isArithmetic, isFloat, isInteger, Tuple } from '@saltern/values';
import type { ComparisonOperator } from '../syntax/tree.ts';
import { calculate } from '../values/arithmetic.ts';
import { Range } from '../values/collections.ts';
import { holds, same } from '../values/comparison.ts';
import { isIterable, textOf } from '../values/conversion.ts';
import { type Item, Markup, TemplateObject, unmarked } from '../values/item.ts';
import { type Builtin, type BuiltinTable, builtin, REQUIRED } from '../values/signature.ts';
import { isLower, isUpper } from '../values/text.ts';
import { Undefined } from '../values/undefined.ts';

const is = (check: (item: Item) => boolean): Builtin => builtin({}, check);

const comparing = (operator: ComparisonOperator, ...aliases: string[]): BuiltinTable =>
  Object.fromEntries(
    [operator, ...aliases].map((name) => [
      name,
      builtin({ other: REQUIRED }, (item, { other }) => holds(operator, item, other)),
    ]),
  );

function isSequence(item: Item): boolean {
  if (item instanceof Undefined) return item.lenient;
  return item instanceof TemplateObject ? item instanceof Range || item instanceof Markup : isIterable(item);
}

export const TESTS: BuiltinTable = {
  defined: is((item) => !(item instanceof Undefined)),
  undefined: is((item) => item instanceof Undefined),
  none: is((item) => item === null),
  true: is((item) => item === true),
  false: is((item) => item === false),
  boolean: is((item) => typeof item === 'boolean'),
  integer: is(isInteger),
  float: is(isFloat),
  number: is(isArithmetic),
  string: is((item) => typeof unmarked(item) === 'string'),
  mapping: is((item) => item instanceof Map),
  list: is((item) => Array.isArray(item) && !(item instanceof Tuple)),
  sequence: is(isSequence),
  iterable: is((item) => (item instanceof Undefined && !item.lenient ? item.raise() : isIterable(item))),
  callable: is((item) => item instanceof TemplateObject && item.call !== undefined),
  escaped: is((item) => item instanceof Markup),
  lower: is((item) => isLower(textOf(item))),
  upper: is((item) => isUpper(textOf(item))),
  odd: is((item) => same(calculate('%', item, 2), 1)),
  even: is((item) => same(calculate('%', item, 2), 0)),
  filter: builtin({}, (item, _, frame) => typeof item === 'string' && frame.hasBuiltin('filter', item)),
  test: builtin({}, (item, _, frame) => typeof item === 'string' && frame.hasBuiltin('test', item)),
  divisibleby: builtin({ num: REQUIRED }, (item, { num }) => same(calculate('%', item, num), 0)),
  sameas: builtin({ other: REQUIRED }, (item, { other }) => item === other),
  in: builtin({ seq: REQUIRED }, (item, { seq }) => holds('in', item, seq)),
  ...comparing('==', 'eq', 'equalto'),
  ...comparing('!=', 'ne'),
  ...comparing('<', 'lt', 'lessthan'),
  ...comparing('<=', 'le'),
  ...comparing('>', 'gt', 'greaterthan'),
  ...comparing('>=', 'ge'),
};
