import { didYouMean, type Mapping, str, type Value } from '@saltern/values';
import { type ArgumentsSchema, isHarmless, placeholderOf } from './arg.ts';
import type { Declared } from './parameters.ts';
import { ArgumentError, parseArguments } from './parse.ts';

/** For a value of an `arg.ignored` argument that would have done something in Salt. */
export function ignoredWarning({ shape }: ArgumentsSchema, name: string, value: Value): string | undefined {
  const placeholder = shape[name] && placeholderOf(shape[name]);
  if (placeholder === undefined || isHarmless(value, placeholder)) return undefined;
  return `The argument "${name}" has no effect in Saltern, and was ignored.`;
}

/** Gives positional and keyword arguments their names, as Python would, and checks them. */
export function bindArguments(
  { args: schema, rest, keywords }: Declared,
  args: readonly Value[],
  kwargs: Mapping,
  log?: { warn(message: string): void },
): Record<string, unknown> {
  const declared = Object.keys(schema.shape).filter((name) => name !== keywords);
  const positional = rest === undefined ? declared : declared.slice(0, declared.indexOf(rest));
  if (rest === undefined && args.length > positional.length) {
    throw new ArgumentError(
      `It takes at most ${positional.length} positional arguments, but ${args.length} were given`,
    );
  }
  const given: Record<string, unknown> = {};
  for (const [index, name] of positional.slice(0, args.length).entries()) given[name] = args[index];
  if (rest !== undefined) given[rest] = args.slice(positional.length);

  const unknown: Mapping = new Map();
  for (const [key, value] of kwargs) {
    const name = str(key);
    if (name === rest && args.length <= positional.length && keywords === undefined) given[name] = value;
    else if (name === rest || !declared.includes(name)) unknown.set(name, value);
    else if (Object.hasOwn(given, name)) throw new ArgumentError(`It got two values for the argument '${name}'`);
    else given[name] = value;
  }
  if (keywords !== undefined) given[keywords] = unknown;
  else if (unknown.size > 0) {
    const names = [...unknown.keys()].map(str);
    const hint = didYouMean(names[0] as string, declared);
    throw new ArgumentError(`The following keyword arguments are not valid: ${names.join(', ')}`, [], hint);
  }
  const parsed = parseArguments(schema, given);
  for (const name in given) {
    const warning = ignoredWarning(schema, name, given[name] as Value);
    if (warning !== undefined) log?.warn(warning);
  }
  return parsed;
}
