import { tuple } from '@saltern/values';
import { runnerOf } from '../builtins/index.ts';
import { after, type Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import type { Arguments, Expression } from '../syntax/tree.ts';
import { isDictMethod, itemOf, ownAttributeOf, sliceOf } from '../values/access.ts';
import { signed } from '../values/arithmetic.ts';
import { keyFor } from '../values/collections.ts';
import { itemsOf } from '../values/conversion.ts';
import { type Dict, type Item, type Keywords, NO_KEYWORDS, truth, typeOf } from '../values/item.ts';
import { invoke } from '../values/signature.ts';
import { defined, undefinedBecause } from '../values/undefined.ts';
import type { Code, Frame } from './frame.ts';
import type { Layout } from './layout.ts';
import { arithmetic, comparing, comparison, concatenate, isText } from './operators.ts';
import { chain, inTurn, once, type Use, withSecond } from './sequence.ts';

type Of<Kind extends Expression['kind']> = Expression & { readonly kind: Kind };

export function compileExpression(node: Expression, layout: Layout | undefined): Code<Item> {
  switch (node.kind) {
    case 'constant':
      return constant(node.value);
    case 'name':
      return variable(node.name, layout);
    case 'attribute':
      return attribute(compileExpression(node.owner, layout), node.name);
    case 'item':
      return chain(compileExpression(node.owner, layout), withSecond(compileExpression(node.key, layout), element));
    case 'slice':
      return chain(compileAll(node.items, layout), slice);
    case 'list':
      return compileAll(node.items, layout);
    case 'tuple':
      return chain<Item[], Item>(compileAll(node.items, layout), tuple);
    case 'dict':
      return chain(compileAll(node.items, layout), dictOf);
    case 'concat':
      return chain(compileAll(node.items, layout), concatenate);
    case 'call':
      return chain(compileExpression(node.callee, layout), withArguments(node.args, layout, invoke));
    case 'filter':
    case 'test':
      return chain(
        compileExpression(node.operand, layout),
        withArguments(node.args, layout, runnerOf(node.kind, node.name)),
      );
    case 'not':
      return chain(compileExpression(node.operand, layout), isFalse);
    case 'negate':
    case 'plus':
      return chain(compileExpression(node.operand, layout), node.kind === 'plus' ? positive : negative);
    case 'and':
    case 'or':
      return shortCircuit(node.kind === 'and', compileExpression(node.left, layout), node.right, layout);
    case 'arithmetic':
      return arithmetic(node.operator, compileExpression(node.left, layout), compileExpression(node.right, layout));
    case 'compare':
      return comparisons(node, layout);
    case 'choice':
      return choice(node, layout);
  }
}

export const compileAll = (nodes: readonly Expression[], layout: Layout | undefined): Code<Item[]> =>
  inTurn(nodes.map((node) => compileExpression(node, layout)));

const isFalse = (item: Item): boolean => !truth(item);
const positive = (item: Item): Item => signed('+', item);
const negative = (item: Item): Item => signed('-', item);

function constant(item: Item): Code<Item> {
  return () => item;
}

/** A name that its own frame has not set yet is looked for further out. */
function variable(name: string, layout: Layout | undefined): Code<Item> {
  let levelsOut = 0;
  let home = layout;
  for (; home && !home.slots.has(name); home = home.outer) levelsOut++;
  const slot = home?.slots.get(name);
  if (slot === undefined) {
    return (frame) => {
      const found = frame.scope.find(name);
      return found === undefined ? frame.missing(name) : found;
    };
  }
  return (frame) => {
    let owner = frame;
    for (let level = levelsOut; level > 0; level--) owner = owner.outer as Frame;
    const found = owner.values[slot];
    return found === undefined ? frame.variable(name) : found;
  };
}

/** `owner.name`: a method comes before a key. */
function attribute(owner: Code<Item>, name: string): Code<Item> {
  const mayBeKey = !isDictMethod(name);
  const read: Use<Item, Item> = (item, frame) => {
    const found = mayBeKey && item instanceof Map ? item.get(name) : undefined;
    return found === undefined ? ownAttributeOf(item, name, frame.lenient) : found;
  };
  return (frame) => {
    const item = owner(frame);
    return item instanceof Promise ? once(item, read, frame) : read(item, frame);
  };
}

function letter(text: Item, index: number, { render, lenient }: Frame): Eventually<Item> {
  render.budget.workOn(text);
  return render.operate('[]', [text], (inputs) => itemOf(inputs[0] as Item, index, lenient));
}

function element(owner: Item, key: Item, frame: Frame): Eventually<Item> {
  if (typeof key === 'number' && isText(owner)) return letter(owner, key, frame);
  frame.render.budget.workOn(key);
  return itemOf(owner, key, frame.lenient);
}

function slice([owner = null, ...bounds]: readonly Item[], { render }: Frame): Eventually<Item> {
  render.budget.workOn(owner);
  return render.operate('[:]', [owner], (inputs) => sliceOf(inputs[0] as Item, bounds));
}

function dictOf(keysAndValues: readonly Item[], { render }: Frame): Dict {
  const dict: Dict = new Map();
  for (let at = 0; at < keysAndValues.length; at += 2) {
    const key = keysAndValues[at] as Item;
    render.budget.workOn(key);
    dict.set(keyFor(dict, key), keysAndValues[at + 1] as Item);
  }
  return dict;
}

function shortCircuit(goesOnIf: boolean, left: Code<Item>, node: Expression, layout: Layout | undefined): Code<Item> {
  const right = compileExpression(node, layout);
  return chain(left, (item, frame) => (truth(item) === goesOnIf ? right(frame) : item));
}

const noElse: Code<Item> = ({ render: { line } }) =>
  undefinedBecause(
    true,
    `the inline if-expression on line ${line} evaluated to false and no else section was defined.`,
  );

function choice(node: Of<'choice'>, layout: Layout | undefined): Code<Item> {
  const yes = compileExpression(node.yes, layout);
  const no = node.no ? compileExpression(node.no, layout) : noElse;
  return chain(compileExpression(node.test, layout), (test, frame) => (truth(test) ? yes(frame) : no(frame)));
}

/** `a < b < c` computes `b` once, and `c` only if it must. */
function comparisons({ first, links }: Of<'compare'>, layout: Layout | undefined): Code<boolean> {
  const start = compileExpression(first, layout);
  const only = links.length === 1 ? links[0] : undefined;
  if (only) return comparison(only[0], start, compileExpression(only[1], layout));
  const all = links.reduceRight<Use<Item, boolean>>(
    (rest, [operator, operand]) => {
      const compare = comparing(operator);
      return withSecond(compileExpression(operand, layout), (left, right, frame) =>
        after(compare(left, right, frame), (isTrue) => isTrue && rest(right, frame)),
      );
    },
    () => true,
  );
  return chain(start, all);
}

function addKeywords(keywords: Map<string, Item>, more: Item): void {
  if (!(more instanceof Map)) fail(`argument after ** must be a mapping, not ${typeOf(defined(more))}`);
  for (const [name, item] of more) {
    if (typeof name !== 'string') fail('keywords must be strings');
    if (keywords.has(name)) fail(`got multiple values for keyword argument '${name}'`);
    keywords.set(name, item);
  }
}

const NO_ARGUMENTS: readonly Item[] = [];

/** Given what is called or filtered, computes the arguments and hands all to `call`. */
export function withArguments(
  { positional, keywords, spread, spreadKeywords }: Arguments,
  layout: Layout | undefined,
  call: (subject: Item, args: readonly Item[], keywords: Keywords, frame: Frame) => Eventually<Item>,
): Use<Item, Item> {
  if (keywords.length === 0 && !spread && !spreadKeywords) {
    if (positional.length === 0) return (subject, frame) => call(subject, NO_ARGUMENTS, NO_KEYWORDS, frame);
    return withSecond(compileAll(positional, layout), (subject, args, frame) =>
      call(subject, args, NO_KEYWORDS, frame),
    );
  }
  const nodes = [...positional, spread, ...keywords.map((keyword) => keyword[1]), spreadKeywords];
  const given = nodes.filter((node) => node !== undefined);
  const names = keywords.map((keyword) => keyword[0]);
  return withSecond(compileAll(given, layout), (subject, values, frame) => {
    let next = positional.length;
    const args = spread ? [...values.slice(0, next), ...itemsOf(values[next++] as Item)] : values.slice(0, next);
    const named = new Map<string, Item>();
    for (const name of names) named.set(name, values[next++] as Item);
    if (spreadKeywords) addKeywords(named, values[next] as Item);
    return call(subject, args, named, frame);
  });
}
