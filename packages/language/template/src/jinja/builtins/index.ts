import { didYouMean, type Value } from '@saltern/values';
import type { FilterDefinition } from '../../filter-definition.ts';
import { saltFilters, saltTests } from '../../salt-filters/index.ts';
import { after, type Eventually } from '../eventually.ts';
import { Fault } from '../faults.ts';
import { checkTextLength } from '../limits.ts';
import type { Requirement } from '../syntax/tree.ts';
import { dataOf, dataOrNone, isPlain } from '../values/conversion.ts';
import type { CallSite, Item, Keywords } from '../values/item.ts';
import { type Builtin, bind, entryOf, runOnText } from '../values/signature.ts';
import { COLLECTION_FILTERS } from './collection-filters.ts';
import { DATA_FILTERS } from './data-filters.ts';
import { HTML_FILTERS } from './html-filters.ts';
import { NUMBER_FILTERS } from './number-filters.ts';
import { SELECTION_FILTERS } from './selection-filters.ts';
import { TESTS } from './tests.ts';
import { TEXT_FILTERS } from './text-filters.ts';

type Kind = Requirement['kind'];

/** Filters that choose a value, or leave the work to a method. */
const PASSING_ON = ['default', 'd', 'attr', 'traverse', 'method_call'];

/** Salt's filters know only plain values. */
const overValues = (definition: FilterDefinition): Builtin => ({
  parameters: definition.parameters,
  run(item, args, { render: { environment, request, budget, nesting } }) {
    const values: Record<string, Value> = {};
    for (const name in args) values[name] = dataOf(args[name] as Item);
    const convert = definition.takesUndefined ? dataOrNone : dataOf;
    const value = definition.shallow && isPlain(item) ? item : convert(item);
    if (definition.shallow === 'changes') nesting.forget();
    const result = definition.run(value, values, { environment, saltenv: request.saltenv });
    return result instanceof Promise ? budget.waitFor(() => result) : result;
  },
});

export const tablesOf = (kind: Kind) =>
  kind === 'test'
    ? { salt: saltTests, jinja: [TESTS] }
    : {
        salt: saltFilters,
        jinja: [TEXT_FILTERS, COLLECTION_FILTERS, SELECTION_FILTERS, NUMBER_FILTERS, DATA_FILTERS, HTML_FILTERS],
      };

const found = { filter: new Map<string, Builtin>(), test: new Map<string, Builtin>() };

/** Salt's own come before Jinja's of the same name. */
export function findBuiltin(kind: Kind, name: string): Builtin | undefined {
  const known = found[kind].get(name);
  if (known) return known;
  const { salt, jinja } = tablesOf(kind);
  const own = entryOf(salt, name);
  const builtin = own ? overValues(own) : jinja.find((table) => Object.hasOwn(table, name))?.[name];
  if (builtin) found[kind].set(name, builtin);
  return builtin;
}

function unknown(kind: Kind, name: string, line?: number): never {
  const { salt, jinja } = tablesOf(kind);
  const hint = didYouMean(name, [...jinja, salt].flatMap(Object.keys));
  throw new Fault('syntax', `No ${kind} named '${name}'${line ? '' : ' found'}.`, { place: { line }, hint });
}

export function checkRequirement({ kind, name, line }: Requirement): void {
  if (!findBuiltin(kind, name)) unknown(kind, name, line);
}

function withinLimits(result: Item): Item {
  if (typeof result === 'string') checkTextLength(result.length);
  return result;
}

/** Tests and loaders make no text, but in a file's template they too must see a secret in place of its token. */
function textMaking(kind: Kind, name: string): (operand: Item, args: readonly Item[], frame: CallSite) => boolean {
  if (kind === 'test') return (_, args, { render }) => args.length > 0 && render.environment.open !== undefined;
  if (name.startsWith('load_'))
    return (operand, _, { render }) => render.environment.open !== undefined && typeof operand === 'string';
  if (name === 'first' || name === 'last') return (operand) => typeof operand === 'string';
  const makesText = !PASSING_ON.includes(name);
  return () => makesText;
}

type Runner = (operand: Item, args: readonly Item[], keywords: Keywords, frame: CallSite) => Eventually<Item>;

const runners = { filter: new Map<string, Runner>(), test: new Map<string, Runner>() };

/** What applies a filter or a test. An unknown one is an error only when it is applied. */
export function runnerOf(kind: Kind, name: string): Runner {
  const known = runners[kind].get(name);
  if (known) return known;
  const builtin = findBuiltin(kind, name);
  if (!builtin) return () => unknown(kind, name);
  const makesText = textMaking(kind, name);
  const runner: Runner = (operand, args, keywords, frame) => {
    frame.render.budget.beforeCall();
    const result = makesText(operand, args, frame)
      ? runOnText(name, builtin, operand, args, keywords, frame)
      : builtin.run(operand, bind(name, builtin.parameters, args, keywords), frame);
    return after(result, withinLimits);
  };
  runners[kind].set(name, runner);
  return runner;
}
