// Plain functions, not zod's schemas: setting up the classes for those would be a tenth of a short command's time.
import { isMapping, isNumeric, type Mapping, str, toNumber, UserError, type Value } from '@saltern/values';

/** A kind of value that settings take. */
export interface Kind<T = unknown> {
  /** The reference's word for it. */
  readonly type: string;
  /** Throws a `UserError` whose message goes on from the setting's name. */
  read(given: Value): T;
}

export function refuse(message: string): never {
  throw new UserError(message);
}

const kindOf = <T>(type: string, read: (given: Value) => T): Kind<T> => ({ type, read });

const narrowed = <T>({ type, read }: Kind<T>, fits: (value: T) => boolean, message: string): Kind<T> =>
  kindOf(type, (given) => {
    const value = read(given);
    return fits(value) ? value : refuse(message);
  });

const listOf = <T>(item: Kind<T>): Kind<T[]> =>
  kindOf('list', (given) => (Array.isArray(given) ? given : [given]).map(item.read));

const mapOf = <Key, Item>(key: Kind<Key>, item: Kind<Item>, message: string): Kind<Map<Key, Item>> =>
  kindOf('mapping', (given) =>
    isMapping(given)
      ? new Map(Array.from(given, ([name, value]) => [key.read(name), item.read(value)]))
      : refuse(message),
  );

const text = kindOf('text', (given) =>
  typeof given === 'string' || isNumeric(given) ? str(given) : refuse('must be text'),
);
const texts = listOf(text);
const textsOrNone = kindOf('list', (given) => texts.read(given ?? []));
const integer = kindOf('number', (given) =>
  Number.isSafeInteger(given) ? Number(given) : refuse('must be a whole number'),
);
const count = narrowed(integer, (number) => number >= 0, 'must not be negative');
const anySeconds = kindOf('number', (given) =>
  isNumeric(given) && Number.isFinite(toNumber(given)) ? toNumber(given) : refuse('must be a number of seconds'),
);

export const kind = {
  of: kindOf,
  narrowed,
  text,
  flag: kindOf('boolean', (given) => (typeof given === 'boolean' ? given : refuse('must be True or False'))),
  integer,
  count,
  oneOrMore: narrowed(count, (number) => number >= 1, 'must be at least 1'),
  port: kindOf('number', (given) => {
    const port = typeof given === 'string' ? Number(given) : given;
    const isPort = typeof port === 'number' && Number.isInteger(port) && port >= 1 && port <= 65_534;
    return isPort ? port : refuse('must be a port number');
  }),
  seconds: narrowed(anySeconds, (seconds) => seconds >= 0, 'must not be negative'),
  value: kindOf('any', (given) => given),
  mapping: kindOf('mapping', (given): Mapping => (isMapping(given) ? given : refuse('must be a mapping'))),
  /** A list, for which one item may stand. */
  listOf,
  texts,
  textsOrNone,
  mapOf,
  oneOf: <const Word extends string>(...words: Word[]): Kind<Word> =>
    kindOf(words.join(' or '), (given) => {
      const written = typeof given === 'string' ? given.toLowerCase() : given;
      return words.find((word) => word === written) ?? refuse(`must be one of ${words.join(', ')}`);
    }),
  /** Folders by environment, in the order written. */
  roots: mapOf(text, textsOrNone, 'must map each environment to a list of folders'),
};
