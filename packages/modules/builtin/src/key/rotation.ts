import { defineFunction } from '@saltern/kit';
import { describeError, UserError } from '@saltern/values';

export const rotate = defineFunction({
  doc: 'Gives the minion a new key, which the master takes in place of the old one, and returns its fingerprint. What was sealed for the old key still opens.',
  examples: ["salt '*' key.rotate"],
  async run(_args, { settings: { pki_dir }, master }) {
    const { fingerprintOf, loadSigningKeys, rotateIdentity } = await import('@saltern/keys');
    await rotateIdentity(pki_dir);
    const cause = await master?.signInAnew?.().then(() => 'it is of release 0.1', describeError);
    const { identity, previous } = loadSigningKeys(pki_dir);
    if (cause === undefined || !previous) return fingerprintOf(identity.publicKey);
    throw new UserError(`The master has not taken the new key yet: ${cause}`, {
      hint: 'The minion keeps both keys, and offers the new one at each sign-in.',
    });
  },
});
