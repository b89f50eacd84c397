import { loadMinionConfig, type MinionSettings, minionDaemonOf } from '@saltern/config';
import { arg, defineFunction, fetchArgs } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { becomesTrue, runningDaemon } from './daemon.ts';

const successorOf = (settings: MinionSettings, pid: number): number | undefined => {
  const now = minionDaemonOf(settings)?.pid;
  return now === pid ? undefined : now;
};

export const functions = {
  restart: defineFunction({
    doc:
      'Restarts the minion daemon, which reads its config again. Running jobs go on, and this one returns ' +
      'through the new daemon. It refuses if the config does not load, and works without systemd too.',
    examples: ["salt 'web*' minion.restart"],
    args: z.object({ timeout: arg.number.default(60).describe('Seconds to wait for the new daemon.') }),
    async run({ timeout }, { host, settings }) {
      const killed = runningDaemon(settings);
      // A daemon that cannot read its config would not come back, and with it the way to mend that.
      await loadMinionConfig({ configDir: settings.config_dir });
      host.process.signal(killed, 'SIGUSR2');
      if (await becomesTrue(() => successorOf(settings, killed) !== undefined, timeout))
        return { killed, restart: { pid: successorOf(settings, killed) }, retcode: 0 };
      throw new UserError(
        `The daemon at pid ${killed} was told to restart, but no new one came up in ${timeout} seconds`,
      );
    },
  }),

  upgrade: defineFunction({
    doc:
      'Upgrades this minion from a package of the kind that it was installed from: a .deb, an .rpm or a ' +
      'tarball. If the new version does not sign in, the minion goes back to the old one and the job fails. ' +
      'Returns `old` and `new`.\n\n' +
      'A minion that has the version already changes nothing. Under systemd it also goes back if the host ' +
      'restarts or the job is killed half-way. If that happens after the sign-in, the new version stays, and ' +
      'systemd or else the next upgrade has apt or rpm record it. The master waits for the job for up to ' +
      '`reboot_timeout`.\n\n' +
      "The installation's folder is replaced as a whole, so the minion refuses if other things lie at the " +
      'top of it. A package on hold is refused too. A master or an API that runs from the same installation ' +
      'is restarted at the end.',
    examples: [
      "salt '*' minion.upgrade salt://saltern/saltern_0.3.0_amd64.deb",
      "salt '*' minion.upgrade '[salt://saltern/saltern_0.3.0_amd64.deb, salt://saltern/saltern-0.3.0-1.x86_64.rpm]' test=True",
    ],
    args: z.object({
      source: arg.list(arg.text).describe('The package, or several, of which the minion takes the first that fits it.'),
      source_hash: fetchArgs.source_hash,
      saltenv: arg.text.optional().describe('The environment of a salt:// source.'),
      timeout: arg.oneOrMore.default(60).describe('Seconds in which the new version must sign in.'),
      downgrade: arg.flag.default(false).describe('Accept a version that is lower than the installed one.'),
      test: arg.flag.default(false).describe('Only unpack it, and see that it runs here and reaches the master.'),
    }),
    run: async (request, context) => (await import('./upgrade.ts')).upgrade(request, context),
  }),
};
