import type { Logger, MinionConfig } from '@saltern/config';
import { jidAt } from '@saltern/data';
import { type Call, type Outcome, runCall } from '@saltern/runtime';
import { assembleMinion } from './assemble.ts';

/** A minion without a daemon, which runs functions in this process. */
export interface Minion {
  run(call: Call, jid?: string): Promise<Outcome>;
  /** Ends the session with the master, and any Python process. A later `run` makes new ones. */
  close(): Promise<void>;
}

/** With a master, `run` rejects when it cannot sign in: a call must never pass for connected when it is not. */
export async function openMinion(config: MinionConfig, log: Logger): Promise<Minion> {
  const remote = config.settings.file_client === 'local' ? undefined : await import('./remote/remote.ts');
  const link = remote?.onDemandLink(config.settings);
  const parts = assembleMinion({ config, log, isVisitor: true, remote: link && remote?.remoteOver({ config, link }) });
  return {
    async run(call, jid = jidAt(Date.now())) {
      await link?.open();
      return runCall(parts, call, jid);
    },
    close: async () => void (await Promise.all([link?.close(), parts.catalog.python?.rest()])),
  };
}
