import { setTimeout as sleep } from 'node:timers/promises';
import { loadMinionConfig, minionDaemonOf } from '@saltern/config';
import { arg, defineFunction } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

export const functions = {
  restart: defineFunction({
    doc: 'Restarts the minion daemon, which reads its config again. Running jobs go on, and this one returns through the new daemon.',
    args: z.object({ timeout: arg.number.default(60).describe('Seconds to wait for the new daemon.') }),
    async run({ timeout }, { host, settings }) {
      const daemonPid = (): number | undefined => minionDaemonOf(settings)?.pid;
      const killed = daemonPid();
      if (killed === undefined) throw new UserError('No minion daemon is running');
      // A daemon that cannot read its config would not come back, and with it the way to mend that.
      await loadMinionConfig({ configDir: settings.config_dir });
      host.process.signal(killed, 'SIGUSR2');
      for (const giveUpAt = performance.now() + timeout * 1000; performance.now() < giveUpAt; await sleep(100)) {
        const pid = daemonPid();
        if (pid !== undefined && pid !== killed) return { killed, restart: { pid }, retcode: 0 };
      }
      throw new UserError(
        `The daemon at pid ${killed} was told to restart, but no new one came up in ${timeout} seconds`,
      );
    },
  }),
};
