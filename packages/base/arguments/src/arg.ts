import { equals, isArithmetic, isMapping, isNumeric, type Mapping, str, toNumber, type Value } from '@saltern/values';
import * as z from 'zod';
import type { TypeWord } from './type-words.ts';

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

/** The type of `arg.value`, which nothing built in may be left with. */
export const UNDECLARED_TYPE = 'any';

type Test = (input: unknown) => boolean;

/** By `def`, which a copy made by `describe` shares and one with more checks does not. */
const readyInputs = new WeakMap<object, Test>();

/** For one of the plain kinds: a test for input that is already what the schema would make of it. */
export const readyInputOf = (schema: z.ZodType): Test | undefined => readyInputs.get(schema.def);

/** The first schema of each of zod's classes costs half a millisecond, and a command needs few of these. */
function madeOnUse<Schema extends z.ZodType>(type: string, make: () => Schema, isReady?: Test): () => Schema {
  let schema: Schema | undefined;
  return () => {
    if (schema) return schema;
    schema = make().meta({ type });
    if (isReady) readyInputs.set(schema.def, isReady);
    return schema;
  };
}

const isString: Test = (input) => typeof input === 'string';
const isBoolean: Test = (input) => typeof input === 'boolean';
const isGiven: Test = (input) => input !== undefined;

const asText = (input: unknown): unknown => (isArithmetic(input) ? str(input) : input);

const text = madeOnUse('text', () => z.preprocess(asText, z.string('must be text')), isString);
const flag = madeOnUse('boolean', () => z.preprocess(asFlag, z.boolean('must be True or False')), isBoolean);
// What nearly every config holds is checked by one class of zod's, `custom`, so that no command builds another for it.
const isStrictText = (input: unknown): boolean => typeof input === 'string' || isNumeric(input);
const strictText = madeOnUse('text', () =>
  z.custom<string>(isStrictText, 'must be text').overwrite((input) => str(input)),
);
const strictTexts = madeOnUse('list of texts', () =>
  z
    .custom<string[]>((input) => [input].flat().every(isStrictText), 'must be text')
    .overwrite((input) => [input].flat().map((item) => str(item))),
);
const strictFlag = madeOnUse('boolean', () => z.custom<boolean>(isBoolean, 'must be True or False'));
const integer = madeOnUse('integer', () => z.preprocess(asNumber, z.int('must be a whole number')));
const number = madeOnUse('number', () => z.preprocess(asNumber, z.number('must be a number')));
const count = madeOnUse('integer', () => integer().refine((given) => given >= 0, 'must not be negative'));
const oneOrMore = madeOnUse('integer', () => integer().refine((given) => given >= 1, 'must be at least 1'));
const isPort = (given: number): boolean => Number.isInteger(given) && given >= 1 && given <= 65_535;
const port = madeOnUse('integer', () =>
  z.preprocess(asNumber, z.number('must be a port number').refine(isPort, 'must be a port number')),
);
const seconds = madeOnUse('number', () =>
  z.preprocess(asNumber, z.number('must be a number of seconds')).refine((given) => given >= 0, 'must not be negative'),
);
const value = madeOnUse(UNDECLARED_TYPE, () => z.custom<Value>(isGiven), isGiven);
const mapping = madeOnUse('mapping', () => z.custom<Mapping>(isMapping, 'must be a mapping'), isMapping);

const valuesByType = new Map<string, ReturnType<typeof value>>();

function valueOfType(...words: [TypeWord, ...TypeWord[]]): ReturnType<typeof value> {
  const type = words.join(' or ');
  const schema = valuesByType.get(type) ?? value().meta({ type });
  valuesByType.set(type, schema);
  return schema;
}

/** An argument of Salt's that only holds its position. */
export interface Placeholder {
  /** The values that ask for nothing, beside None. The first is Salt's default. */
  readonly harmless: readonly Value[];
}

/** By `def`, which a copy made by `describe` shares. */
const placeholders = new WeakMap<object, Placeholder>();

export const placeholderOf = (schema: z.ZodType): Placeholder | undefined => placeholders.get(schema.def);

export const isHarmless = (input: Value, { harmless }: Placeholder): boolean =>
  input === null || harmless.some((one) => equals(one, typeof one === 'boolean' ? (asFlag(input) as Value) : input));

function placeholder(schema: z.ZodType<Value>, harmless: readonly Value[]) {
  const optional = schema.transform(() => undefined).optional();
  placeholders.set(optional.def, { harmless });
  return optional;
}

/**
 * Schemas for arguments and settings as YAML delivers them, where `user: 1000` is a number and `force: 'true'` is text.
 * The `type` of each is the word that `sys.doc` and the reference print.
 */
export const arg = {
  get text() {
    return text();
  },
  get flag() {
    return flag();
  },
  /** Refuses the boolean that YAML makes of an unquoted `no`, where a name or a password `False` would go unnoticed. */
  get strictText() {
    return strictText();
  },
  /** A list of such, for which one may stand. */
  get strictTexts() {
    return strictTexts();
  },
  /** Only a real boolean, for a value that others read as it was written: to a template, `'False'` is true. */
  get strictFlag() {
    return strictFlag();
  },
  get integer() {
    return integer();
  },
  get number() {
    return number();
  },
  /** A whole number from 0. */
  get count() {
    return count();
  },
  get oneOrMore() {
    return oneOrMore();
  },
  get port() {
    return port();
  },
  get seconds() {
    return seconds();
  },
  /** One of these words, in any letter case. */
  oneOf: <const Word extends string>(...words: Word[]) =>
    z
      .custom<Word>(
        (input) => typeof input === 'string' && words.includes(input.toLowerCase() as Word),
        `must be one of ${words.join(', ')}`,
      )
      .overwrite((input) => input.toLowerCase() as Word)
      .meta({ type: words.join(' or ') }),
  /**
   * Any value, null included, passed on as it is, for code that checks it itself. The words say what that code takes:
   * `arg.of('text', 'mapping')` is documented as "text or mapping".
   */
  of: valueOfType,
  /** As `of`, with no type declared: for the items of a list, and for modules of one's own. */
  get value() {
    return value();
  },
  get mapping() {
    return mapping();
  },
  /** A list, for which one item may stand. */
  list: <Item extends z.ZodType>(item: Item) =>
    z.preprocess(
      (input) => (Array.isArray(input) || input === undefined || input === null ? input : [input]),
      z.array(item, 'must be a list'),
    ),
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
