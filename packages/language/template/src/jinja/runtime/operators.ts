import { Tuple, tuple } from '@saltern/values';
import { after, type Eventually, mapInTurn } from '../eventually.ts';
import { checkTextLength } from '../limits.ts';
import type { ArithmeticOperator, ComparisonOperator } from '../syntax/tree.ts';
import { calculate } from '../values/arithmetic.ts';
import { holds } from '../values/comparison.ts';
import { escaped, textOf } from '../values/conversion.ts';
import { type Item, Markup, type Run } from '../values/item.ts';
import type { Code, Frame } from './frame.ts';
import { SaltFunctions } from './salt-functions.ts';
import { type Combine, once, onceBoth, withSecond } from './sequence.ts';

export const isText = (item: Item): boolean => typeof item === 'string' || item instanceof Markup;

function joined(items: readonly Item[], show: (item: Item) => string): string {
  let text = '';
  for (let index = 0; index < items.length; index++) {
    text += show(items[index] as Item);
    checkTextLength(text.length);
  }
  return text;
}

const joinPlain: Run = (items) => joined(items, textOf);
const joinEscaped: Run = (items) =>
  items.some((item) => item instanceof Markup) ? new Markup(joined(items, escaped)) : joinPlain(items);

/** `~`. */
export function concatenate(items: readonly Item[], { render, autoescape }: Frame): Eventually<Item> {
  for (let index = 0; index < items.length; index++) render.budget.workOn(items[index] as Item);
  return render.operate('~', items, autoescape ? joinEscaped : joinPlain);
}

/** Numbers, which are told apart sooner than texts. */
export const ARITHMETIC: readonly ArithmeticOperator[] = ['+', '-', '*', '%', '//'];
export const COMPARISONS: readonly ComparisonOperator[] = ['==', '!=', '<', '>', '<=', '>='];

/** For integers of 32 bits, by the operator's place in `ARITHMETIC`. Nothing where Python's rules have more to say. */
export function ofSmallIntegers(operator: number, a: number, b: number): number | undefined {
  if (operator === 0) return a + b;
  if (operator === 1) return a - b;
  if (operator < 0 || a < 0 || b <= 0) return undefined;
  if (operator === 2) return Number.isSafeInteger(a * b) ? a * b : undefined;
  return operator === 3 ? a % b : (a - (a % b)) / b;
}

export function arithmetic(operator: ArithmeticOperator, first: Code<Item>, second: Code<Item>): Code<Item> {
  const place = ARITHMETIC.indexOf(operator);
  const run: Run = (inputs) => calculate(operator, inputs[0] as Item, inputs[1] as Item);
  const combine: Combine<Item, Item> = (left, right, { render }) => {
    render.budget.check();
    return isText(left) || isText(right)
      ? render.operate(operator, [left, right], run)
      : calculate(operator, left, right);
  };
  return (frame) => {
    const left = first(frame);
    if (typeof left === 'object' && left instanceof Promise) return once(left, withSecond(second, combine), frame);
    const right = second(frame);
    if (typeof left === 'number' && typeof right === 'number' && (left | 0) === left && (right | 0) === right) {
      const result = ofSmallIntegers(place, left | 0, right | 0);
      if (result !== undefined) return result;
    }
    return right instanceof Promise ? onceBoth(left, right, combine, frame) : combine(left, right, frame);
  };
}

/** In a file's template it is the secret that is compared, and not its token. */
function holdsOpened(operator: ComparisonOperator, left: Item, right: Item, frame: Frame): Eventually<boolean> {
  const { open, provenance } = frame.render.environment;
  if (!open || !provenance) return holds(operator, left, right);
  const isMarked = (item: Item): item is string => typeof item === 'string' && provenance.marks.holdsMark(item);
  const plain = (item: Item): Eventually<Item> => {
    if (!Array.isArray(item) || !item.some(isMarked)) return isMarked(item) ? open(item) : item;
    return after(mapInTurn(item, plain), (items) => (item instanceof Tuple ? tuple(items) : items));
  };
  return after(mapInTurn([left, right], plain), ([a = null, b = null]) => holds(operator, a, b));
}

const hasFunction = (salt: SaltFunctions, name: Item, wanted: boolean): Eventually<boolean> =>
  after(salt.has(name), (found) => found === wanted);

export const comparing =
  (operator: ComparisonOperator): Combine<Item, boolean> =>
  (left, right, frame) => {
    const { budget, environment } = frame.render;
    budget.workOn(left);
    budget.workOn(right);
    if (right instanceof SaltFunctions && operator.endsWith('in')) return hasFunction(right, left, operator === 'in');
    return environment.provenance?.marks.areInUse
      ? holdsOpened(operator, left, right, frame)
      : holds(operator, left, right);
  };

/** By the operator's place in `COMPARISONS`. */
export function ofNumbers(operator: number, a: number, b: number): boolean {
  if (operator < 2) return (a === b) === (operator === 0);
  if (operator < 4) return operator === 2 ? a < b : a > b;
  return operator === 4 ? a <= b : a >= b;
}

export function comparison(operator: ComparisonOperator, first: Code<Item>, second: Code<Item>): Code<boolean> {
  const combine = comparing(operator);
  const place = COMPARISONS.indexOf(operator);
  return (frame) => {
    const left = first(frame);
    if (typeof left === 'object' && left instanceof Promise) return once(left, withSecond(second, combine), frame);
    const right = second(frame);
    if (typeof left === 'number' && typeof right === 'number' && place >= 0) return ofNumbers(place, left, right);
    return right instanceof Promise ? onceBoth(left, right, combine, frame) : combine(left, right, frame);
  };
}
