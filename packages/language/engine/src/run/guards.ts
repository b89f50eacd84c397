import { ArgumentError } from '@saltern/arguments';
import { isMapping, isTruthy, listOf, lookup, type Mapping, repr, str, UserError, type Value } from '@saltern/values';
import type { Context } from '../context.ts';
import { callFunction, functionNamed } from '../definitions/call.ts';
import { GUARD_COMMAND_ARGUMENTS } from '../high/keywords.ts';
import { commentOn, type StateResult } from './result.ts';

interface Guards {
  readonly onlyif?: Value;
  readonly unless?: Value;
  readonly creates?: Value;
  /** The keyword arguments that `cmd.retcode` gets beside a guard's command. */
  readonly commandOptions: Mapping;
  readonly isPreview: boolean;
}

/** Those of a state's arguments that go to the command of its guard, or of its `undo`. */
export function guardArguments(module: string, exclusions: Value | undefined): string[] {
  // The `shell` of an account is its login shell, often one that runs nothing.
  const excluded = [...listOf(exclusions), ...(module === 'user' ? ['shell'] : [])];
  return GUARD_COMMAND_ARGUMENTS.filter((name) => !excluded.includes(name));
}

export function guardOptions(module: string, values: ReadonlyMap<string, Value>): Mapping {
  const given = guardArguments(module, values.get('cmd_opts_exclude')).map(
    (name) => [name, values.get(name) ?? null] as const,
  );
  return new Map(given.filter(([, value]) => value !== null));
}

async function commandSucceeds(command: string, options: Mapping, context: Context): Promise<boolean> {
  const kwargs = new Map([...options, ['python_shell', true], ['ignore_retcode', true]]);
  const { value } = await callFunction(context, 'cmd.retcode', [command], kwargs);
  return value === 0;
}

async function functionHolds(guard: Mapping, context: Context): Promise<boolean> {
  const kwargs = new Map(guard);
  const [fun, args, part] = ['fun', 'args', 'get_return'].map((key) => {
    kwargs.delete(key);
    return guard.get(key);
  });
  if (typeof fun !== 'string') throw new UserError(`no \`fun\` argument in a guard: ${repr([...guard.keys()])}`);
  const { value, status } = await callFunction(context, fun, listOf(args), kwargs);
  return status === 0 && isTruthy(typeof part === 'string' ? lookup(value, part) : value);
}

/** A command that could not start has given no answer. */
class NotStarted extends UserError {}

async function holds(condition: Value, options: Mapping, context: Context): Promise<boolean> {
  if (isMapping(condition)) return functionHolds(condition, context);
  // YAML reads the commands `true` and `false` as booleans.
  if (typeof condition === 'boolean') return condition;
  if (typeof condition !== 'string') throw new UserError(`A guard is a command or a function, not ${repr(condition)}`);
  await functionNamed(context.catalog, 'cmd.retcode');
  try {
    return await commandSucceeds(condition, options, context);
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof ArgumentError) throw error;
    throw new NotStarted(`A guard's command could not start: ${error.message}`, { cause: error });
  }
}

async function allHold(conditions: readonly Value[], options: Mapping, context: Context): Promise<boolean> {
  for (const condition of conditions) if (!(await holds(condition, options, context))) return false;
  return true;
}

/** The comment of a state that its guards skip, or `undefined` if it is to run. Every guard is asked. */
export async function reasonToSkip(guards: Guards, context: Context): Promise<string | undefined> {
  const comments: string[] = [];
  let skips = false;
  for (const guard of ['onlyif', 'unless'] as const) {
    const conditions = listOf(guards[guard]);
    if (conditions.length === 0) continue;
    const isTrue = await allHold(conditions, guards.commandOptions, context).catch((error) => {
      // No answer must not let a state run. In a preview, its `cwd` or its user may be yet to be made.
      if (!(error instanceof NotStarted) || (guard === 'unless' && !guards.isPreview)) throw error;
      context.log.info(error.message);
      return false;
    });
    comments.push(`${guard} condition is ${isTrue}`);
    skips ||= isTrue === (guard === 'unless');
  }
  const paths = listOf(guards.creates).map(str);
  if (paths.length > 0) {
    const exist = paths.every((path) => context.host.files.status(path) !== undefined);
    const found = Array.isArray(guards.creates) ? 'All files in creates exist' : `${paths[0]} exists`;
    comments.push(exist ? found : 'Creates files not found');
    skips ||= exist;
  }
  return skips ? comments.join('\n') : undefined;
}

/** `check_cmd` has the last word on whether a state succeeded. Its changes stay either way. */
export async function checkSuccess(outcome: StateResult, commands: Value, context: Context): Promise<StateResult> {
  const conditions = listOf(commands);
  if (conditions.length === 0) return outcome;
  try {
    const result = await allHold(conditions, new Map(), context);
    return { ...outcome, result, comment: `check_cmd determined the state ${result ? 'succeeded' : 'failed'}` };
  } catch (error) {
    return { ...outcome, result: false, comment: commentOn(error) };
  }
}
