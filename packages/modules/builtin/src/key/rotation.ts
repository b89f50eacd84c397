import { defineFunction } from '@saltern/kit';
import { describeError, UserError } from '@saltern/values';

export const rotate = defineFunction({
  doc:
    'Gives the minion a new key, which the master takes in place of the old one, and returns its ' +
    'fingerprint. What was sealed for the old key still opens.\n\n' +
    "The master keeps the minion's grains, pillar and mine, and sends a `salt/key` event. The daemon " +
    'connects again, which sends its start event. The minion keeps both keys until a master has let it in ' +
    'with the new one, so the next sign-in finishes a rotation that was cut short.\n\n' +
    'A store that is restored from before the rotation has the old key. Run `salt-key -a ID ' +
    '--include-denied` then.',
  examples: ["salt '*' key.rotate"],
  async run(_args, { settings: { pki_dir }, master }) {
    if (master && !master.signInAnew)
      throw new UserError("There is no minion's key here", { hint: "Run 'salt-call key.rotate' on the minion." });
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
