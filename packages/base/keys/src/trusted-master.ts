import { join } from 'node:path';
import { removeIfPresent, writeAtomically } from '@saltern/disk';
import { fingerprintOf, KEY_BYTES } from './identity.ts';
import { loadOrCreateKeyFile, readKeyFile, readVersioned } from './key-file.ts';

/** The master key that a minion began with. It stays through rotations, so writing it again sets no minion back. */
export const pinnedMasterKeyFile = (pkiDir: string): string => join(pkiDir, 'saltern-master.pub');

const followedFile = (pkiDir: string): string => join(pkiDir, 'saltern-master.followed');

interface TrustedMaster {
  readonly key: Buffer;
  /** The fingerprints of the keys that it has left behind. In `master_finger`, each stands for `key`. */
  readonly former: readonly string[];
}

export const isKnownAs = ({ key, former }: TrustedMaster, fingerprint: string): boolean =>
  former.includes(fingerprint) || fingerprintOf(key) === fingerprint;

/** Nothing before a minion's first contact. */
export function trustedMaster(pkiDir: string): TrustedMaster | undefined {
  const pinned = readKeyFile(pinnedMasterKeyFile(pkiDir), KEY_BYTES);
  if (!pinned) return undefined;
  const kept = readVersioned<{ key: string; former: string[] }>(
    followedFile(pkiDir),
    ({ key, former }) => /^[\w-]{43}$/.test(String(key)) && Array.isArray(former),
    "Delete it, and set 'master_finger' to what 'salt-key -F' prints.",
  );
  const followed = kept && { key: Buffer.from(kept.key, 'base64url'), former: kept.former };
  return followed && isKnownAs(followed, fingerprintOf(pinned)) ? followed : { key: pinned, former: [] };
}

export function saveTrustedMaster(pkiDir: string, { key, former }: TrustedMaster): void {
  const kept = { version: 1, key: key.toString('base64url'), former: [...new Set(former)] };
  writeAtomically(followedFile(pkiDir), `${JSON.stringify(kept)}\n`);
}

/** Begins with this key. Without `mayReplace`, another process that was first decides. Gives the key to use. */
export function pinMasterKey(pkiDir: string, key: Buffer, mayReplace: boolean): Buffer {
  const file = pinnedMasterKeyFile(pkiDir);
  if (mayReplace) removeIfPresent(file);
  if (!readKeyFile(file, KEY_BYTES)) removeIfPresent(followedFile(pkiDir));
  loadOrCreateKeyFile(file, KEY_BYTES, () => key);
  return (trustedMaster(pkiDir) as TrustedMaster).key;
}

/**
 * Takes the word of a master that has proved to hold `speaker` that these are its keys, the current one first. That
 * counts only while `speaker` is the key which the minion trusts, and never leads back. Gives the key that it trusts now.
 */
export function followMaster(pkiDir: string, speaker: Buffer, [current, ...older]: readonly Buffer[]): Buffer {
  const trusted = trustedMaster(pkiDir);
  if (!current || !trusted?.key.equals(speaker) || isKnownAs(trusted, fingerprintOf(current)))
    return trusted?.key ?? speaker;
  const former = [...trusted.former, ...[speaker, ...older].map((key) => fingerprintOf(key))];
  saveTrustedMaster(pkiDir, { key: current, former });
  return current;
}
