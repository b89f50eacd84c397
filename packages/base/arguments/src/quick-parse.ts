import type * as z from 'zod';
import { type ArgumentsSchema, unchangedBy } from './arg.ts';

const UNFIT = Symbol('unfit');

/** Gives an argument's value, or `UNFIT`. */
type Reader = (input: unknown) => unknown;

interface Readers {
  readonly byName: ReadonlyMap<string, Reader>;
  /** The defaults that are plain constants. */
  readonly constants: Readonly<Record<string, unknown>>;
  /** Arguments that are required, or whose default must be made anew for each call. */
  readonly others: readonly string[];
}

function readerOf(field: z.ZodType): Reader {
  const def = field.def as z.core.$ZodTypes['_zod']['def'];
  const wrapper = (def.type === 'default' || def.type === 'optional') && !def.checks?.length ? def : undefined;
  const isUnchanged = unchangedBy(wrapper?.innerType ?? field);
  return (input) => {
    if (isUnchanged?.(input)) return input;
    if (input === undefined && wrapper?.type === 'default') return wrapper.defaultValue;
    if (input === undefined && isUnchanged) return wrapper ? undefined : UNFIT;
    const parsed = field.safeParse(input);
    return parsed.success ? parsed.data : UNFIT;
  };
}

const readersBySchema = new WeakMap<ArgumentsSchema, Readers>();

function readersOf(schema: ArgumentsSchema): Readers {
  const byName = new Map<string, Reader>();
  const constants: [string, unknown][] = [];
  const others: string[] = [];
  for (const [name, field] of Object.entries(schema.shape)) {
    const read = readerOf(field);
    const absent = read(undefined);
    byName.set(name, read);
    if (absent === UNFIT || (typeof absent === 'object' && absent !== null)) others.push(name);
    else if (absent !== undefined) constants.push([name, absent]);
  }
  const readers = { byName, constants: Object.fromEntries(constants), others };
  readersBySchema.set(schema, readers);
  return readers;
}

/**
 * What the schema makes of the input, at the cost of the arguments given and not of the forty that a state may declare.
 * `undefined` for any fault, which the schema itself must then put into words.
 */
export function parseQuickly(
  schema: ArgumentsSchema,
  input: Record<string, unknown>,
): Record<string, unknown> | undefined {
  if (schema.def.checks?.length || schema.def.catchall) return undefined;
  const { byName, constants, others } = readersBySchema.get(schema) ?? readersOf(schema);
  const args: Record<string, unknown> = Object.assign({}, constants);
  const take = (name: string): boolean => {
    const read = byName.get(name);
    const value = read ? read(input[name]) : UNFIT;
    args[name] = value;
    return value !== UNFIT;
  };
  return Object.keys(input).every(take) && others.every((name) => Object.hasOwn(input, name) || take(name))
    ? args
    : undefined;
}
