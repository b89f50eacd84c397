import { createDaemonLogger, restoreMinionConfig } from '@saltern/config';
import type { Context } from '@saltern/engine';
import { nextJid } from '@saltern/jobs';
import { createContext } from '@saltern/runtime';
import type { Mapping } from '@saltern/values';
import { type AssembledMinion, assembleMinion } from './assemble.ts';
import type { BaseGrains } from './grains/keeper.ts';
import { onDemandLink, remoteOver } from './remote/remote.ts';
import { surviveStrayErrors } from './stray-errors.ts';

/** For a helper process that looks at the machine for the daemon, as the function `fun` would. */
export async function withHelperContext<T>(
  given: Mapping,
  baseGrains: BaseGrains | null,
  fun: string,
  work: (context: Context, parts: AssembledMinion) => Promise<T>,
): Promise<T> {
  const config = restoreMinionConfig(given);
  const [log, link] = [createDaemonLogger(config.settings), onDemandLink(config.settings)];
  surviveStrayErrors(log);
  try {
    const remote = remoteOver({ config, link, isDaemon: true });
    const parts = assembleMinion({ config, log, baseGrains: baseGrains ?? undefined, remote });
    return await work(createContext(parts, { jid: nextJid('own'), fun, args: [] }), parts);
  } finally {
    await link.close();
  }
}
