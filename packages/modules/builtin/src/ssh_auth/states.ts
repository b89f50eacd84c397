import {
  arg,
  argsInOrder,
  type Changes,
  defineState,
  type EditedLines,
  type Plan,
  type ReadContext,
  type Step,
  settled,
  stepsIn,
} from '@saltern/kit';
import type * as z from 'zod';
import {
  distinctKeys,
  keyArgs,
  keyFromText,
  keysFromSource,
  keysIn,
  keyToAuthorize,
  statusOf,
  withKeys,
  withoutKeys,
} from '../ssh/authorized-keys.ts';
import { type KeyFile, openUserKeyFile, saveKeyFile } from '../ssh/key-file.ts';
import { hashTypeArg, type PublicKey } from '../ssh/public-key.ts';
import { findUser } from '../user/name-service.ts';

const NO_HOME = 'Failed to add the ssh key. Is the home directory available, and/or does the key file exist?';

const ORDER = 'user enc comment source options config fingerprint_hash_type';

const authArgs = argsInOrder(`name ${ORDER}`, {
  name: arg.text.describe('The key: a whole line of authorized_keys, or only its base64 text.'),
  ...keyArgs,
  source: arg.text.default('').describe('A file of keys, in place of `name`.'),
  fingerprint_hash_type: hashTypeArg.describe('Makes no difference: keys are compared whole.'),
});

type AuthArgs = z.output<typeof authArgs>;

type AuthFacts = Awaited<ReturnType<typeof inspect>>;

/** `keyFile` is missing while the user or the home is, and `keys` while the source is. */
async function inspect(
  args: AuthArgs,
  context: ReadContext,
  readKey: typeof keyFromText,
  texts = args.source ? [] : [args.name],
) {
  await findUser(context.host, args.user);
  const keyFile = openUserKeyFile(context.host, args.user, args.config);
  const sourced = args.source ? await keysFromSource(context, args.source, { options: args.options }) : [];
  const keys = sourced && distinctKeys([...sourced, ...texts.map((text) => readKey(text, args))]);
  return { keyFile, lines: keyFile?.file.lines ?? [], keys };
}

const save = (keyFile: KeyFile | undefined, lines: EditedLines, changes: Changes): Step[] =>
  stepsIn([...(keyFile ? saveKeyFile(keyFile, lines) : []), { changes, preview: {} }]);

function withoutSource(source: string, verb: string): Plan {
  const comment = `Failed to ${verb} the ssh key. Source file ${source} is missing`;
  return { ...settled(comment), unmet: comment };
}

const alreadyPresent = (key: string, user: string): string =>
  `The authorized host key ${key} is already present for user ${user}`;

function planPresent({ name, user, source }: AuthArgs, { keyFile, lines, keys }: AuthFacts): Plan<Step> {
  if (keys === undefined) return withoutSource(source, 'add');
  const label = source ? name : (keys[0] as PublicKey).key;
  const pending = keys
    .map((key) => ({ ...key, status: statusOf(lines, key) }))
    .filter(({ status }) => status !== 'exists');
  if (pending.length === 0) {
    const did = alreadyPresent(label, user);
    return { steps: [], would: source ? `All host keys in file ${source} are already present` : did, did };
  }
  const isUpdate = pending.some(({ status }) => status === 'update');
  const verb = isUpdate ? 'updated' : 'added';
  return {
    steps: save(keyFile, withKeys(lines, keys), { [label]: isUpdate ? 'Updated' : 'New' }),
    would: source
      ? pending.map(({ status, key }) => `Set to ${status}: ${key}\n`).join('')
      : `Key ${label} for user ${user} is set to be ${verb}`,
    did: `The authorized host key ${label} for user ${user} was ${verb}`,
    unmet: keyFile ? undefined : NO_HOME,
  };
}

function planAbsent({ name, user, source }: AuthArgs, { keyFile, lines, keys }: AuthFacts): Plan<Step> {
  if (keys === undefined) return withoutSource(source, 'remove');
  const held = keys.filter((key) => statusOf(lines, key) !== 'add');
  if (held.length === 0) {
    const would = source ? `All host keys in file ${source} are already absent` : 'Key is already absent';
    return { steps: [], would, did: 'Key not present' };
  }
  const label = source ? name : (held[0] as PublicKey).key;
  return {
    steps: save(keyFile, withoutKeys(lines, held), { [label]: 'Removed' }),
    would: source
      ? held.map(({ key }) => `Set to remove: ${key}\n`).join('')
      : `Key ${label} for user ${user} is set for removal`,
    did: 'Key removed',
  };
}

function planManaged({ user, source }: AuthArgs, { keyFile, lines, keys }: AuthFacts): Plan<Step> {
  if (keys === undefined) return withoutSource(source, 'add');
  const strangers = keysIn(lines).filter((held) => !keys.some(({ key }) => key === held.key));
  const changes: Record<string, string> = Object.fromEntries(strangers.map(({ key }) => [key, 'Key removed']));
  const [would, did] = [strangers.map(({ key }) => `${key} Key set for removal`), [] as string[]];
  for (const wanted of keys) {
    const [status, { key }] = [statusOf(lines, wanted), wanted];
    if (status === 'exists') did.push(alreadyPresent(key, user));
    else changes[key] = status === 'add' ? 'New' : 'Updated';
    const verb = status === 'add' ? 'added' : 'updated';
    would.push(status === 'exists' ? alreadyPresent(key, user) : `Key ${key} for user ${user} is set to be ${verb}`);
  }
  const steps =
    Object.keys(changes).length > 0 ? save(keyFile, withKeys(withoutKeys(lines, strangers), keys), changes) : [];
  return { steps, would: would.join('\n'), did: did.join('\n'), unmet: keyFile ? undefined : NO_HOME };
}

export const states = {
  present: defineState({
    doc:
      "Adds a key to a user's authorized_keys, or corrects its type, options and comment.\n\n" +
      'As root, it follows no symbolic link out of a folder that another user can change. If `~/.ssh` or the ' +
      'file is such a link, the state fails and names it.\n\n' +
      'Where `restorecon` is installed, a new file and its new folders are labelled for SELinux.',
    examples: ['kim-keys:\n  ssh_auth.present:\n    - user: kim\n    - source: salt://keys/kim.pub'],
    undoable: 'yes',
    args: authArgs,
    inspect: (args, context) => inspect(args, context, keyToAuthorize),
    plan: planPresent,
  }),
  absent: defineState({
    doc: "Removes a key from a user's authorized_keys.",
    examples: ['old-keys:\n  ssh_auth.absent:\n    - user: kim\n    - source: salt://keys/old.pub'],
    undoable: 'yes',
    args: authArgs,
    inspect: (args, context) => inspect(args, context, keyFromText),
    plan: planAbsent,
  }),
  manage: defineState({
    doc: "Makes these keys the only ones in a user's authorized_keys.",
    examples: [
      'root-keys:\n  ssh_auth.manage:\n    - user: root\n    - ssh_keys: []\n    - source: salt://keys/admins.pub',
    ],
    undoable: 'yes',
    args: argsInOrder(`name ssh_keys ${ORDER}`, {
      ...authArgs.shape,
      name: arg.text.describe('Only a label.'),
      ssh_keys: arg.list(arg.text).describe('The keys, besides those of `source`.'),
    }),
    inspect: (args, context) => inspect(args, context, keyToAuthorize, args.ssh_keys),
    plan: planManaged,
  }),
};
