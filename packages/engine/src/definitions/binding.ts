import { didYouMean, type Mapping, str, UserError, type Value } from '@saltern/data';
import type { ArgumentsSchema } from './arguments.ts';
import type { FunctionDefinition } from './function.ts';

/** The arguments of a call do not fit the function or state. */
export class ArgumentError extends UserError {
  constructor(
    message: string,
    /** The required arguments that were not given. */
    readonly missing: readonly string[] = [],
    hint?: string,
  ) {
    super(message, { hint });
  }
}

/** What a schema makes of arguments that are not given. */
interface Absences {
  /** The defaults that are plain constants. */
  readonly constants: Readonly<Record<string, unknown>>;
  /** Arguments that are required, or whose default must be made anew for each call. */
  readonly others: readonly string[];
}

const absencesBySchema = new WeakMap<ArgumentsSchema, Absences>();

function absencesOf(schema: ArgumentsSchema): Absences {
  const known = absencesBySchema.get(schema);
  if (known) return known;
  const constants: [string, unknown][] = [];
  const others: string[] = [];
  for (const [name, field] of Object.entries(schema.shape)) {
    const parsed = field.safeParse(undefined);
    if (!parsed.success || (typeof parsed.data === 'object' && parsed.data !== null)) others.push(name);
    else if (parsed.data !== undefined) constants.push([name, parsed.data]);
  }
  const absences = { constants: Object.fromEntries(constants), others };
  absencesBySchema.set(schema, absences);
  return absences;
}

/** Costs as much as the arguments given, not the forty that a state may declare. `undefined` for any fault. */
function parseGivenOnly(schema: ArgumentsSchema, input: Record<string, unknown>): Record<string, unknown> | undefined {
  if (schema.def.checks?.length || schema.def.catchall) return undefined;
  const { constants, others } = absencesOf(schema);
  const { shape } = schema;
  const args: Record<string, unknown> = Object.assign({}, constants);
  const take = (name: string): boolean => {
    const parsed = shape[name]?.safeParse(input[name]);
    args[name] = parsed?.data;
    return parsed?.success === true;
  };
  return Object.keys(input).every(take) && others.every((name) => Object.hasOwn(input, name) || take(name))
    ? args
    : undefined;
}

/** Checks named arguments against a schema. Null stands for "not given" wherever it is no value of its own. */
export function parseArguments(schema: ArgumentsSchema, given: Record<string, unknown>): Record<string, unknown> {
  const input: Record<string, unknown> = {};
  for (const name of Object.keys(given)) {
    if (given[name] !== null || schema.shape[name]?.safeParse(null).success) input[name] = given[name];
  }
  const args = parseGivenOnly(schema, input);
  if (args) return args;
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const names = issues.flatMap(({ path }) => (path.length > 0 ? [String(path[0])] : []));
  const missing = [...new Set(names)].filter((name) => input[name] === undefined);
  if (missing.length > 0) throw new ArgumentError(`Missing arguments: ${missing.join(', ')}`, missing);
  // A message that is a sentence of its own, such as one of Salt's, is shown as it is.
  const faults = issues.map(({ path, message }) =>
    /^[a-z]/.test(message) ? `'${String(path[0])}' ${message}` : message,
  );
  throw new ArgumentError([...new Set(faults)].join('; '));
}

/** Gives positional and keyword arguments their names, as Python would, and checks them. */
export function bindArguments(
  { args: schema, rest, keywords }: Pick<FunctionDefinition, 'args' | 'rest' | 'keywords'>,
  args: readonly Value[],
  kwargs: Mapping,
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
  return parseArguments(schema, given);
}
