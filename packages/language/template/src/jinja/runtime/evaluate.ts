import { Tuple, tuple } from '@saltern/values';
import { applyBuiltin } from '../builtins/index.ts';
import { after, type Eventually, mapInTurn } from '../eventually.ts';
import { fail } from '../faults.ts';
import { checkTextLength } from '../limits.ts';
import type { Arguments, Expression } from '../syntax/tree.ts';
import { attributeOf, itemOf, sliceOf } from '../values/access.ts';
import { calculate, signed } from '../values/arithmetic.ts';
import { keyFor } from '../values/collections.ts';
import { holds } from '../values/comparison.ts';
import { escaped, itemsOf, textOf } from '../values/conversion.ts';
import { type Dict, type Item, type Keywords, Markup, NO_KEYWORDS, truth, typeOf } from '../values/item.ts';
import { invoke } from '../values/signature.ts';
import { defined, undefinedBecause } from '../values/undefined.ts';
import type { Frame } from './frame.ts';
import { SaltFunctions } from './salt-functions.ts';

const isText = (item: Item): boolean => typeof item === 'string' || item instanceof Markup;

/** The commonest nodes are apart from the rest, whose closures would cost every call an allocation. */
export function evaluate(node: Expression, frame: Frame): Eventually<Item> {
  if (node.kind === 'name') return frame.variable(node.name);
  if (node.kind === 'constant') return node.value;
  if (node.kind === 'attribute' && node.owner.kind === 'name') {
    return attributeOf(frame.variable(node.owner.name), node.name, frame.lenient);
  }
  return evaluateCompound(node, frame);
}

function evaluateCompound(node: Exclude<Expression, { kind: 'name' | 'constant' }>, frame: Frame): Eventually<Item> {
  switch (node.kind) {
    case 'attribute':
      return after(evaluate(node.owner, frame), (owner) => attributeOf(owner, node.name, frame.lenient));
    case 'item':
      return both(node.owner, node.key, frame, (owner, key) =>
        isText(owner) && typeof key === 'number'
          ? frame.render.operate('[]', [owner], ([text = null]) => itemOf(text, key, frame.lenient))
          : itemOf(owner, key, frame.lenient),
      );
    case 'slice':
      return after(evaluateAll(node.items, frame), ([owner = null, ...bounds]) =>
        frame.render.operate('[:]', [owner], ([whole = null]) => sliceOf(whole, bounds)),
      );
    case 'list':
      return evaluateAll(node.items, frame);
    case 'tuple':
      return after(evaluateAll(node.items, frame), tuple);
    case 'dict':
      return after(evaluateAll(node.items, frame), dictOf);
    case 'concat':
      return after(evaluateAll(node.items, frame), (items) =>
        frame.render.operate('~', items, (parts) => concatenate(parts, frame.autoescape)),
      );
    case 'call':
      return after(evaluate(node.callee, frame), (callee) =>
        withArguments(node.args, frame, (args, keywords) => invoke(callee, args, keywords, frame)),
      );
    case 'filter':
    case 'test':
      return after(evaluate(node.operand, frame), (operand) =>
        withArguments(node.args, frame, (args, keywords) =>
          applyBuiltin(node.kind, node.name, operand, args, keywords, frame),
        ),
      );
    case 'not':
      return after(evaluate(node.operand, frame), (operand) => !truth(operand));
    case 'negate':
    case 'plus':
      return after(evaluate(node.operand, frame), (operand) => signed(node.kind === 'plus' ? '+' : '-', operand));
    case 'and':
    case 'or':
      return after(evaluate(node.left, frame), (left) =>
        truth(left) === (node.kind === 'and') ? evaluate(node.right, frame) : left,
      );
    case 'arithmetic':
      return both(node.left, node.right, frame, (left, right) => {
        frame.render.budget.check();
        if (!isText(left) && !isText(right)) return calculate(node.operator, left, right);
        return frame.render.operate(node.operator, [left, right], ([a = null, b = null]) =>
          calculate(node.operator, a, b),
        );
      });
    case 'compare':
      return after(evaluate(node.first, frame), (first) => compareFrom(node, 0, first, frame));
    case 'choice':
      return after(evaluate(node.test, frame), (test) => {
        const chosen = truth(test) ? node.yes : node.no;
        if (chosen) return evaluate(chosen, frame);
        return undefinedBecause(
          true,
          `the inline if-expression on line ${frame.render.line} evaluated to false and no else section was defined.`,
        );
      });
  }
}

export const evaluateAll = (nodes: readonly Expression[], frame: Frame): Eventually<Item[]> =>
  mapInTurn(nodes, (node) => evaluate(node, frame));

function both(
  first: Expression,
  second: Expression,
  frame: Frame,
  combine: (first: Item, second: Item) => Eventually<Item>,
): Eventually<Item> {
  return after(evaluate(first, frame), (left) => after(evaluate(second, frame), (right) => combine(left, right)));
}

function dictOf(keysAndValues: readonly Item[]): Dict {
  const dict: Dict = new Map();
  for (let at = 0; at < keysAndValues.length; at += 2)
    dict.set(keyFor(dict, keysAndValues[at] as Item), keysAndValues[at + 1] as Item);
  return dict;
}

function concatenate(items: readonly Item[], autoescape: boolean): Item {
  const isMarkup = autoescape && items.some((item) => item instanceof Markup);
  let text = '';
  for (const item of items) {
    text += isMarkup ? escaped(item) : textOf(item);
    checkTextLength(text.length);
  }
  return isMarkup ? new Markup(text) : text;
}

/** In a file's template it is the secret that is compared, and not its token. */
function compared(operator: Parameters<typeof holds>[0], left: Item, right: Item, frame: Frame): Eventually<boolean> {
  const { open, provenance } = frame.render.environment;
  if (!open || !provenance?.marks.areInUse) return holds(operator, left, right);
  const isMarked = (item: Item): item is string => typeof item === 'string' && provenance.marks.holdsMark(item);
  const plain = (item: Item): Eventually<Item> => {
    if (!Array.isArray(item) || !item.some(isMarked)) return isMarked(item) ? open(item) : item;
    return after(mapInTurn(item, plain), (items) => (item instanceof Tuple ? tuple(items) : items));
  };
  return after(mapInTurn([left, right], plain), ([a = null, b = null]) => holds(operator, a, b));
}

function compareFrom(
  node: Expression & { kind: 'compare' },
  index: number,
  left: Item,
  frame: Frame,
): Eventually<boolean> {
  const link = node.links[index];
  if (!link) return true;
  const [operator, operand] = link;
  return after(evaluate(operand, frame), (right) => {
    frame.render.budget.check();
    const asksSalt = right instanceof SaltFunctions && operator.endsWith('in');
    const verdict = asksSalt
      ? after(right.has(left), (found) => found === (operator === 'in'))
      : compared(operator, left, right, frame);
    return after(verdict, (isTrue) => isTrue && compareFrom(node, index + 1, right, frame));
  });
}

function addKeywords(keywords: Map<string, Item>, more: Item): void {
  if (!(more instanceof Map)) fail(`argument after ** must be a mapping, not ${typeOf(defined(more))}`);
  for (const [name, item] of more) {
    if (typeof name !== 'string') fail('keywords must be strings');
    if (keywords.has(name)) fail(`got multiple values for keyword argument '${name}'`);
    keywords.set(name, item);
  }
}

export function withArguments<T>(
  { positional, keywords, spread, spreadKeywords }: Arguments,
  frame: Frame,
  call: (args: readonly Item[], keywords: Keywords) => Eventually<T>,
): Eventually<T> {
  const isPositional = keywords.length === 0 && !spread && !spreadKeywords;
  if (isPositional && positional.length === 0) return call([], NO_KEYWORDS);
  return after(evaluateAll(positional, frame), (args) => {
    if (isPositional) return call(args, NO_KEYWORDS);
    const others = [spread, ...keywords.map(([, value]) => value), spreadKeywords].filter((node) => node !== undefined);
    return after(evaluateAll(others, frame), (values) => {
      const extra = spread ? itemsOf(values.shift() as Item) : [];
      const named = new Map(keywords.map(([name], index) => [name, values[index] as Item]));
      if (spreadKeywords) addKeywords(named, values.at(-1) as Item);
      return call([...args, ...extra], named);
    });
  });
}
