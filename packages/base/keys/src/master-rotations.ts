import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { writeAtomically } from '@saltern/disk';
import { compareText, UserError } from '@saltern/values';
import { KEY_BYTES, loadMasterKey, type MasterKey, masterKeyFrom } from './identity.ts';
import { readVersioned } from './key-file.ts';

/** One of the keys that a master has had. Both halves are in base64url. */
interface KeyGeneration {
  readonly number: number;
  readonly publicKey: string;
  /** Null once it is retired. */
  readonly secret: string | null;
}

/** Oldest first, beginning with the key in `saltern-master.key`. */
export type Rotations = readonly KeyGeneration[];

/** A stranger's first message is tried against each. */
export const MOST_SERVED_KEYS = 16;

const rotationsFile = (pkiDir: string): string => join(pkiDir, 'saltern-master.rotations');

const generationOf = (number: number, key: MasterKey): KeyGeneration => ({
  number,
  publicKey: key.public.toString('base64url'),
  secret: key.secret.toString('base64url'),
});

/** A master whose first key was replaced by hand begins anew. */
export function loadRotations(pkiDir: string): Rotations {
  const first = generationOf(1, loadMasterKey(pkiDir));
  const kept = readVersioned<{ keys: Rotations }>(
    rotationsFile(pkiDir),
    ({ keys }) => Array.isArray(keys) && keys.some((key) => typeof key?.secret === 'string'),
    'Delete it: the master writes it again from its store.',
  );
  return kept?.keys[0]?.publicKey === first.publicKey ? kept.keys : [first];
}

export const saveRotations = (pkiDir: string, keys: Rotations): void =>
  writeAtomically(rotationsFile(pkiDir), `${JSON.stringify({ version: 1, keys })}\n`);

/** Copies agree in whatever order they meet: no key is lost, and none comes out of retirement. */
export function mergeRotations(...copies: Rotations[]): Rotations {
  const merged = new Map<string, KeyGeneration>();
  for (const key of copies.flat()) if (merged.get(key.publicKey)?.secret !== null) merged.set(key.publicKey, key);
  return [...merged.values()].sort((a, b) => a.number - b.number || compareText(a.publicKey, b.publicKey));
}

/** The current key, and then the older ones that are not retired. */
export const servedKeysOf = (keys: Rotations): [MasterKey, ...MasterKey[]] =>
  keys.flatMap(({ secret }) => (secret ? masterKeyFrom(Buffer.from(secret, 'base64url')) : [])).reverse() as never;

/** The key that a new minion is to trust. */
export const currentMasterKey = (pkiDir: string): MasterKey => servedKeysOf(loadRotations(pkiDir))[0];

export function withNewKey(keys: Rotations): Rotations {
  if (keys.filter(({ secret }) => secret).length >= MOST_SERVED_KEYS) {
    throw new UserError(`The master serves ${MOST_SERVED_KEYS} keys, and takes no more`, {
      hint: 'Retire the old ones first: salt-run key.retire_master',
    });
  }
  return [...keys, generationOf((keys.at(-1)?.number ?? 0) + 1, masterKeyFrom(randomBytes(KEY_BYTES)))];
}

export function withRetiredBefore(keys: Rotations, kept: Buffer): Rotations {
  const at = keys.findIndex(({ publicKey }) => publicKey === kept.toString('base64url'));
  return keys.map((key, index) => (index < at ? { ...key, secret: null } : key));
}
