import { join, resolve } from 'node:path';
import type { ReadContext } from '@saltern/kit';
import { formatTime } from '@saltern/text';
import { type LooseRecord, UserError } from '@saltern/values';
import { askGpg, homeOf, type Place } from './gnupg.ts';

export interface Key {
  readonly keyid: string;
  fingerprint: string;
  readonly uids: string[];
  readonly length: string;
  /** Seconds since 1970, or empty. */
  readonly created: string;
  readonly expires: string;
  /** GnuPG's letters for how valid the key is, and for how far its owner is trusted. */
  readonly validity: string;
  readonly ownerTrust: string;
}

const TRUST_BY_LETTER: Readonly<Record<string, string>> = {
  e: 'Expired',
  n: 'Not Trusted',
  m: 'Marginally Trusted',
  f: 'Fully Trusted',
  u: 'Ultimately Trusted',
  r: 'Revoked',
};

/** GnuPG numbers them from 1. */
export const TRUST_LEVELS = ['expired', 'unknown', 'not_trusted', 'marginally', 'fully', 'ultimately'] as const;
export type TrustLevel = (typeof TRUST_LEVELS)[number];

const unescaped = (text: string): string =>
  text.replace(/\\x([\da-f]{2})/gi, (_all, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

/** The primary keys in a listing `--with-colons`. */
export function parseKeys(listing: string): Key[] {
  const keys: Key[] = [];
  for (const line of listing.split('\n')) {
    const [kind, validity = '', length = '', , keyid = '', created = '', expires = '', , ownerTrust = '', text = ''] =
      line.split(':');
    if (kind === 'pub' || kind === 'sec')
      keys.push({ keyid, fingerprint: '', uids: [], length, created, expires, validity, ownerTrust });
    const key = keys.at(-1);
    // The later ones are those of its subkeys.
    if (key && kind === 'fpr') key.fingerprint ||= text;
    if (kind === 'uid') key?.uids.push(unescaped(text));
  }
  return keys;
}

/** GnuPG would make the files that it does not find, which a preview must not. */
function hasKeyring(context: ReadContext, place: Place): boolean {
  const { home } = homeOf(context, place);
  const paths = place.keyring
    ? [resolve(home, place.keyring)]
    : ['pubring.kbx', 'pubring.gpg', 'public-keys.d'].map((name) => join(home, name));
  return paths.some((path) => context.host.files.status(path));
}

export async function listKeys(
  context: ReadContext,
  place: Place,
  kind: 'public' | 'secret' = 'public',
): Promise<Key[]> {
  if (!hasKeyring(context, place)) return [];
  const { home } = homeOf(context, place);
  // Without a database of trust, GnuPG makes one unless it is told to use none.
  const model = context.host.files.status(join(home, 'trustdb.gpg')) ? [] : ['--trust-model', 'always'];
  const list = kind === 'secret' ? '--list-secret-keys' : '--list-keys';
  const bare = context.host.files.status(home) ? [] : ['--no-options', '--lock-never'];
  return parseKeys(
    (await askGpg(context, place, [...bare, ...model, '--with-colons', '--fingerprint', list])).bytes.toString(),
  );
}

/** By fingerprint. A key that is not here is `unknown`. */
export async function trustLevels(context: ReadContext, place: Place): Promise<Map<string, TrustLevel | undefined>> {
  if (!context.host.files.status(join(homeOf(context, place).home, 'trustdb.gpg'))) return new Map();
  const { stdout } = await askGpg(context, { ...place, keyring: undefined }, ['--export-ownertrust']);
  // A higher bit says that the key is disabled.
  return new Map(
    Array.from(stdout.matchAll(/^(\w+):(\d+):/gm), ([, key = '', level]) => [
      key,
      TRUST_LEVELS[(Number(level) % 16) - 1],
    ]),
  );
}

/** An id of 8 or 16 digits or a fingerprint, as GnuPG prints it. */
export function keyIdOf(written: string): string {
  const id = written.replace(/^0x|\s/gi, '').toUpperCase();
  if (/^([\dA-F]{8}|[\dA-F]{16}|[\dA-F]{40}|[\dA-F]{64})$/.test(id)) return id;
  throw new UserError(`'${written}' is neither a key's id nor its fingerprint`, {
    hint: 'Put one of only digits in quotes.',
  });
}

export const isKey = (key: Key, written: string): boolean =>
  key.fingerprint === keyIdOf(written) || key.keyid.endsWith(keyIdOf(written));

/** Anyone can make a key with another's short id, so an id that two keys have names neither. */
export function findKey(keys: readonly Key[], written: string): Key | undefined {
  keyIdOf(written);
  const found = keys.filter((key) => isKey(key, written));
  if (new Set(found.map(({ fingerprint }) => fingerprint)).size <= 1) return found[0];
  throw new UserError(`Several keys have the id ${written}`, { hint: 'Give the fingerprint.' });
}

export const dayOf = (seconds: string): string | undefined =>
  seconds ? formatTime(new Date(Number(seconds) * 1000), '%Y-%m-%d') : undefined;

const trustOf = (letter: string): string | undefined => (letter ? (TRUST_BY_LETTER[letter] ?? 'Unknown') : undefined);

export const described = (key: Key): LooseRecord => ({
  keyid: key.keyid,
  fingerprint: key.fingerprint,
  uids: key.uids,
  expires: dayOf(key.expires),
  created: dayOf(key.created),
  keyLength: key.length,
  ownerTrust: trustOf(key.ownerTrust),
  trust: trustOf(key.validity),
});
