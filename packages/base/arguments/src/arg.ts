import { equals, isArithmetic, isMapping, isNumeric, type Mapping, str, toNumber, type Value } from '@saltern/values';
import * as z from 'zod';

export type ArgumentsSchema = z.ZodObject;

const FLAG_WORDS = new Map([
  ['true', true],
  ['yes', true],
  ['on', true],
  ['1', true],
  ['false', false],
  ['no', false],
  ['off', false],
  ['0', false],
]);

function asNumber(input: unknown): unknown {
  if (isNumeric(input)) return toNumber(input);
  return typeof input === 'string' && /^\s*-?\d+(\.\d+)?\s*$/.test(input) ? Number(input) : input;
}

function asFlag(input: unknown): unknown {
  return typeof input === 'string' || isNumeric(input) ? (FLAG_WORDS.get(str(input).toLowerCase()) ?? input) : input;
}

type Test = (input: unknown) => boolean;

/** By `def`, which a copy made by `describe` shares and one with more checks does not. */
const unchanged = new Map<unknown, Test>();

/** A test for input that the schema would give back as it is, if the schema is one of the plain kinds. */
export const unchangedBy = (schema: z.core.$ZodType): Test | undefined => unchanged.get(schema._zod.def);

/** The first schema of each of zod's classes costs half a millisecond, and a ping needs none of these. */
function madeOnUse<Schema extends z.ZodType>(type: string, make: () => Schema, isUnchanged?: Test): () => Schema {
  let schema: Schema | undefined;
  return () => {
    if (schema) return schema;
    schema = make().meta({ type });
    if (isUnchanged) unchanged.set(schema.def, isUnchanged);
    return schema;
  };
}

const asText = (input: unknown): unknown => (isArithmetic(input) ? str(input) : input);
const isGiven: Test = (input) => input !== undefined;

const text = madeOnUse(
  'text',
  () => z.preprocess(asText, z.string('must be text')),
  (input) => typeof input === 'string',
);
const flag = madeOnUse(
  'boolean',
  () => z.preprocess(asFlag, z.boolean('must be True or False')),
  (input) => typeof input === 'boolean',
);
const integer = madeOnUse('integer', () => z.preprocess(asNumber, z.int('must be a whole number')));
const number = madeOnUse('number', () => z.preprocess(asNumber, z.number('must be a number')));
const value = madeOnUse('any', () => z.custom<Value>(isGiven), isGiven);
const mapping = madeOnUse('mapping', () => z.custom<Mapping>(isMapping, 'must be a mapping'), isMapping);

/** An argument of Salt's that only holds its position. */
export interface Placeholder {
  /** The values that ask for nothing, beside None. The first is Salt's default. */
  readonly harmless: readonly Value[];
}

const placeholders = new WeakMap<object, Placeholder>();

export const placeholderOf = (schema: z.core.$ZodType): Placeholder | undefined => placeholders.get(schema._zod.def);

export const isHarmless = (input: Value, { harmless }: Placeholder): boolean =>
  input === null || harmless.some((one) => equals(one, typeof one === 'boolean' ? (asFlag(input) as Value) : input));

function placeholder(schema: z.ZodType<Value>, harmless: readonly Value[]) {
  const optional = schema.transform(() => undefined).optional();
  placeholders.set(optional.def, { harmless });
  return optional;
}

/**
 * Schemas for arguments as YAML delivers them, where `user: 1000` is a number and `force: 'true'` is text.
 * The `type` of each is the word that `sys.doc` and the reference print.
 */
export const arg = {
  get text() {
    return text();
  },
  get flag() {
    return flag();
  },
  get integer() {
    return integer();
  },
  get number() {
    return number();
  },
  /** Any value, null included, passed on as it is. */
  get value() {
    return value();
  },
  get mapping() {
    return mapping();
  },
  /** A list, for which one item may stand. */
  list: <Item extends z.ZodType>(item: Item) =>
    z
      .preprocess(
        (input) => (Array.isArray(input) || input === undefined || input === null ? input : [input]),
        z.array(item, 'must be a list'),
      )
      .meta({ type: 'list' }),
  /** An argument of Salt's that has no effect here. Any value but None and those given gets a warning. */
  ignored: (...harmless: Value[]) => placeholder(value(), harmless),
  /** One that restricts, verifies or selects in Salt. Any value but None and those given is refused, with `why`. */
  unsupported: (why: string, ...harmless: Value[]) =>
    placeholder(
      z.custom<Value>((input) => isHarmless(input as Value, { harmless }), `is not supported: ${why}`),
      harmless,
    ),
};

/** For arguments that are put together from shared groups: those named in `order` come first, as Salt has them. */
export function argsInOrder<Shape extends z.core.$ZodShape>(order: string, shape: Shape) {
  const first = order.trim().split(/\s+/);
  const absent = first.find((name) => !Object.hasOwn(shape, name));
  if (absent !== undefined) throw new Error(`The argument ${absent} has a position but no schema`);
  return z.object({ ...Object.fromEntries(first.map((name) => [name, shape[name]])), ...shape } as Shape);
}
