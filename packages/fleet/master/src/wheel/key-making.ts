import { arg } from '@saltern/arguments';
import { isValidMinionId } from '@saltern/config';
import { newIdentityFile } from '@saltern/keys';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { actorOf } from '../audit/deed.ts';
import { type Runners, runnersNeeding } from '../runners/define.ts';

const defineRunner = runnersNeeding('gate', 'keys');

const id = arg.text.refine(isValidMinionId, "is not valid as a minion's id").meta({ type: 'text' });
const keysize = arg.ignored(2048);

export const keyMaking: Runners = {
  'key.gen': defineRunner({
    doc: "Makes a minion's key, and keeps nothing. `priv` and `pub` are what `salt-key --gen-keys` writes to its two files. Only a caller that waits, or a later step of the orchestration, gets the private key. The store, events and logs have `saltern-key:<redacted>`.",
    isQuiet: true,
    args: z.object({ id_: id.optional().describe('The minion. A key does not depend on it.'), keysize }),
    run() {
      const { publicKey, text } = newIdentityFile();
      return { pub: publicKey, priv: text };
    },
  }),

  'key.gen_accept': defineRunner({
    doc: 'As `key.gen`, and accepts the key. For an id that has a key already, it returns an empty mapping.',
    isQuiet: true,
    args: z.object({
      id_: id.describe('The minion.'),
      keysize,
      force: arg.flag.default(false).describe('Deletes the keys that the id has.'),
    }),
    async run({ id_: minion, force }, { keys, gate, requester }) {
      const present = keys.entries().filter((key) => key.minion === minion);
      if (present.length > 0 && !force) return {};
      await gate.changeKeys('delete', present, actorOf(requester));
      const { publicKey, text } = newIdentityFile();
      if (await gate.importKey(minion, publicKey, actorOf(requester))) return { pub: publicKey, priv: text };
      throw new UserError(`Another key has just claimed the id ${minion}`, { hint: 'Stop its old minion first.' });
    },
  }),
};
