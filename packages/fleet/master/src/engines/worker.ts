import { serveParent } from '@saltern/channel';
import { currentUser } from '@saltern/client';
import { createDaemonLogger, restoreMasterConfig } from '@saltern/config';
import { type EngineCalls, runEngine } from '@saltern/runtime';
import { masterAsMinion } from '../orchestration/master-minion.ts';
import { masterIdOf } from '../runs/master-id.ts';

/** The process of one of the master's engines. */
export const serveEngine = (): Promise<never> =>
  serveParent<EngineCalls>({
    async engine(given, module, options) {
      const config = restoreMasterConfig(given);
      const [log, id] = [createDaemonLogger(config.settings), await masterIdOf(config.settings)];
      await runEngine(await masterAsMinion(config, log, id, { user: currentUser(), jid: '' }), module, options);
    },
  });
