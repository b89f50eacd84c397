import { join } from 'node:path';
import { type Challenge, ConnectionError, type Endorsement, endorsementText } from '@saltern/bus';
import type { MinionSettings } from '@saltern/config';
import { readIfPresent } from '@saltern/disk';
import {
  fingerprintOf,
  isKnownAs,
  isSignedBySaltKey,
  parseSaltKey,
  pinMasterKey,
  saveTrustedMaster,
  trustedMaster,
} from '@saltern/keys';

interface MasterTrust {
  readonly masterKey: Buffer;
  /** Present when the key is not trusted yet. It throws unless the master's first words change that. */
  checkMaster?(asked: Challenge): void;
}

/** The reason of a sign-in that was broken off, as it has shown which keys to use. */
export const WITH_OTHER_KEYS = 'other keys';

/** The Salt master's key that has signed this bus key, if any. */
function endorserOf(masterKey: Buffer, endorsement: Endorsement | undefined): string | undefined {
  const saltKey = endorsement && parseSaltKey(endorsement.saltKey);
  return saltKey && isSignedBySaltKey(saltKey, endorsementText(masterKey), endorsement.signature) ? saltKey : undefined;
}

/**
 * The key that `master_finger` names, or else the first one seen; or the one that has followed it. A host that comes from Salt knows its
 * master by Salt's key, in that setting or in Salt's own file, and takes only a key that this one vouches for.
 */
export async function trustMaster(
  { pki_dir, master_finger }: MinionSettings,
  address: string,
  fetchKey: () => Promise<Buffer>,
): Promise<MasterTrust> {
  const wanted = master_finger?.trim().toLowerCase();
  const trusted = trustedMaster(pki_dir);
  if (trusted && (!wanted || isKnownAs(trusted, wanted))) return { masterKey: trusted.key };

  const offered = await fetchKey();
  const pin = (key: Buffer): Buffer => pinMasterKey(pki_dir, key, trusted !== undefined);
  const saltsFile = join(pki_dir, 'minion_master.pub');
  const saltsPin = wanted ? undefined : parseSaltKey(readIfPresent(saltsFile)?.toString() ?? '');
  const expected = saltsPin ? fingerprintOf(saltsPin) : wanted;
  if (!expected || fingerprintOf(offered) === expected) return { masterKey: pin(offered) };

  const doubt = wanted
    ? `The master at ${address} has the fingerprint ${fingerprintOf(offered)}, not that of 'master_finger'. 'salt-key -F' prints a master's own.`
    : `The master at ${address} does not hold the key of the Salt master that this host trusts (${saltsFile}). Run 'saltern import-keys' there; or, for another master, set 'master_finger' to what its 'salt-key -F' prints.`;
  return {
    masterKey: offered,
    checkMaster({ endorsement, masterKeys = [] }) {
      // Anybody can list a public key. Only its holder can answer the next sign-in, and name its successor.
      const named = masterKeys.find((key) => fingerprintOf(key) === expected);
      if (named) {
        pin(named);
        throw new ConnectionError(WITH_OTHER_KEYS, `The master at ${address} has rotated its key`);
      }
      const endorser = endorserOf(offered, endorsement);
      const isLeftBehind = trusted?.former.includes(fingerprintOf(offered));
      if (!endorser || fingerprintOf(endorser) !== expected || isLeftBehind)
        throw new ConnectionError('impostor', doubt);
      const key = trusted?.key.equals(offered) ? offered : pin(offered);
      if (!key.equals(offered)) throw new ConnectionError('impostor', doubt);
      // An endorsement never expires, so Salt's key is asked this once and not for a key that is retired later.
      try {
        if (wanted) saveTrustedMaster(pki_dir, { key, former: [...(trustedMaster(pki_dir)?.former ?? []), wanted] });
      } catch {
        // A full disk must not keep the minion out.
      }
    },
  };
}
