import { type ApplyContext, arg, argsInOrder, modeArg } from '@saltern/kit';
import { isMapping, str, UserError } from '@saltern/values';
import type * as z from 'zod';
import { keyArgs, source } from './arguments.ts';
import { findPrivateKey, newKey, type StoredKey, sizeOf, writePrivateKey } from './formats/keys.ts';
import { entriesOfType, isPrivate, pemText, sourceBytes } from './formats/pem.ts';
import { PassphraseError } from './formats/pkcs12.ts';
import { defineRehearsed, fileArgs, keep, manageFile, type Verdict } from './managed-file.ts';

export const managedKeyArgs = argsInOrder(
  'name algo keysize passphrase encoding new overwrite pkcs12_encryption_compat',
  {
    ...fileArgs,
    ...keyArgs,
    new: arg.flag
      .default(false)
      .describe('Make a new key on each run. With `prereq`, that is whenever its certificate is renewed.'),
    overwrite: arg.flag.default(false).describe('Replace a file that is no key, or that the passphrase does not open.'),
    mode: modeArg.optional().describe('The permissions in octal, by default 0400.'),
  },
);

type KeyArgs = z.output<typeof managedKeyArgs>;

/** The key in the file, or why it may be replaced. */
function storedIn(old: Buffer, { passphrase, overwrite }: KeyArgs): StoredKey | 'locked' | 'no key' {
  const advice = 'Pass overwrite: true to force regeneration';
  try {
    const found = findPrivateKey(old, passphrase);
    if (found || overwrite) return found ?? 'no key';
  } catch (error) {
    if (!(error instanceof PassphraseError)) throw error;
    if (overwrite) return 'locked';
    throw new UserError(
      error.wasGiven
        ? `The provided passphrase cannot decrypt the private key. ${advice}`
        : `The existing file is encrypted. ${advice} without passphrase`,
    );
  }
  throw new UserError(
    `The existing file does not seem to be a private key formatted as DER, PEM or embedded in PKCS12. ${advice}`,
  );
}

function judgeKey(args: KeyArgs, old?: Buffer): Verdict {
  const { name, algo, encoding, passphrase } = args;
  const size = args.bits ?? args.keysize;
  if (size && algo?.startsWith('ed')) throw new UserError(`keysize is an invalid parameter for ${algo}`);
  const renewal = (changes: Verdict['changes'], kept?: StoredKey): Verdict => ({
    changes,
    isRenewal: old !== undefined,
    contents: async () =>
      writePrivateKey(
        kept?.key ?? (await newKey(algo ?? 'rsa', size)),
        encoding,
        passphrase,
        args.pkcs12_encryption_compat,
      ),
  });
  if (old === undefined || args.new) return renewal({ replaced: name });
  const stored = storedIn(old, args);
  if (typeof stored === 'string') return renewal(stored === 'locked' ? { passphrase: true } : { replaced: name });
  // What is not stated is no reason to throw a key away.
  const isOtherType = algo !== undefined && algo !== stored.key.asymmetricKeyType;
  const isOtherSize = !isOtherType && Boolean(size) && size !== sizeOf(stored.key);
  const changes = {
    passphrase: (Boolean(passphrase) && !stored.isEncrypted) || undefined,
    algo: isOtherType ? algo : undefined,
    keysize: isOtherSize ? size : undefined,
    encoding: encoding === stored.encoding ? undefined : encoding,
  };
  return renewal(changes, isOtherType || isOtherSize ? undefined : stored);
}

export const keepKey = (args: KeyArgs, context: ApplyContext, isPreview: boolean) =>
  keep(context, isPreview, {
    noun: 'private key',
    args: { ...args, mode: args.mode ?? 0o400 },
    judge: (old) => judgeKey(args, old),
  });

const private_key_managed = defineRehearsed(
  {
    doc:
      'Ensures that a file holds a private key. A change of encoding, or a first passphrase, keeps the key.\n\n' +
      'A key of another `algo` or `keysize` than is stated is replaced. Where neither is stated, a key of ' +
      'any kind is kept. A file that is no key, or that `passphrase` does not open, fails the state unless ' +
      'it has `overwrite`.\n\n' +
      'The key is never reported.',
    examples: [
      '/etc/pki/www.key:\n  x509.private_key_managed:\n    - algo: ec\n    - group: www-data\n    - mode: 640',
    ],
    args: managedKeyArgs,
  },
  keepKey,
);

const pem_managed = defineRehearsed(
  {
    doc:
      'Ensures that a file holds these PEM entries, with their line ends put right.\n\n' +
      'Every entry of `text` is written. A file with a private key gets mode 0600 if it is new, and is ' +
      'otherwise closed to others.',
    examples: ['/etc/pki/ca.crt:\n  x509.pem_managed:\n    - text: /srv/shared/ca.crt'],
    args: argsInOrder('name text', { ...fileArgs, text: source('The entries') }),
  },
  async (args, context, isPreview) => {
    const entries = entriesOfType(sourceBytes(context.host.files, args.text));
    const file = await manageFile(
      context,
      args,
      isPreview,
      Buffer.from(entries.map(pemText).join('')),
      entries.some(isPrivate),
    );
    const changes = file.get('changes');
    const result = file.get('result') as boolean | null;
    return { result, comment: str(file.get('comment') ?? ''), changes: isMapping(changes) ? changes : {} };
  },
);

export const states = { pem_managed, private_key_managed };
