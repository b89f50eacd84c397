import { MasterSocket } from '@saltern/client';
import { configForRendering, type Logger, type MasterConfig } from '@saltern/config';
import { localHost } from '@saltern/host';
import { identityFrom, seal as sealWith } from '@saltern/keys';
import type { OrchestrationMaster } from '@saltern/orchestration';
import { createCatalog, type MinionParts, ownRoots, partsOnMaster } from '@saltern/runtime';
import { UserError } from '@saltern/values';
import { masterOver, runnerValue, type Signature } from './over-socket.ts';

/** The master as a minion of its own trees, which is what an orchestration and a reactor's files run as. */
export async function masterAsMinion(
  config: MasterConfig,
  log: Logger,
  id: string,
  signature: Signature,
): Promise<MinionParts> {
  const master: OrchestrationMaster = masterOver(new MasterSocket(config.settings.sock_dir), signature);
  const seal = async (): Promise<never> => {
    throw new UserError('The master has no key to seal with', { hint: 'The runner secret.seal seals for a minion.' });
  };
  const open = async (): Promise<never> => {
    throw new UserError('Cannot open a sealed value: the master has no key, and no minion opens one from a step', {
      hint: 'Put it into the pillar of the minion that needs it.',
    });
  };
  // A pillar for '*' is the master's too. What it seals is for a key that nobody keeps, and stops no orchestration.
  const sealForNobody = async (plaintext: string): Promise<string> => sealWith(identityFrom().publicKey, plaintext);
  const { settings } = configForRendering(config, id);
  const catalog = createCatalog(settings, log);
  const ownGrains = new Map([
    ...(await (await import('@saltern/grains')).collectCoreGrains(localHost, settings)),
    ...settings.grains,
  ]);
  const parts = {
    ...partsOnMaster(config, log, catalog, { id, grains: ownGrains, seal: sealForNobody }),
    runner: (fun, args, kwargs) => runnerValue(master, { fun, args, kwargs }),
  } satisfies Omit<MinionParts, 'upstream'>;
  // The grains were collected a moment ago, so there is nothing to refresh.
  const grains = { ...parts.grains, refresh: async () => {} };
  return { ...parts, grains, secrets: { seal, open }, upstream: { ...ownRoots(parts), master } };
}
