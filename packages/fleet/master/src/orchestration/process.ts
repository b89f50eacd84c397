import { serveParent } from '@saltern/channel';
import type { Call } from '@saltern/client';
import { createDaemonLogger, filteredLog, restoreMasterConfig } from '@saltern/config';
import { textWithoutKeys } from '@saltern/keys';
import { runCall, runOwnRunner } from '@saltern/runtime';
import { describeError, type Mapping } from '@saltern/values';
import { masterAsMinion } from './master-minion.ts';

/** Of an execution function or, with `isRunner`, of a runner of the tree's. */
export type MasterCall = Call & { readonly isRunner?: boolean; readonly peer?: string };

interface Order {
  readonly given: Mapping;
  /** The master's id. */
  readonly id: string;
  readonly user: string;
  readonly jid: string;
  readonly call: MasterCall;
}

const CALLS = {
  /** Makes one call as the master's own minion. */
  async orchestrate({ given, id, user, jid, call }: Order) {
    const config = restoreMasterConfig(given);
    // A step's name or its failure may show a key that an earlier step has made.
    const log = filteredLog(createDaemonLogger(config.settings), textWithoutKeys).child({ jid });
    process.on('unhandledRejection', (error) => log.error(`Orchestration ${jid}: ${describeError(error)}`));
    const run = call.isRunner ? runOwnRunner : runCall;
    const { value, retcode, outputter, fault } = await run(
      await masterAsMinion(config, log, id, { user, jid }),
      call,
      jid,
    );
    return { value, retcode, outputter, fault };
  },
};

export type OrchestrationCalls = typeof CALLS;

/** The process of one orchestration or, with `reactions`, the reactor's render worker. Either ends with the master. */
export async function runOrchestrationProcess(role?: string): Promise<never> {
  if (role === 'engine') return (await import('../engines/worker.ts')).serveEngine();
  if (role === 'event-return') return (await import('../event-return/worker.ts')).returnEvents();
  return role === 'reactions' ? (await import('../reactor/worker.ts')).renderReactions() : serveParent(CALLS);
}
