import { type KeyObject, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent, removeIfPresent, withLock, writeAtomically } from '@saltern/disk';
import { type Identity, identityFrom, KEY_BYTES, privateKeyOf } from './identity.ts';
import { keyFileText, keyInText, loadOrCreateKeyFile, readKeyFile, textHoldsKey } from './key-file.ts';
import { pinnedMasterKeyFile } from './trusted-master.ts';

const SECRET_BYTES = 2 * KEY_BYTES;

/**
 * `key` is the minion's own. `previous` is the one that the master may still have, until it has taken the new one.
 * `unseal` has the sealing halves of all former keys, which cannot sign in.
 */
const fileOf = (pkiDir: string, kind: 'key' | 'previous' | 'unseal' | 'lock'): string =>
  join(pkiDir, `saltern-minion.${kind}`);

/** What `salt-key --gen-keys` made, where Salt's minion would have its RSA key. */
export function seededSecret(pkiDir: string): Buffer | undefined {
  const file = join(pkiDir, 'minion.pem');
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch {
    // There is none, or it is Salt's and for another user.
    return undefined;
  }
  return textHoldsKey(text) ? keyInText(text, SECRET_BYTES, file) : undefined;
}

const loadSecret = (pkiDir: string): Buffer =>
  loadOrCreateKeyFile(fileOf(pkiDir, 'key'), SECRET_BYTES, () => seededSecret(pkiDir) ?? randomBytes(SECRET_BYTES));

function formerSealingSecrets(pkiDir: string): Buffer[] {
  const file = fileOf(pkiDir, 'unseal');
  const lines = readIfPresent(file)?.toString().match(/\S+/g) ?? [];
  return lines.map((line) => keyInText(line, KEY_BYTES, file));
}

const sealingSecrets = (pkiDir: string): Buffer[] => [
  loadSecret(pkiDir).subarray(KEY_BYTES),
  ...formerSealingSecrets(pkiDir),
];

const keepSealingSecrets = (pkiDir: string): void =>
  writeAtomically(fileOf(pkiDir, 'unseal'), [...new Set(sealingSecrets(pkiDir).map(keyFileText))].join(''));

/** Takes a pre-seeded key that the minion has never had. It may have made itself one before, in a masterless run. */
export async function adoptSeed(pkiDir: string): Promise<void> {
  const seed = seededSecret(pkiDir);
  const isNew = (): boolean => !sealingSecrets(pkiDir).some((half) => seed?.subarray(KEY_BYTES).equals(half));
  if (!seed || !isNew()) return;
  await withLock(fileOf(pkiDir, 'lock'), () => {
    if (!isNew()) return;
    keepSealingSecrets(pkiDir);
    writeAtomically(fileOf(pkiDir, 'key'), keyFileText(seed));
  });
}

/** The minion's identity, made on first use. */
export function loadIdentity(pkiDir: string): Identity {
  // Read when they are needed, since the key may be rotated while this process runs.
  const otherSealingKeys = (): KeyObject[] => sealingSecrets(pkiDir).map((raw) => privateKeyOf('X25519', raw));
  return { ...identityFrom(loadSecret(pkiDir)), otherSealingKeys };
}

export interface SigningKeys {
  readonly identity: Identity;
  /** Its word makes the master take `identity` in its place. */
  readonly previous?: Identity;
}

export function loadSigningKeys(pkiDir: string): SigningKeys {
  // In this order, so that however long a process stalls in between, no key vouches for an older one.
  const secret = readKeyFile(fileOf(pkiDir, 'previous'), SECRET_BYTES);
  const [previous, identity] = [secret && identityFrom(secret), loadIdentity(pkiDir)];
  return { identity, previous: previous?.publicKey === identity.publicKey ? undefined : previous };
}

/** Gives the minion a new key, unless one is on its way to the master already. A crash leaves the old one or the new. */
export function rotateIdentity(pkiDir: string): Promise<void> {
  return withLock(fileOf(pkiDir, 'lock'), () => {
    const { previous } = loadSigningKeys(pkiDir);
    // A master may have either key, so neither can go. One that was never reached can have only the first.
    if (previous && existsSync(pinnedMasterKeyFile(pkiDir))) return;
    const old = loadSecret(pkiDir);
    keepSealingSecrets(pkiDir);
    if (!previous) writeAtomically(fileOf(pkiDir, 'previous'), keyFileText(old));
    writeAtomically(fileOf(pkiDir, 'key'), keyFileText(randomBytes(SECRET_BYTES)));
  });
}

/** The master has let this key in, so the one before it can go. */
export function settleIdentity(pkiDir: string, { publicKey }: Identity): Promise<void> {
  return withLock(fileOf(pkiDir, 'lock'), () => {
    if (loadIdentity(pkiDir).publicKey === publicKey) removeIfPresent(fileOf(pkiDir, 'previous'));
  });
}
