import { setTimeout as sleep } from 'node:timers/promises';
import { arg } from '@saltern/arguments';
import { fingerprintOf } from '@saltern/keys';
import { type Mapping, mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import { type RunnerContext, type Runners, runnersNeeding } from './define.ts';

const NEEDS = ['log', 'masterKeys', 'presence'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

const [LOOK_EVERY_MS, QUIET_LOOKS] = [200, 10];
const MOST_NAMES_SHOWN = 20;
const ABSENT = 'Not connected. It learns the new key when it signs in, unless it is of release 0.1.';
const UNABLE = 'Connected, but has not taken the new key. It is of release 0.1, or cannot write to its pki_dir.';

/** Those that need an older key than this, once the connected ones have stopped moving on. */
async function dependants(current: Buffer, { masterKeys, presence }: Context): Promise<string[]> {
  if (masterKeys.served.length === 1) return [];
  for (let [fewest, quiet] = [Infinity, 0]; ; await sleep(LOOK_EVERY_MS)) {
    const minions = await masterKeys.notTrusting(current);
    const connected = minions.filter((minion) => presence.hasDaemon(minion)).length;
    [fewest, quiet] = connected < fewest ? [connected, 0] : [fewest, quiet + 1];
    if (connected === 0 || quiet === QUIET_LOOKS) return minions;
  }
}

async function report(context: Context): Promise<Mapping> {
  const [current, ...old] = context.masterKeys.served;
  const minions = await dependants(current.public, context);
  return mapping({
    current: fingerprintOf(current.public),
    old: old.map((key) => fingerprintOf(key.public)),
    need_old: new Map(minions.map((minion) => [minion, context.presence.hasDaemon(minion) ? UNABLE : ABSENT])),
  });
}

export const masterKeyRunners: Runners = {
  'key.master_status': defineRunner({
    doc: "The fingerprints of the master's `current` key and of the `old` ones that it serves, and the minions that `need_old`.",
    worksIdle: true,
    args: z.object({}),
    run: (_args, context) => context.masterKeys.refresh().then(() => report(context)),
  }),

  'key.rotate_master': defineRunner({
    doc:
      'Gives the master a new key, which minions learn. The old one is served until `key.retire_master`.\n\n' +
      'No job or session ends. Connected minions take the key at once, and the others at their next ' +
      'sign-in, however many rotations they have missed. A minion of release 0.1 stays on the old key until ' +
      "it is upgraded. Salt's minions know only the gateway's key, which cannot be rotated: if you replace " +
      'it, delete `minion_master.pub` on each of them.\n\n' +
      'It works while the master is down, and on any master of a cluster. After a crash, ' +
      '`key.master_status` says whether it has happened. A master serves at most 16 keys. The new keys are ' +
      'in `saltern-master.rotations` and, encrypted, in the store, and either copy restores the other.',
    worksIdle: true,
    isRecorded: true,
    args: z.object({}),
    async run(_args, context) {
      await context.masterKeys.rotate();
      context.log.warn(`The master has a new key, ${fingerprintOf(context.masterKeys.served[0].public)}`);
      return report(context);
    },
  }),

  'key.retire_master': defineRunner({
    doc:
      "Stops serving the master's old keys, for good. It is refused while a minion needs one.\n\n" +
      'Start or upgrade that minion, or delete its key. To let in one that was locked out, delete ' +
      '`saltern-master.pub` from its `pki_dir`, and set its `master_finger` to the new fingerprint. A ' +
      'minion that has moved on keeps working with an old `master_finger`, but a new one can no longer join ' +
      'with it.',
    worksIdle: true,
    isRecorded: true,
    args: z.object({ force: arg.flag.default(false).describe('Retire them although that locks minions out.') }),
    async run({ force }, context) {
      await context.masterKeys.refresh();
      const [current, ...old] = context.masterKeys.served;
      const minions = await dependants(current.public, context);
      if (minions.length > 0 && !force) {
        const more = minions.length > MOST_NAMES_SHOWN ? ` and ${minions.length - MOST_NAMES_SHOWN} more` : '';
        throw new UserError(`An old key is still needed by ${minions.slice(0, MOST_NAMES_SHOWN).join(', ')}${more}`, {
          hint: 'Nothing was retired. key.master_status says why; force=True locks them out.',
        });
      }
      if (old.length > 0) await context.masterKeys.retireBefore(current.public);
      const retired = old.map((key) => fingerprintOf(key.public));
      return { current: fingerprintOf(current.public), retired, locked_out: minions };
    },
  }),
};
