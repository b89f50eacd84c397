import { ArgumentError, ignoredWarning, parseArguments } from '@saltern/arguments';
import {
  clone,
  didYouMean,
  isFloat,
  isTruthy,
  type Mapping,
  str,
  toNumber,
  UserError,
  type Value,
} from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { StateDefinition } from '../context.ts';
import { located } from '../high/faults.ts';
import { GLOBAL_ARGUMENTS, GUARD_COMMAND_ARGUMENTS, GUARDS, IGNORED_ARGUMENTS, REQUISITES } from '../high/keywords.ts';
import { refuseMisspeltGuard, refuseUnusedProtection } from './protections.ts';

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
  values.forEach((value, name) => {
    if (declares(state, name)) given[name] = clone(value);
    else if (state.keywords !== undefined && !isEngines(name)) others.set(name, clone(value));
  });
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
function lostDigitWarning(
  state: StateDefinition,
  { module, locate }: Chunk,
  name: string,
  value: Value,
): string | undefined {
  if (!isFloat(value) || !state.args.shape[name]?.safeParse('text').success) return undefined;
  const place = locate(module, name);
  const written = /:\s+(\d+\.\d+0)\s*(?:$|[#,\]}])/.exec(place?.source ?? '')?.[1];
  if (written === undefined || Number(written) !== toNumber(value)) return undefined;
  return located(`${written} was read as the number ${str(value)}. Put it in quotes to keep it.`, place);
}

function declaredWarning(state: StateDefinition, chunk: Chunk, name: string, value: Value): string | undefined {
  const ignored = ignoredWarning(state.args, name, value);
  return ignored ? located(ignored, chunk.locate(chunk.module, name)) : lostDigitWarning(state, chunk, name, value);
}

/** Whether the engine, the state's reaction to `watch` or its guards act on an argument that it does not declare. */
function isUsedElsewhere(state: StateDefinition, { args }: Chunk, name: string): boolean {
  if (isEngines(name) || (state.onWatch && declares(state.onWatch, name))) return true;
  return GUARD_COMMAND_ARGUMENTS.includes(name) && (args.has('undo') || GUARDS.some((guard) => args.has(guard)));
}

function noSuchArgument(state: StateDefinition, { module, fun, locate }: Chunk, name: string): string {
  const hint = didYouMean(name, [...Object.keys(state.args.shape), ...stateKeywords()]);
  const words = `${module}.${fun} has no argument "${name}", so it was ignored.`;
  return located(hint ? `${words} ${hint}` : words, locate(module, name));
}

/** Throws for an argument that was meant to protect, and on which nothing acts. */
export function refuseIdleProtections(state: StateDefinition, chunk: Chunk): void {
  chunk.args.forEach((_value, name) => {
    if (declares(state, name) || isUsedElsewhere(state, chunk, name)) return;
    if (state.keywords === undefined) refuseUnusedProtection(chunk, name, Object.keys(state.args.shape));
    else if (!state.reportsUnused) refuseMisspeltGuard(chunk, name);
  });
}

/** The warnings for a plan's `unused`. Throws as `refuseIdleProtections` does. */
export function judgeUnused(state: StateDefinition, chunk: Chunk, names: readonly string[]): string[] {
  const idle = names.filter((name) => !isUsedElsewhere(state, chunk, name));
  for (const name of idle) refuseUnusedProtection(chunk, name, Object.keys(state.args.shape));
  return idle.map((name) => noSuchArgument(state, chunk, name));
}

function unusedWarning(state: StateDefinition, chunk: Chunk, name: string, value: Value): string | undefined {
  const { module, locate } = chunk;
  const instead = IGNORED_ARGUMENTS.get(name);
  if (instead !== undefined && isTruthy(value)) {
    return located(`The argument "${name}" is not supported: ${instead}.`, locate(module, name));
  }
  const isIdle = state.keywords === undefined && !isUsedElsewhere(state, chunk, name);
  return isIdle ? noSuchArgument(state, chunk, name) : undefined;
}

export function argumentWarnings(state: StateDefinition, chunk: Chunk): string[] {
  const warnings: string[] = [];
  chunk.args.forEach((value, name) => {
    const warning = (declares(state, name) ? declaredWarning : unusedWarning)(state, chunk, name, value);
    if (warning !== undefined) warnings.push(warning);
  });
  return warnings;
}
