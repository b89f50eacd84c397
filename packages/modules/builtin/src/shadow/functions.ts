import { arg, defineFunction, type Step } from '@saltern/kit';
import * as z from 'zod';
import { localEntries } from '../user/account-files.ts';
import { userNameArg } from '../user/arguments.ts';
import { fieldArg, sortedNames } from '../user/names.ts';
import { takingRoot } from '../user/other-root.ts';
import { succeeds } from '../user/tools.ts';
import { AGE_NAMES, AGES, type Age, deletePassword, setAges, setHash, setLock, shadowEntry } from './entry.ts';
import { hashPassword } from './hashing.ts';

const NO_ENTRY = { name: '', passwd: '', lstchg: '', min: '', max: '', warn: '', inact: '', expire: '' };

const userArgs = z.object({ name: userNameArg });

const ageSetter = (age: Age) =>
  defineFunction({
    doc: `Sets \`${AGES[age].field}\` in the user's shadow entry, and returns whether that worked.`,
    examples: [`salt web1 shadow.set_${age} kim ${age === 'date' || age === 'expire' ? 23_000 : 30}`],
    args: z.object({ name: userNameArg, [age]: fieldArg.describe(AGES[age].doc) }),
    run: (args, context) => succeeds(context, ...setAges(String(args.name), { [age]: args[age] })),
  });

const action = (doc: string, command: (user: string) => Step) =>
  defineFunction({ doc, args: userArgs, run: ({ name }, context) => succeeds(context, command(name)) });

const ofAccounts = takingRoot({
  ...Object.fromEntries(AGE_NAMES.map((age) => [`set_${age}`, ageSetter(age)])),
  info: defineFunction({
    doc: "The user's password hash and its ages. Every field is empty for an unknown user.",
    examples: ["salt '*' shadow.info kim"],
    args: userArgs,
    run: ({ name }, { host }) => shadowEntry(host.files, name) ?? NO_ENTRY,
  }),
  list_users: defineFunction({
    doc: 'The sorted names in /etc/shadow.',
    run: (_, { host }) => sortedNames(localEntries(host.files, 'shadow').map(([name = '']) => name)),
  }),
  set_password: defineFunction({
    doc: "Sets the user's password hash, and returns whether that worked.",
    examples: ["salt web1 shadow.set_password kim '$6$abc$RSK0aU0mZfXGQm1h'"],
    args: userArgs.extend({
      password: fieldArg.describe('The hash, as `shadow.gen_password` gives one.'),
      use_usermod: arg.ignored(false, true),
    }),
    run: ({ name, password }, context) => succeeds(context, setHash(name, password)),
  }),
  del_password: action("Empties the user's password, so that none is asked for.", deletePassword),
  lock_password: {
    ...action("Locks the user's password.", (user) => setLock(user, true)),
    examples: ['salt web1 shadow.lock_password kim'],
  },
  unlock_password: {
    ...action("Unlocks the user's password.", (user) => setLock(user, false)),
    examples: ['salt web1 shadow.unlock_password kim'],
  },
});

export const functions = {
  ...ofAccounts,
  default_hash: defineFunction({ doc: 'The hash of an account that has no password.', run: () => '!' }),
  gen_password: defineFunction({
    doc: 'Hashes a password for /etc/shadow.',
    examples: ['salt web1 shadow.gen_password correct-horse'],
    args: z.object({
      password: arg.text.describe('The password in clear text.'),
      crypt_salt: arg.text.optional().describe('The salt, which is random by default.'),
      algorithm: z.enum(['sha512', 'sha256'], 'must be sha512 or sha256').default('sha512').describe('The scheme.'),
    }),
    run: ({ password, crypt_salt, algorithm }) => hashPassword(password, algorithm, crypt_salt),
  }),
};
