import { setTimeout as sleep } from 'node:timers/promises';
import {
  AnswerItems,
  currentUser,
  type LocalRequestName,
  type LocalRequests,
  MasterDownError,
  MasterSocket,
  type SocketOptions,
} from '@saltern/client';
import { pack, unpack } from '@saltern/codecs';
import type { Logger, MasterConfig } from '@saltern/config';
import { loadMaster } from '@saltern/master';
import type { Loose } from '@saltern/values';
import { becomeMastersUser } from './become-user.ts';
import { ownCommand } from './own-command.ts';

const RETRY_MS = 200;

/** Asks the master daemon or, when that is down and the request needs no minion, its store directly. */
export async function askMaster<Name extends LocalRequestName>(
  config: MasterConfig,
  log: Logger,
  name: Name,
  body: LocalRequests[Name][0],
  login: SocketOptions = {},
  triesLeft = 100,
): Promise<LocalRequests[Name][1][]> {
  const signed = { user: currentUser(), ...body };
  try {
    return await new MasterSocket(config.settings.sock_dir, login).collect(name, signed);
  } catch (error) {
    // A master that went away in the middle may have done it already, and only a running one checks credentials.
    if (!(error instanceof MasterDownError) || error.wasReached || login.credentials) throw error;
    const { answerLocally, runnersOf, StoreInUseError, withIdleMaster } = await loadMaster();
    if ('fun' in body && !runnersOf(config.settings).require(body.fun, `'${body.fun}' is not available.`).worksIdle)
      throw error;
    becomeMastersUser(config.settings);
    const items = new AnswerItems<LocalRequests[Name][1]>();
    const answer = {
      send: (item: Loose) => items.take(item as LocalRequests[Name][1]),
      backlogBytes: 0,
      drained: async () => {},
      closed: new AbortController().signal,
    };
    const options = { ownCommand };
    try {
      await withIdleMaster(config, log, options, (parts) =>
        answerLocally(parts, name, unpack(pack({ ...signed, takesParts: true } as Loose)), answer),
      );
    } catch (fault) {
      // The daemon has the store but no socket yet, or no more.
      if (!(fault instanceof StoreInUseError) || triesLeft === 0) throw fault;
      await sleep(RETRY_MS);
      return askMaster(config, log, name, body, login, triesLeft - 1);
    }
    return items.all;
  }
}
