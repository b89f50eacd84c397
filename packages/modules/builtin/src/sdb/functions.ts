import { randomInt } from 'node:crypto';
import { isSdbProfile, isSdbUri, sdbAddressOf } from '@saltern/config';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { isTruthy, str, toValue, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { driversOf } from './drivers.ts';

const uri = arg.of('text').describe('An address such as `sdb://PROFILE/KEY`.');

/** The entry that an address names, or why it names none. */
async function entryAt(uri: Value, context: Context) {
  if (!isSdbUri(uri)) return 'SDB uri must start with "sdb://"';
  const address = sdbAddressOf(uri);
  if (!address) return 'SDB uri must have a profile name as a first part of the uri before the /';
  const { key, profile: name } = address;
  const profile = isTruthy(context.opts.get(name)) ? context.opts.get(name) : (await context.pillar()).get(name);
  if (!isSdbProfile(profile)) return `SDB profile "${name}" wasnt found in the minion configuration`;
  const kind = str(profile.get('driver') ?? null);
  const driver = driversOf(context).require(kind);
  const cannot = (what: string): never => {
    throw new UserError(`The sdb driver '${kind}' cannot ${what} values`);
  };
  return {
    get: async () => toValue(await driver.get(key, profile, context)),
    set: (value: Value) => (driver.set ? driver.set(key, value, profile, context) : cannot('set')),
    delete: () => (driver.delete ? driver.delete(key, profile, context) : cannot('delete')),
  };
}

export const functions = {
  get: defineFunction({
    doc: 'The value at an address, or None. What names no profile is returned as it is.',
    examples: ["salt '*' sdb.get sdb://secrets/db:password"],
    args: z.object({ uri, strict: arg.flag.default(false).describe('Fail for what names no profile.') }),
    async run({ uri, strict }, context) {
      const entry = await entryAt(uri, context);
      if (typeof entry !== 'string') return entry.get();
      if (strict) throw new UserError(entry);
      return uri;
    },
  }),
  set: defineFunction({
    doc: 'Stores a value at an address. False for one that names no profile.',
    examples: ["salt '*' sdb.set sdb://myvault/secret/db/port 5432"],
    args: z.object({ uri, value: arg.of('any value').describe('The value.') }),
    async run({ uri, value }, context) {
      const entry = await entryAt(uri, context);
      return typeof entry !== 'string' && entry.set(value);
    },
  }),
  delete: defineFunction({
    doc: 'Removes the value at an address. False for one that names no profile.',
    examples: ['salt web1 sdb.delete sdb://inventory/rack'],
    args: z.object({ uri }),
    async run({ uri }, context) {
      const entry = await entryAt(uri, context);
      return typeof entry !== 'string' && entry.delete();
    },
  }),
  get_or_set_hash: defineFunction({
    doc: 'The value at an address. If there is none, a random text is stored there first.',
    examples: ["salt '*' sdb.get_or_set_hash sdb://myvault/secret/db/password 32"],
    args: z.object({
      uri,
      length: arg.oneOrMore.default(8).describe('The length of a new text.'),
      chars: arg.text.default('abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)').describe('What it is made of.'),
    }),
    async run({ uri, length, chars }, context) {
      if (!isSdbUri(uri)) return false;
      const entry = await entryAt(uri, context);
      if (typeof entry === 'string') throw new UserError(entry);
      const found = await entry.get();
      if (found !== null) return found;
      const letters = [...chars];
      if (letters.length === 0) throw new UserError("'chars' is empty");
      const made = Array.from({ length }, () => letters[randomInt(letters.length)]).join('');
      if ((await entry.set(made)) === false) throw new UserError(`The new value could not be stored at ${uri}`);
      return made;
    },
  }),
};
