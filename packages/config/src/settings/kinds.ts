import { isMapping, isNumeric, type Mapping, str, toNumber, type Value } from '@saltern/data';
import * as z from 'zod';

const text = z.preprocess((input) => (isNumeric(input) ? str(input) : input), z.string('must be text'));

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(item));

const texts = listOf(text);

/** The kinds of value that settings take. */
export const kind = {
  text,
  flag: z.boolean('must be True or False'),
  count: z.int('must be a whole number').min(0, 'must not be negative'),
  port: z.coerce
    .number('must be a port number')
    .int()
    .min(1, 'must be a port number')
    .max(65_534, 'must be a port number'),
  seconds: z.preprocess(
    (input) => (isNumeric(input) ? toNumber(input) : input),
    z.number('must be a number of seconds').min(0, 'must not be negative'),
  ),
  value: z.custom<Value>((input) => input !== undefined),
  mapping: z.custom<Mapping>(isMapping, 'must be a mapping'),
  /** A list, for which one item may stand. */
  listOf,
  texts,
  oneOf: <const Word extends string>(...words: Word[]) =>
    z.preprocess(
      (input) => (typeof input === 'string' ? input.toLowerCase() : input),
      z.enum(words, `must be one of ${words.join(', ')}`),
    ),
  /** Folders by environment, in the order written. */
  roots: z.map(
    text,
    z.preprocess((input) => input ?? [], texts),
    'must map each environment to a list of folders',
  ),
};
