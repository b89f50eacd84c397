import { arg, type Context, defineFunction, type EditedLines, perform } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { listedNames } from '../user/account-files.ts';
import {
  keyArgs,
  keyFromText,
  keysFromSource,
  keysIn,
  keyToAuthorize,
  statusOf,
  withKeys,
  withoutKeys,
} from './authorized-keys.ts';
import { openUserKeyFile, saveKeyFile } from './key-file.ts';
import { fingerprintOf, hashTypeArg, type PublicKey } from './public-key.ts';

const { user, config, enc, comment, options } = keyArgs;
const key = arg.text.describe('The base64 text of the key.');
// Keys are compared whole, and read afresh.
const [fingerprint_hash_type, cache_keys] = [arg.ignored('md5', 'sha256'), arg.ignored()];
const oneKeyArgs = z.object({ user, key, enc, comment, options, config, cache_keys, fingerprint_hash_type });
const sourceArgs = z.object({
  user,
  source: arg.text.describe('A file of keys.'),
  config,
  saltenv: arg.text.optional().describe('The environment of the file.'),
  fingerprint_hash_type,
});

type Place = Readonly<{ user: string; config: string }>;

const linesAt = ({ host }: Context, place: Place): EditedLines =>
  openUserKeyFile(host, place.user, place.config)?.file.lines ?? [];

async function sourceKeys(context: Context, { source, saltenv }: z.output<typeof sourceArgs>): Promise<PublicKey[]> {
  const keys = await keysFromSource(context, source, { saltenv });
  if (keys === undefined) throw new UserError(`Source file ${source} is missing`);
  return keys;
}

async function setKeys(context: Context, place: Place, keys: readonly PublicKey[]): Promise<string> {
  const keyFile = openUserKeyFile(context.host, place.user, place.config);
  if (keyFile === undefined) return 'fail';
  const statuses = keys.map((wanted) => statusOf(keyFile.file.lines, wanted));
  if (statuses.every((status) => status === 'exists')) return 'no change';
  await perform(context, saveKeyFile(keyFile, withKeys(keyFile.file.lines, keys)));
  return statuses.includes('update') ? 'replace' : 'new';
}

async function removeKeys(context: Context, place: Place, keys: readonly Pick<PublicKey, 'key'>[]): Promise<string> {
  const keyFile = openUserKeyFile(context.host, place.user, place.config);
  const kept = withoutKeys(keyFile?.file.lines ?? [], keys);
  if (keyFile === undefined || kept.length === keyFile.file.lines.length) return 'Key not present';
  await perform(context, saveKeyFile(keyFile, kept));
  return 'Key removed';
}

export const functions = {
  auth_keys: defineFunction({
    doc: 'The authorized keys of a user. For several users, or by default all that have any, they come by user.',
    examples: ["salt '*' ssh.auth_keys kim"],
    args: z.object({
      user: arg.list(arg.text).optional().describe('The users.'),
      config,
      fingerprint_hash_type: hashTypeArg,
    }),
    async run(args, context) {
      const describe = (name: string) =>
        keysIn(linesAt(context, { user: name, config: args.config })).map(({ key: text, ...rest }) => {
          return [text, { ...rest, fingerprint: fingerprintOf(text, args.fingerprint_hash_type) }] as const;
        });
      if (args.user?.length === 1) return Object.fromEntries(describe(args.user[0] as string));
      const users = args.user ?? (await listedNames(context.host, 'passwd'));
      const holders = users.map((name) => [name, describe(name)] as const).filter(([, keys]) => keys.length > 0);
      return Object.fromEntries(holders.map(([name, keys]) => [name, Object.fromEntries(keys)]));
    },
  }),
  check_key: defineFunction({
    doc: 'What setting a key would do: `add`, `update` or `exists`.',
    args: oneKeyArgs,
    run: (args, context) => statusOf(linesAt(context, args), keyFromText(args.key, args)),
  }),
  check_key_file: defineFunction({
    doc: 'The `ssh.check_key` of each key in a file.',
    args: sourceArgs,
    async run(args, context) {
      const [lines, keys] = [linesAt(context, args), await sourceKeys(context, args)];
      return Object.fromEntries(keys.map((wanted) => [wanted.key, statusOf(lines, wanted)]));
    },
  }),
  set_auth_key: defineFunction({
    doc: 'Authorizes a key. Returns `new`, `replace`, `no change`, or `fail` without the user or home.',
    args: oneKeyArgs,
    run: (args, context) => setKeys(context, args, [keyToAuthorize(args.key, args)]),
  }),
  set_auth_key_from_file: defineFunction({
    doc: 'Authorizes the keys in a file, and answers as `ssh.set_auth_key` does.',
    examples: ['salt web1 ssh.set_auth_key_from_file kim salt://keys/kim.pub'],
    args: sourceArgs,
    run: async (args, context) => setKeys(context, args, await sourceKeys(context, args)),
  }),
  rm_auth_key: defineFunction({
    doc: 'Removes an authorized key.',
    args: z.object({ user, key, config, fingerprint_hash_type }),
    run: (args, context) => removeKeys(context, args, [args]),
  }),
  rm_auth_key_from_file: defineFunction({
    doc: 'Removes the authorized keys that a file lists.',
    examples: ['salt web1 ssh.rm_auth_key_from_file kim salt://keys/old.pub'],
    args: sourceArgs,
    run: async (args, context) => removeKeys(context, args, await sourceKeys(context, args)),
  }),
};
