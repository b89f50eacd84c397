import { serveParent } from '@saltern/channel';
import { type BusEvent, currentUser } from '@saltern/client';
import { createDaemonLogger, restoreMasterConfig } from '@saltern/config';
import { syncedCodeStamp } from '@saltern/registry';
import { createContext, type MinionParts, returnersOf } from '@saltern/runtime';
import { describeError, type Mapping, toPlain, UserError } from '@saltern/values';
import { masterAsMinion } from '../orchestration/master-minion.ts';

const JOB = { jid: 'event_return', fun: 'event_return', args: [] };

let master: MinionParts | undefined;
let stamp: string | undefined;

const CALLS = {
  /** A returner that is missing or fails is logged, and costs the others nothing. */
  async send(given: Mapping, id: string, events: BusEvent[]): Promise<void> {
    const config = restoreMasterConfig(given);
    master ??= await masterAsMinion(config, createDaemonLogger(config.settings), id, { user: currentUser(), jid: '' });
    const latest = syncedCodeStamp(config.settings, 'returners');
    if (latest !== stamp) master.catalog.reload();
    stamp = latest;
    for (const name of config.settings.event_return.filter(Boolean)) {
      try {
        const returner = returnersOf(master).require(name);
        if (!returner.sendEvents) throw new UserError('It takes no events');
        const plain = events.map(({ tag, data }) => ({ tag, data: toPlain(data) }));
        await returner.sendEvents(plain, createContext(master, JOB));
      } catch (error) {
        master.log.error(`The returner '${name}' did not get ${events.length} events: ${describeError(error)}`);
      }
    }
  },
};

export type EventReturnCalls = typeof CALLS;

/** The process in which the returners of `event_return` run. */
export const returnEvents = (): Promise<never> => serveParent(CALLS);
