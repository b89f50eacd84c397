import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { ConnectionError, type Endorsement, endorsementText } from '@saltern/bus';
import type { MinionSettings } from '@saltern/config';
import { readIfPresent } from '@saltern/disk';
import {
  fingerprintOf,
  isSignedBySaltKey,
  KEY_BYTES,
  loadOrCreateKeyFile,
  parseSaltKey,
  pinnedMasterKeyFile,
  readKeyFile,
} from '@saltern/keys';

export interface MasterTrust {
  readonly masterKey: Buffer;
  /** Present when the key is to be trusted only if a Salt master's key vouches for it. */
  checkMaster?(endorsement: Endorsement | undefined): void;
}

/** The Salt master's key that has signed this bus key, if any. */
function endorserOf(masterKey: Buffer, endorsement: Endorsement | undefined): string | undefined {
  const saltKey = endorsement && parseSaltKey(endorsement.saltKey);
  return saltKey && isSignedBySaltKey(saltKey, endorsementText(masterKey), endorsement.signature) ? saltKey : undefined;
}

/**
 * The key that `master_finger` names; without that setting, the first one seen. A host that comes from Salt knows its
 * master by Salt's key, in that setting or in Salt's own file, and takes only a key that this one vouches for.
 */
export async function trustMaster(
  { pki_dir, master_finger }: MinionSettings,
  address: string,
  fetchKey: () => Promise<Buffer>,
): Promise<MasterTrust> {
  const file = pinnedMasterKeyFile(pki_dir);
  const wanted = master_finger?.trim().toLowerCase();
  const pinned = readKeyFile(file, KEY_BYTES);
  if (pinned && (!wanted || fingerprintOf(pinned) === wanted)) return { masterKey: pinned };

  const offered = await fetchKey();
  const pin = (): Buffer => {
    if (pinned && !pinned.equals(offered)) rmSync(file, { force: true });
    return loadOrCreateKeyFile(file, KEY_BYTES, () => offered);
  };
  const saltsFile = join(pki_dir, 'minion_master.pub');
  const saltsPin = wanted ? undefined : parseSaltKey(readIfPresent(saltsFile)?.toString() ?? '');
  const expected = saltsPin ? fingerprintOf(saltsPin) : wanted;
  if (!expected || fingerprintOf(offered) === expected) return { masterKey: pin() };

  const doubt = wanted
    ? `The master at ${address} has the fingerprint ${fingerprintOf(offered)}, not that of 'master_finger'. 'salt-key -F' prints a master's own.`
    : `The master at ${address} does not hold the key of the Salt master that this host trusts (${saltsFile}). Run 'saltern import-keys' there; or, for another master, set 'master_finger' to what its 'salt-key -F' prints.`;
  return {
    masterKey: offered,
    checkMaster(endorsement) {
      const endorser = endorserOf(offered, endorsement);
      if (!endorser || fingerprintOf(endorser) !== expected) throw new ConnectionError('impostor', doubt);
      pin();
    },
  };
}
