import { serveParent } from '@saltern/channel';
import type { Call } from '@saltern/client';
import { createDaemonLogger, filteredLog, restoreMasterConfig } from '@saltern/config';
import { textWithoutKeys } from '@saltern/keys';
import { runCall } from '@saltern/runtime';
import { describeError, type Mapping } from '@saltern/values';
import { masterAsMinion } from './master-minion.ts';

interface Order {
  readonly given: Mapping;
  /** The master's id. */
  readonly id: string;
  readonly user: string;
  readonly jid: string;
  readonly call: Call;
}

const CALLS = {
  /** Makes one call as the master's own minion. */
  async orchestrate({ given, id, user, jid, call }: Order) {
    const config = restoreMasterConfig(given);
    // A step's name or its failure may show a key that an earlier step has made.
    const log = filteredLog(createDaemonLogger(config.settings), textWithoutKeys).child({ jid });
    process.on('unhandledRejection', (error) => log.error(`Orchestration ${jid}: ${describeError(error)}`));
    const { value, retcode, fault } = await runCall(await masterAsMinion(config, log, id, { user, jid }), call, jid);
    return { value, retcode, fault };
  },
};

export type OrchestrationCalls = typeof CALLS;

/** The process of one orchestration or, with `reactions`, the reactor's render worker. Either ends with the master. */
export async function runOrchestrationProcess(role?: string): Promise<never> {
  return role === 'reactions' ? (await import('../reactor/worker.ts')).renderReactions() : serveParent(CALLS);
}
