import { statSync } from 'node:fs';
import { type Endorsement, endorsementText, type SaltCredentials } from '@saltern/bus';
import { gatewayKeyFile, isSaltKey, readSaltPrivateKey, saltPublicHalf, signWithSaltKey } from '@saltern/keys';
import { messageOf, obtain } from '@saltern/values';
import { peerActor } from './audit/deed.ts';
import type { Parts } from './parts.ts';

/** What lets a host move from Salt's minion to ours by the keys that it and the master had under Salt. */
export function saltCredentials({
  settings,
  keys,
  gate,
  log,
}: Parts<'gate' | 'keys' | 'log' | 'settings'>): SaltCredentials {
  const file = gatewayKeyFile(settings.pki_dir);
  let knownMs: number | undefined;
  const known = new Map<Buffer, Endorsement | undefined>();

  function endorse(masterKey: Buffer): Endorsement | undefined {
    try {
      const key = readSaltPrivateKey(file);
      const text = endorsementText(masterKey);
      return key && { saltKey: saltPublicHalf(key), signature: signWithSaltKey(key, text) };
    } catch (error) {
      log.error(`Cannot use ${file}: ${messageOf(error)}`);
      return undefined;
    }
  }

  return {
    endorsement(masterKey) {
      // The key may be imported while the master runs.
      const changedMs = statSync(file, { throwIfNoEntry: false })?.ctimeMs;
      if (changedMs !== knownMs) known.clear();
      knownMs = changedMs;
      return obtain(known, masterKey, () => endorse(masterKey));
    },
    acceptedKeyOf(minion) {
      const key = keys.acceptedKeyOf(minion);
      return key !== undefined && isSaltKey(key) ? key : undefined;
    },
    async upgrade(minion, saltKey, publicKey) {
      if (await gate.replaceKey(minion, saltKey, publicKey, peerActor(minion)))
        log.child({ minion }).warn(`${minion} has moved from Salt to Saltern, and its Salt key is no longer accepted`);
    },
  };
}
