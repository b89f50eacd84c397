import { isUtf8 } from 'node:buffer';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { type Loose, UserError } from '@saltern/values';
import * as z from 'zod';
import { type GpgResult, gnupghome, keyring, type Place, passphraseOf, runGpg, usePassphrase, user } from './gnupg.ts';
import { keyIdOf } from './listing.ts';

const text = arg.text.optional().describe('The message.');
const filename = arg.text.optional().describe('Or a file with it, which `user` must be able to read.');
const output = arg.text.optional().describe('A file to write the result to.');
const bare = arg.flag.default(false).describe('Return only the result, or False.');

const TRUST_WORDS = ['Undefined', 'Never', 'Marginal', 'Fully', 'Ultimate'];

interface Message extends Place {
  readonly text?: string;
  readonly filename?: string;
  readonly output?: string;
  readonly use_passphrase?: boolean;
}

async function runOn(
  context: Context,
  message: Message,
  words: readonly string[],
  { umask, signature }: { umask?: number; signature?: string } = {},
) {
  const { text, filename, output } = message;
  if (!text && !filename) throw new UserError('filename or text must be passed.');
  const real = (path: string): string => context.host.files.realPath(path);
  const destination = output ? ['--yes', '--output', real(output)] : [];
  const operands = [...(signature ? [real(signature)] : []), text ? '-' : real(filename as string)];
  const passphrase = await passphraseOf(context, message.use_passphrase === true);
  return runGpg(context, message, [...destination, ...words, '--', ...operands], { stdin: text, passphrase, umask });
}

const dataOf = ({ bytes }: GpgResult): string | Buffer => (isUtf8(bytes) ? bytes.toString() : bytes);

function outcome(result: GpgResult, isGood: boolean, done: string, args: Message & { bare: boolean }): Loose {
  if (!isGood) return !args.bare && { res: false, comment: result.complaint };
  if (args.bare) return dataOf(result);
  return { res: true, comment: args.output ? `${done} data has been written to ${args.output}` : dataOf(result) };
}

export const functions = {
  sign: defineFunction({
    doc: 'A message with its signature, in clear text.',
    examples: ['salt web1 gpg.sign filename=/srv/SHA256SUMS output=/srv/SHA256SUMS.asc'],
    args: z.object({
      user,
      keyid: arg.text.optional().describe('The key to sign with; else the default one.'),
      text,
      filename,
      output,
      use_passphrase: usePassphrase,
      gnupghome,
      keyring,
    }),
    async run(args, context) {
      const signer = args.keyid ? ['--local-user', args.keyid] : [];
      const result = await runOn(context, args, [...signer, '--clearsign']);
      if (result.status !== 0) throw new UserError(result.complaint);
      return args.output ? context.host.files.read(args.output)?.toString() : dataOf(result);
    },
  }),
  verify: defineFunction({
    doc: "Whether a message's signature is good, under `res`. One by an expired or revoked key is not.",
    examples: ["salt '*' gpg.verify filename=/srv/app.tar signature=/srv/app.tar.sig"],
    args: z.object({
      text,
      user,
      filename,
      gnupghome,
      signature: arg.text.optional().describe('A file with a detached signature.'),
      trustmodel: arg
        .oneOf('pgp', 'classic', 'tofu', 'tofu+pgp', 'direct', 'always', 'auto')
        .optional()
        .describe("GnuPG's trust model."),
      signed_by_any: arg.list(arg.text).optional().describe('Fingerprints, of which one must have signed.'),
      signed_by_all: arg.list(arg.text).optional().describe('Fingerprints, which must all have signed.'),
      keyring,
    }),
    async run({ signed_by_any: any, signed_by_all: all, ...args }, context) {
      if (any?.length === 0 || all?.length === 0) throw new UserError('A list of signers must not be empty');
      const model = args.trustmodel ? ['--trust-model', args.trustmodel] : [];
      const result = await runOn(context, args, [...model, '--no-auto-key-retrieve', '--verify'], {
        signature: args.signature,
      });
      const good = result.said('GOODSIG');
      // With signers named, further signatures by keys that we lack do not count.
      const isSound =
        result.status === 0 ||
        ((any ?? all) && ['BADSIG', 'ERROR', 'UNEXPECTED'].every((word) => result.said(word).length === 0));
      const signers = result
        .said('VALIDSIG')
        .map((line) => line.split(' '))
        .filter(([key = '']) => good.some((line) => key.endsWith(line.split(' ')[0] as string)))
        .flatMap((fields) => [fields[0], fields[9]]);
      const hasSigned = (key: string): boolean => signers.includes(keyIdOf(key));
      if (!isSound || signers.length === 0 || any?.some(hasSigned) === false || all?.every(hasSigned) === false)
        return { res: false, message: 'The signature could not be verified.' };
      const [key_id, ...name] = (good[0] as string).split(' ');
      const trust_level =
        TRUST_WORDS.find((word) => result.said(`TRUST_${word.toUpperCase()}`).length > 0) ?? 'Undefined';
      return { res: true, username: name.join(' '), key_id, trust_level, message: 'The signature is verified.' };
    },
  }),
  encrypt: defineFunction({
    doc: 'A message encrypted in armour, under `comment`.',
    examples: ["salt '*' gpg.encrypt recipients=backup@example.com filename=/srv/dump.sql output=/srv/dump.asc"],
    args: z.object({
      user,
      recipients: arg.list(arg.text).describe('The keys or addresses to encrypt for.'),
      text,
      filename,
      output,
      sign: z.union([z.boolean(), arg.text]).default(false).describe('Sign it too: True, or the key to sign with.'),
      use_passphrase: usePassphrase,
      always_trust: arg.flag.default(false).describe('Use keys that are not known to be valid.'),
      gnupghome,
      bare,
      keyring,
    }),
    async run({ sign, ...args }, context) {
      const result = await runOn(context, args, [
        ...args.recipients.flatMap((one) => ['--recipient', one]),
        ...(typeof sign === 'string' ? ['--local-user', sign] : []),
        ...(sign ? ['--sign'] : []),
        ...(args.always_trust ? ['--trust-model', 'always'] : []),
        ...['--auto-key-locate', 'clear,local', '--armor', '--encrypt'],
      ]);
      return outcome(result, result.status === 0, 'Encrypted', args);
    },
  }),
  decrypt: defineFunction({
    doc: 'A message decrypted, under `comment`. A new `output` file is private.',
    examples: ['salt web1 gpg.decrypt filename=/srv/dump.asc output=/srv/dump.sql'],
    args: z.object({ user, text, filename, output, use_passphrase: usePassphrase, gnupghome, bare, keyring }),
    async run(args, context) {
      const result = await runOn(context, args, ['--decrypt'], { umask: 0o077 });
      // The status also counts a signature by a key that we lack.
      const isGood = result.said('DECRYPTION_OKAY').length > 0 && result.said('BADSIG').length === 0;
      return outcome(result, isGood, 'Decrypted', args);
    },
  }),
};
