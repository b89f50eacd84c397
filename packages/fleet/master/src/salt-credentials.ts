import { statSync } from 'node:fs';
import { type Endorsement, endorsementText, type SaltCredentials } from '@saltern/bus';
import {
  gatewayKeyFile,
  isSaltKey,
  loadMasterKey,
  readSaltPrivateKey,
  saltPublicHalf,
  signWithSaltKey,
} from '@saltern/keys';
import { messageOf } from '@saltern/values';
import type { Parts } from './parts.ts';

/** What lets a host move from Salt's minion to ours by the keys that it and the master had under Salt. */
export function saltCredentials({
  settings,
  keys,
  gate,
  log,
}: Parts<'gate' | 'keys' | 'log' | 'settings'>): SaltCredentials {
  const file = gatewayKeyFile(settings.pki_dir);
  let known: { readonly changedMs?: number; readonly endorsement?: Endorsement } = {};

  function endorse(): Endorsement | undefined {
    try {
      const key = readSaltPrivateKey(file);
      const text = endorsementText(loadMasterKey(settings.pki_dir).public);
      return key && { saltKey: saltPublicHalf(key), signature: signWithSaltKey(key, text) };
    } catch (error) {
      log.error(`Cannot use ${file}: ${messageOf(error)}`);
      return undefined;
    }
  }

  return {
    endorsement() {
      // The key may be imported while the master runs.
      const changedMs = statSync(file, { throwIfNoEntry: false })?.ctimeMs;
      if (changedMs !== known.changedMs) known = { changedMs, endorsement: endorse() };
      return known.endorsement;
    },
    acceptedKeyOf(minion) {
      const key = keys.acceptedKeyOf(minion);
      return key !== undefined && isSaltKey(key) ? key : undefined;
    },
    async upgrade(minion, saltKey, publicKey) {
      if (await gate.replaceKey(minion, saltKey, publicKey))
        log.child({ minion }).warn(`${minion} has moved from Salt to Saltern, and its Salt key is no longer accepted`);
    },
  };
}
