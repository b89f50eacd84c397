import { didYouMean } from '@saltern/values';
import { type BoundArguments, type Parameters, REQUIRED } from '../../filter-definition.ts';
import type { Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import { type CallSite, type Dict, type Item, type Keywords, type Run, TemplateObject, typeOf } from './item.ts';

export { REQUIRED };

/** A filter, a test, a method or a global function. `Self` is what it is applied to. */
export interface Builtin<Self = Item> {
  readonly parameters: Parameters;
  run(self: Self, args: Readonly<Record<string, Item>>, frame: CallSite): Eventually<Item>;
}

export type BuiltinTable<Self = Item> = Readonly<Record<string, Builtin<Self>>>;

export const builtinsOf =
  <Self>() =>
  <const P extends Parameters>(
    parameters: P,
    run: (self: Self, args: BoundArguments<P, Item>, frame: CallSite) => Eventually<Item>,
  ): Builtin<Self> => ({
    parameters,
    run: run as Builtin<Self>['run'],
  });

export const builtin = builtinsOf<Item>();

/** Looks only at a table's own entries, so that `constructor` is a name like any other. */
export const entryOf = <T>(table: Readonly<Record<string, T>>, name: string): T | undefined =>
  Object.hasOwn(table, name) ? table[name] : undefined;

function otherKeywords(parameters: Parameters, keywords: Keywords): Dict {
  const others: Dict = new Map();
  for (const [name, item] of keywords) if (!Object.hasOwn(parameters, name)) others.set(name, item);
  return others;
}

/** Matches arguments to parameters as Python does. */
export function bind(
  callee: string,
  parameters: Parameters,
  args: readonly Item[],
  keywords: Keywords,
): Record<string, Item> {
  const bound: Record<string, Item> = {};
  let used = 0;
  for (const name in parameters) {
    if (name === '*') {
      bound[name] = args.slice(used);
      used = args.length;
    } else if (name === '**') bound[name] = otherKeywords(parameters, keywords);
    else if (used < args.length) {
      if (keywords.size > 0 && keywords.has(name)) fail(`${callee}() got multiple values for argument '${name}'`);
      bound[name] = args[used++] as Item;
    } else {
      const value = keywords.size > 0 && keywords.has(name) ? keywords.get(name) : parameters[name];
      if (value === REQUIRED) fail(`${callee}() missing 1 required positional argument: '${name}'`);
      bound[name] = value as Item;
    }
  }
  if (used < args.length)
    fail(`${callee}() takes at most ${used} argument${used === 1 ? '' : 's'} (${args.length} given)`);
  if (keywords.size === 0 || '**' in parameters) return bound;
  for (const name of keywords.keys()) {
    if (name === '*' || !Object.hasOwn(parameters, name))
      fail(`${callee}() got an unexpected keyword argument '${name}'`, didYouMean(name, Object.keys(parameters)));
  }
  return bound;
}

/** Runs a builtin that may make new text of its operand and arguments. */
export function runOnText(
  name: string,
  builtin: Builtin,
  operand: Item,
  args: readonly Item[],
  keywords: Keywords,
  frame: CallSite,
): Eventually<Item> {
  if (!frame.render.followsTexts) return builtin.run(operand, bind(name, builtin.parameters, args, keywords), frame);
  return frame.render.operate(name, [operand, keywords as Dict, ...args], onInputs(name, builtin, frame));
}

const onInputs =
  (name: string, { run, parameters }: Builtin, frame: CallSite): Run =>
  (inputs) =>
    run(inputs[0] as Item, bind(name, parameters, inputs.slice(2), inputs[1] as Keywords), frame);

/** A method with its owner, or a global function. */
export class BoundBuiltin<Self> extends TemplateObject {
  readonly type = 'builtin_function_or_method';

  constructor(
    private readonly name: string,
    private readonly definition: Builtin<Self>,
    private readonly self: Self,
    private readonly members?: BuiltinTable<Self>,
  ) {
    super();
  }

  override attribute(name: string): Item | undefined {
    return this.members && methodOf(this.members, this.self, name);
  }

  override call(args: readonly Item[], keywords: Keywords, frame: CallSite): Eventually<Item> {
    const { name, definition, self } = this;
    if (typeof self === 'string' || self instanceof Uint8Array)
      return runOnText(name, definition as Builtin<never> as Builtin, self, args, keywords, frame);
    return definition.run(self, bind(name, definition.parameters, args, keywords), frame);
  }

  override toString(): string {
    return `<built-in method ${this.name}>`;
  }
}

export function methodOf<Self>(table: BuiltinTable<Self>, self: Self, name: string): Item | undefined {
  const definition = entryOf(table, name);
  return definition && new BoundBuiltin(name, definition, self);
}

export function invoke(callee: Item, args: readonly Item[], keywords: Keywords, frame: CallSite): Eventually<Item> {
  frame.render.budget.beforeCall();
  return callee instanceof TemplateObject && callee.call
    ? callee.call(args, keywords, frame)
    : fail(`'${typeOf(callee)}' object is not callable`);
}
