import { createDaemonLogger, restoreMinionConfig } from '@saltern/config';
import { runEngine } from '@saltern/runtime';
import type { Mapping } from '@saltern/values';
import { assembleMinion } from './assemble.ts';
import { onDemandLink, remoteOver } from './remote/remote.ts';

/** One of the minion's engines, in the process that is its alone. It sees the minion as `salt-call` would. */
export function runOwnEngine(given: Mapping, module: string, options: Mapping): Promise<void> {
  const config = restoreMinionConfig(given);
  const remote = remoteOver({ config, link: onDemandLink(config.settings) });
  const log = createDaemonLogger(config.settings);
  return runEngine(assembleMinion({ config, log, remote, isBesideDaemon: true }), module, options);
}
