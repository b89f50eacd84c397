import { existsSync } from 'node:fs';
import type { Logger, MinionConfig } from '@saltern/config';
import { daemonLockIn } from '@saltern/disk';
import { nextJid, returnerNames } from '@saltern/jobs';
import { type Call, type Outcome, runCall } from '@saltern/runtime';
import { assembleMinion } from './assemble.ts';
import type { EndedCall } from './remote/call-record.ts';

/** A minion without a daemon, which runs functions in this process. */
export interface Minion {
  newJid(): string;
  run(call: Call, jid?: string): Promise<Outcome>;
  /** Hands an outcome to the returners of the setting `return`. It never rejects. */
  sendToReturners(ended: EndedCall): Promise<void>;
  /** Tells the master, if there is one, of a run under an id from `newJid`. It never rejects. */
  record(ended: EndedCall): Promise<void>;
  /** Ends the session with the master, and any Python process. A later `run` makes new ones. */
  close(): Promise<void>;
}

/** With a master, `run` rejects when it cannot sign in: a call must never pass for connected when it is not. */
export async function openMinion(config: MinionConfig, log: Logger): Promise<Minion> {
  const remote = config.settings.file_client === 'local' ? undefined : await import('./remote/remote.ts');
  const link = remote?.onDemandLink(config.settings);
  const parts = assembleMinion({
    config,
    log,
    isBesideDaemon: true,
    remote: link && remote?.remoteOver({ config, link }),
  });
  const newJid = (): string => nextJid('own');
  return {
    newJid,
    record: async (ended) => link && remote?.recordCall(ended, link, config.settings, log),
    async sendToReturners({ jid, call, outcome }) {
      const returners = returnerNames(config.settings.return);
      if (!returners) return;
      const job = { jid, calls: [{ ...call, args: [...call.args] }], compound: false, returners };
      await (await import('./jobs/returners.ts')).sendToReturners(parts, job, outcome);
    },
    async run(call, jid = newJid()) {
      await link?.open();
      const job = (): Promise<Outcome> => runCall(parts, call, jid);
      // Where no daemon has ever run, there is none to strand.
      if (!existsSync(daemonLockIn(config.settings.data_dir))) return job();
      const outcome = await (await import('./config-guard/guard.ts')).guardingConfig(config, log, job);
      return { ...outcome, success: outcome.retcode === 0 };
    },
    close: async () => void (await Promise.all([link?.close(), parts.catalog.python?.rest()])),
  };
}
