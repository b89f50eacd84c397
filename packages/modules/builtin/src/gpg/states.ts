import { resolve } from 'node:path';
import {
  arg,
  CannotUndo,
  type Context,
  defineState,
  findSource,
  itemsReversal,
  type Plan,
  refused,
  type Step,
  step,
} from '@saltern/kit';
import { bytesOf } from '@saltern/tree';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { deleteKey, importKeys, orFail, receiveKeys, selectKeys, setTrust } from './changing.ts';
import { gnupghome, homeOf, keyring, keyserver, type Place, user } from './gnupg.ts';
import { findKey, type Key, listKeys, TRUST_LEVELS, type TrustLevel, trustLevels } from './listing.ts';

const name = arg.text.describe("The key's id or, better, its fingerprint.");
const keys = arg.list(arg.text).optional().describe('Several of them, in place of `name`.');

const idsOf = ({ name, keys }: { name: string; keys?: string[] }): string[] => (keys?.length ? keys : [name]);

const presentArgs = z.object({
  name,
  keys,
  user,
  keyserver,
  gnupghome,
  trust: arg
    .oneOf(...TRUST_LEVELS)
    .optional()
    .describe("How far the key's owner is trusted."),
  keyring,
  source: arg.list(arg.text).default([]).describe('Files to take the key from if the server lacks it.'),
  skip_keyserver: arg.flag.default(false).describe('Look only in `source`.'),
  text: arg.text.optional().describe('A text with the key, in place of both. Other keys in it are left out.'),
});

type Wanted = z.output<typeof presentArgs>;

interface KeyStep extends Step {
  readonly wanted: Wanted;
  readonly id: string;
  /** Without it, the key is fetched. */
  readonly trust?: TrustLevel;
}

const isUsable = (key: Key | undefined): key is Key => key !== undefined && key.validity !== 'e';

async function fetchKey(context: Context, wanted: Wanted, id: string): Promise<void> {
  const found = async (): Promise<Key | undefined> => findKey(await listKeys(context, wanted), id);
  const importFrom = async (data: string | Uint8Array): Promise<void> => {
    const key = await selectKeys(context, data, [id]);
    if (key) orFail(await importKeys(context, wanted, key));
  };
  let complaint = '';
  if (wanted.text !== undefined) await importFrom(wanted.text);
  else if (!wanted.skip_keyserver) ({ complaint } = await receiveKeys(context, wanted, wanted.keyserver, [id]));
  for (const url of wanted.text === undefined ? wanted.source : []) {
    const file = isUsable(await found()) ? undefined : await findSource(context, url);
    if (file) await importFrom(bytesOf(file));
  }
  const key = await found();
  if (!isUsable(key)) throw new UserError(`The key ${id} ${key ? 'is expired' : 'was not found'}\n${complaint}`.trim());
}

/** Each key with its owner's trust. */
const reversal = itemsReversal<Place>({
  async read(place, context) {
    const levels = await trustLevels(context, place);
    return Object.fromEntries(
      (await listKeys(context, place)).map(({ fingerprint }) => [fingerprint, levels.get(fingerprint) ?? 'unknown']),
    );
  },
  async put(due, place, context) {
    const known = await listKeys(context, place);
    for (const { key: fingerprint, was } of due) {
      const key = findKey(known, fingerprint);
      if (key === undefined) throw new CannotUndo(`the key ${fingerprint} is gone`);
      await (was === undefined ? deleteKey(context, place, key) : setTrust(context, place, key, was as TrustLevel));
    }
  },
});

const present = defineState({
  doc:
    'Ensures that public keys are in a keyring. An expired one is fetched again.\n\n' +
    'Name a key by its fingerprint, since anyone can forge a short id. Of a `source` or `text`, only that ' +
    'key is imported. A key that cannot be fetched fails the state.\n\n' +
    'GnuPG runs as `user`, who must be able to reach the files. `trust` is compared with the trust in the ' +
    "key's owner.",
  examples: ['0123456789ABCDEF0123456789ABCDEF01234567:\n  gpg.present:\n    - user: deploy\n    - trust: fully'],
  reversal,
  args: presentArgs,
  inspect: async (args, context) => ({
    known: await listKeys(context, args),
    levels: args.trust ? await trustLevels(context, args) : undefined,
  }),
  plan(wanted, { known, levels }): Plan<KeyStep> {
    const { trust } = wanted;
    if (wanted.skip_keyserver && wanted.text === undefined && wanted.source.length === 0)
      return refused('When skipping keyservers, you must provide at least one source');
    const [steps, would, did]: [KeyStep[], string[], string[]] = [[], [], []];
    const say = (done: string, previewed = done): void => void [did.push(done), would.push(previewed)];
    for (const id of idsOf(wanted)) {
      const key = findKey(known, id);
      if (!isUsable(key)) {
        steps.push({ wanted, id, changes: { [id]: { added: true, refresh: key && true } } });
        say(`Adding ${wanted.name} to GPG keychain`, `Would have added ${id} to GPG keychain`);
      }
      if (trust && trust !== ((key && levels?.get(key.fingerprint)) ?? 'unknown')) {
        steps.push({ wanted, id, trust, changes: { [id]: { trust } } });
        say(`Set trust level for ${id} to ${trust}`, `Would have set trust level for ${id} to ${trust}`);
      } else if (trust) say(`GPG Public Key ${id} already in correct trust state`);
      if (isUsable(key)) say(`GPG Public Key ${id} already in keychain `);
    }
    return { steps, would: would.join('\n'), did: did.join('\n') };
  },
  async apply({ wanted, id, trust }, context) {
    if (!trust) return fetchKey(context, wanted, id);
    return setTrust(context, wanted, findKey(await listKeys(context, wanted), id) as Key, trust);
  },
});

interface Removal extends Step {
  readonly of?: { readonly place: Place; readonly key: Key };
}

const absent = defineState({
  doc: 'Ensures that public keys are not in a keyring. It fails for one whose secret key is there too.',
  examples: ['0123456789ABCDEF0123456789ABCDEF01234567:\n  gpg.absent:\n    - user: deploy'],
  undoable: 'no',
  args: z.object({
    name,
    keys,
    user,
    gnupghome,
    keyring,
    keyring_absent_if_empty: arg.flag.default(false).describe('Remove `keyring` with its last key.'),
  }),
  inspect: async (args, context) => ({ known: await listKeys(context, args), home: homeOf(context, args).home }),
  plan(place, { known, home }): Plan<Removal> {
    const found = idsOf(place).map((id) => ({ id, key: findKey(known, id) }));
    const doomed = found.filter(({ key }, index) => key && found.findIndex((other) => other.key === key) === index);
    const steps: Removal[] = doomed.map(({ key }, index) => ({
      of: { place, key: key as Key },
      changes: { deleted: doomed.slice(0, index + 1).map(({ id }) => id) },
    }));
    if (place.keyring && place.keyring_absent_if_empty && doomed.length > 0 && doomed.length === known.length)
      steps.push({ ...step.remove(resolve(home, place.keyring)), changes: { removed: place.keyring } });
    const comment = (removal: (id: string) => string): string =>
      found.map(({ id, key }) => (key ? removal(id) : `${place.name} not found in GPG keychain`)).join('\n');
    const would = comment((id) => `Would have deleted ${id} from GPG keychain`);
    return { steps, would, did: comment(() => `Deleting ${place.name} from GPG keychain`) };
  },
  apply: ({ of }, context) => of && deleteKey(context, of.place, of.key),
});

export const states = { present, absent };
