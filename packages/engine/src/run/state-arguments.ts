import {
  clone,
  didYouMean,
  isInteger,
  isNumeric,
  isTruthy,
  type Mapping,
  str,
  toNumber,
  UserError,
  type Value,
} from '@saltern/data';
import type { Chunk } from '../chunks/chunk.ts';
import { ArgumentError, parseArguments } from '../definitions/binding.ts';
import type { StateDefinition } from '../definitions/state.ts';
import { located } from '../high/faults.ts';
import { GLOBAL_ARGUMENTS, GUARD_COMMAND_ARGUMENTS, GUARDS, IGNORED_ARGUMENTS, REQUISITES } from '../high/keywords.ts';

export const declares = ({ args, keywords }: StateDefinition, name: string): boolean =>
  name !== keywords && Object.hasOwn(args.shape, name);

/** The arguments that every state takes, among which an unknown one may have been meant. */
export const stateKeywords = (): string[] => [...GLOBAL_ARGUMENTS, ...REQUISITES, 'names', 'order'];

const isEngines = (name: string): boolean =>
  name === 'name' ||
  name === 'order' ||
  name.startsWith('__') ||
  REQUISITES.has(name) ||
  GLOBAL_ARGUMENTS.has(name) ||
  IGNORED_ARGUMENTS.has(name);

/** The checked arguments of a state function. It gets copies, since other states may share the values. */
export function bindStateArguments(
  state: StateDefinition,
  chunk: Chunk,
  values: ReadonlyMap<string, Value>,
): Record<string, unknown> {
  const given: Record<string, unknown> = {};
  const others: Mapping = new Map();
  for (const [name, value] of values) {
    if (declares(state, name)) given[name] = clone(value);
    else if (state.keywords !== undefined && !isEngines(name)) others.set(name, clone(value));
  }
  if (state.keywords !== undefined) given[state.keywords] = others;
  try {
    return parseArguments(state.args, given);
  } catch (error) {
    if (!(error instanceof ArgumentError)) throw error;
    const fun = `${chunk.module}.${chunk.fun}`;
    if (error.missing.length > 0) {
      const words = error.missing.map((name) => `Missing parameter ${name} for state ${fun}\n`).join('');
      throw new UserError(located(words, chunk.locate(chunk.module)));
    }
    const argument = /^'(\w+)' /.exec(error.message)?.[1];
    if (argument === undefined) throw error;
    const words = `Invalid argument for state ${fun}: ${error.message}`;
    throw new UserError(located(words, chunk.locate(chunk.module, argument)));
  }
}

/** YAML reads `3006.10` as a number, which a state that takes text then gets as `3006.1`. */
export function lostDigitWarnings(state: StateDefinition, { module, args, locate }: Chunk): string[] {
  const warnings: string[] = [];
  for (const [name, value] of args) {
    if (!isNumeric(value) || isInteger(value) || !state.args.shape[name]?.safeParse('text').success) continue;
    const place = locate(module, name);
    const written = /:\s+(\d+\.\d+0)\s*(?:$|[#,\]}])/.exec(place?.source ?? '')?.[1];
    if (written === undefined || Number(written) !== toNumber(value)) continue;
    warnings.push(located(`${written} was read as the number ${str(value)}. Put it in quotes to keep it.`, place));
  }
  return warnings;
}

/** Names each argument that neither the state, its reaction to `watch`, its guards nor the engine will act on. */
export function unusedArgumentWarnings(state: StateDefinition, chunk: Chunk): string[] {
  const warnings: string[] = [];
  const { module, fun, args, locate } = chunk;
  for (const [name, value] of args) {
    if (declares(state, name)) continue;
    const instead = IGNORED_ARGUMENTS.get(name);
    if (instead !== undefined && isTruthy(value)) {
      warnings.push(located(`The argument "${name}" is not supported: ${instead}.`, locate(module, name)));
    }
    if (isEngines(name) || state.keywords !== undefined) continue;
    if (state.onWatch && declares(state.onWatch, name)) continue;
    if (GUARD_COMMAND_ARGUMENTS.includes(name) && GUARDS.some((guard) => args.has(guard))) continue;
    const hint = didYouMean(name, [...Object.keys(state.args.shape), ...stateKeywords()]);
    const words = `${module}.${fun} has no argument "${name}", so it was ignored.`;
    warnings.push(located(hint ? `${words} ${hint}` : words, locate(module, name)));
  }
  return warnings;
}
