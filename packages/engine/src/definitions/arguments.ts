import { isArithmetic, isMapping, isNumeric, type Mapping, str, toNumber, type Value } from '@saltern/data';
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

/**
 * Schemas for arguments as YAML delivers them, where `user: 1000` is a number and `force: 'true'` is text.
 * The `type` of each is the word that `sys.doc` and the reference print.
 */
export const arg = {
  text: z
    .preprocess((input) => (isArithmetic(input) ? str(input) : input), z.string('must be text'))
    .meta({ type: 'text' }),
  flag: z.preprocess(asFlag, z.boolean('must be True or False')).meta({ type: 'boolean' }),
  integer: z.preprocess(asNumber, z.int('must be a whole number')).meta({ type: 'integer' }),
  number: z.preprocess(asNumber, z.number('must be a number')).meta({ type: 'number' }),
  /** Any value, null included, passed on as it is. */
  value: z.custom<Value>((input) => input !== undefined).meta({ type: 'any' }),
  mapping: z.custom<Mapping>(isMapping, 'must be a mapping').meta({ type: 'mapping' }),
  /** A list, for which one item may stand. */
  list: <Item extends z.ZodType>(item: Item) =>
    z
      .preprocess(
        (input) => (Array.isArray(input) || input === undefined || input === null ? input : [input]),
        z.array(item, 'must be a list'),
      )
      .meta({ type: 'list' }),
};

/** What the kinds above pass on unchanged. A copy made by `describe` has the same `def`; one with more checks has not. */
const UNCHANGED = new Map<unknown, (input: unknown) => boolean>([
  [arg.text.def, (input) => typeof input === 'string'],
  [arg.flag.def, (input) => typeof input === 'boolean'],
  [arg.value.def, (input) => input !== undefined],
  [arg.mapping.def, isMapping],
]);

/** A test for input that the schema would give back as it is, if the schema is one of the plain kinds. */
export const unchangedBy = (schema: z.core.$ZodType): ((input: unknown) => boolean) | undefined =>
  UNCHANGED.get(schema._zod.def);
