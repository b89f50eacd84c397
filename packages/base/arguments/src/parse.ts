import { didYouMean, isMapping, str, UserError, type Value } from '@saltern/values';
import type * as z from 'zod';
import { type ArgumentsSchema, readyInputOf } from './arg.ts';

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

type Named = Record<string, unknown>;

/** What is worked out once for a schema. */
interface Prepared {
  /** Of the arguments that are left out. */
  readonly defaults: Readonly<Named>;
  /** Those that are required, or whose default is a list or a mapping, which no two calls may share. */
  readonly others: readonly string[];
  /** By argument, a test for the values that need no parsing. */
  readonly isReady: ReadonlyMap<string, ((input: unknown) => boolean) | undefined>;
}

const preparedBySchema = new WeakMap<ArgumentsSchema, Prepared>();

const unwrapped = (field: z.ZodType): z.ZodType =>
  (field.type === 'optional' || field.type === 'default') && !field.def.checks?.length
    ? (field as z.ZodOptional<z.ZodType>).unwrap()
    : field;

function prepare(schema: ArgumentsSchema): Prepared {
  const isReady = new Map<string, ReturnType<typeof readyInputOf>>();
  const defaults: [string, unknown][] = [];
  const others: string[] = [];
  for (const [name, field] of Object.entries(schema.shape)) {
    isReady.set(name, readyInputOf(unwrapped(field)));
    const { success, data } = field.safeParse(undefined);
    if (!success || (typeof data === 'object' && data !== null)) others.push(name);
    else if (data !== undefined) defaults.push([name, data]);
  }
  const prepared = { defaults: Object.fromEntries(defaults), others, isReady };
  preparedBySchema.set(schema, prepared);
  return prepared;
}

/** Costs as much as the arguments given, and not the forty that a state may declare. `undefined` for any fault. */
function parseEach(schema: ArgumentsSchema, input: Named): Named | undefined {
  const { shape, def } = schema;
  if (def.checks?.length || def.catchall) return undefined;
  const { defaults, others, isReady } = preparedBySchema.get(schema) ?? prepare(schema);
  const args: Named = Object.assign({}, defaults);
  const take = (name: string): boolean => {
    args[name] = input[name];
    if (isReady.get(name)?.(input[name])) return true;
    const parsed = isReady.has(name) && shape[name].safeParse(input[name]);
    args[name] = parsed.data;
    return parsed.success;
  };
  const fits = Object.keys(input).every(take) && others.every((name) => Object.hasOwn(input, name) || take(name));
  return fits ? args : undefined;
}

const withoutEmpty = ({ shape }: ArgumentsSchema, given: Named): Named =>
  Object.fromEntries(
    Object.entries(given).filter(([name, value]) => value !== null || shape[name]?.safeParse(null).success),
  );

/**
 * Checks named arguments against a schema. Null stands for "not given" wherever it is no value of its own.
 * `block` names the setting that holds them, if one does.
 */
export function parseArguments(schema: ArgumentsSchema, given: Named, block?: string): Named {
  const input = Object.values(given).includes(null) ? withoutEmpty(schema, given) : given;
  const args = parseEach(schema, input);
  if (args) return args;
  // The whole schema has the rules about several arguments, and finds every fault.
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const names = issues.flatMap(({ path }) => (path.length > 0 ? [String(path[0])] : []));
  const missing = [...new Set(names)].filter((name) => input[name] === undefined);
  const lacks = block ? `${block} needs '${missing.join("', '")}'` : `Missing arguments: ${missing.join(', ')}`;
  if (missing.length > 0) throw new ArgumentError(lacks, missing);
  // A message that is a sentence of its own, such as one of Salt's, is shown as it is.
  const faults = issues.map(({ path, message }) =>
    /^[a-z]/.test(message) ? `'${String(path[0])}' ${block ? `in ${block} ` : ''}${message}` : message,
  );
  throw new ArgumentError([...new Set(faults)].join('; '));
}

export type Warn = (message: string) => void;

export function unknownOptionWarning(name: string, known: readonly string[], block?: string): string {
  const option = block ? `'${name}' in ${block}` : `the option '${name}'`;
  return `Saltern does not act on ${option}. ${didYouMean(name, known) ?? ''}`.trim();
}

/** Checks a mapping of options in a config or a pillar, and warns of those that the schema lacks. */
export function parseOptions<Schema extends ArgumentsSchema>(
  schema: Schema,
  given: Value,
  warn: Warn,
  block?: string,
): z.output<Schema> {
  if (given !== null && !isMapping(given)) throw new UserError(`'${str(given)}' must be a mapping of options`);
  const known = Object.keys(schema.shape);
  const options: Named = {};
  for (const [key, value] of given ?? []) {
    if (known.includes(str(key))) options[str(key)] = value;
    else warn(unknownOptionWarning(str(key), known, block));
  }
  return parseArguments(schema, options, block) as z.output<Schema>;
}
