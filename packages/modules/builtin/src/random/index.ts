import { randomBytes, randomInt } from 'node:crypto';
import { arg, defineFunction } from '@saltern/kit';
import { isInteger, SeededRandom, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { base64Of, hexDigest, textOrBytes } from '../hashutil/index.ts';
import { hashPassword } from '../shadow/hashing.ts';

const LONGEST_TEXT = 1_000_000;
const WIDEST_RANGE = 2 ** 32 - 1;

const CHARACTERS = {
  lowercase: 'abcdefghijklmnopqrstuvwxyz',
  uppercase: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
  digits: '0123456789',
  punctuation: '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
  whitespace: ' \t\n\r\v\f',
};

const seed = arg
  .of('text', 'integer')
  .default(null)
  .describe("Gives the same result every time, and the same as Salt's.");

const drawsOf = (value: Value): SeededRandom => new SeededRandom(isInteger(value) ? BigInt(value) : str(value));

function below(limit: number, seedValue: Value): number {
  if (limit < 1 || limit > WIDEST_RANGE) throw new UserError(`The range must hold from 1 to ${WIDEST_RANGE} numbers`);
  return seedValue === null ? randomInt(limit) : drawsOf(seedValue).below(limit);
}

function sample(items: readonly Value[], size: number, seedValue: Value): Value[] {
  if (size < 0 || size > items.length) throw new UserError('Sample larger than population or is negative');
  return drawsOf(hexDigest('sha512', seedValue === null ? randomBytes(64) : str(seedValue))).sample(items, size);
}

const getStr = defineFunction({
  doc: 'Random text, fit for a password.',
  examples: ["salt '*' random.get_str 32 punctuation=False"],
  args: z.object({
    length: arg.integer.default(20).describe('How many characters.'),
    chars: arg.text.optional().describe('The characters to draw from, in place of the classes below.'),
    lowercase: arg.flag.default(true).describe('Use `a` to `z`.'),
    uppercase: arg.flag.default(true).describe('Use `A` to `Z`.'),
    digits: arg.flag.default(true).describe('Use `0` to `9`.'),
    punctuation: arg.flag.default(true).describe('Use the punctuation of ASCII.'),
    whitespace: arg.flag.default(false).describe('Use white space.'),
    printable: arg.flag.default(false).describe('Use all of these.'),
  }),
  run(args) {
    const classes = Object.entries(CHARACTERS).filter(
      ([name]) => args.printable || args[name as keyof typeof CHARACTERS],
    );
    const alphabet = [...(args.chars || classes.map(([, members]) => members).join(''))];
    if (alphabet.length === 0) throw new UserError('There are no characters to draw from');
    if (args.length > LONGEST_TEXT) throw new UserError(`'length' must be at most ${LONGEST_TEXT}`);
    return Array.from({ length: args.length }, () => alphabet[randomInt(alphabet.length)]).join('');
  },
});

export const functions = {
  get_str: getStr,
  hash: defineFunction({
    doc: 'The digest of a text, in hex.',
    args: z.object({
      value: textOrBytes.describe('The text.'),
      algorithm: z
        .enum(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'])
        .default('sha512')
        .describe('The digest.'),
    }),
    run: ({ value, algorithm }) => hexDigest(algorithm, value),
  }),
  str_encode: defineFunction({
    doc: 'A text in base64.',
    args: z.object({
      value: textOrBytes.describe('The text.'),
      encoder: z.enum(['base64'], 'must be base64').default('base64').describe('The encoding.'),
    }),
    run: ({ value }) => base64Of(value),
  }),
  shadow_hash: defineFunction({
    doc: 'Hashes a password for /etc/shadow.',
    args: z.object({
      crypt_salt: arg.text.optional().describe('The salt; else a random one.'),
      password: arg.text.optional().describe('The password; else a random one that nobody learns.'),
      algorithm: z.enum(['sha512', 'sha256'], 'must be sha512 or sha256').default('sha512').describe('The scheme.'),
    }),
    run: (args) => hashPassword(args.password ?? randomBytes(24).toString('hex'), args.algorithm, args.crypt_salt),
  }),
  rand_int: defineFunction({
    doc: 'A random whole number.',
    examples: ["salt '*' random.rand_int 1 100"],
    args: z.object({
      start: arg.integer.default(1).describe('The lowest.'),
      end: arg.integer.default(10).describe('The highest.'),
      seed,
    }),
    run: (args) => args.start + below(args.end - args.start + 1, args.seed),
  }),
  seed: defineFunction({
    doc: 'A number that is always the same for this minion, such as the minute of its cron job.',
    examples: ["salt '*' random.seed 60"],
    args: z.object({
      range: arg.integer.default(10).describe('The number is from 0 to just below this.'),
      hash: arg.of('text', 'integer').default(null).describe("What to derive it from; else the minion's id."),
    }),
    run: ({ range, hash }, { settings }) => below(range, hash ?? settings.id),
  }),
  sample: defineFunction({
    doc: 'Some items of a list, none twice.',
    examples: ["salt '*' random.sample '[a, b, c]' 2"],
    args: z.object({ value: arg.list(arg.value).describe('The list.'), size: arg.integer.describe('How many.'), seed }),
    run: (args) => sample(args.value, args.size, args.seed),
  }),
  shuffle: defineFunction({
    doc: 'A list in a random order.',
    args: z.object({ value: arg.list(arg.value).describe('The list.'), seed }),
    run: (args) => sample(args.value, args.value.length, args.seed),
  }),
};
