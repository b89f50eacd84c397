import { adoptSeed, fingerprintOf, loadIdentity, trustedMaster } from '@saltern/keys';
import { arg, defineFunction } from '@saltern/kit';
import * as z from 'zod';
import { rotate } from './rotation.ts';

const args = z.object({ hash_type: arg.unsupported('fingerprints are SHA-256', 'sha256') });

export const functions = {
  finger: defineFunction({
    doc: "The fingerprint of the minion's key, to compare with that of `salt-key -f`.",
    examples: ['salt-call --local key.finger'],
    args,
    async run(_args, { settings: { pki_dir } }) {
      await adoptSeed(pki_dir);
      return fingerprintOf(loadIdentity(pki_dir).publicKey);
    },
  }),
  finger_master: defineFunction({
    doc: 'The fingerprint of the master key that the minion trusts; empty before its first contact.',
    examples: ["salt '*' key.finger_master"],
    args,
    run(_args, { settings }) {
      const key = trustedMaster(settings.pki_dir)?.key;
      return key ? fingerprintOf(key) : '';
    },
  }),
  rotate,
};
