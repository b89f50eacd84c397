import { serveParent } from '@saltern/channel';
import { currentUser, MasterSocket } from '@saltern/client';
import { pack, unpack } from '@saltern/codecs';
import {
  configForRendering,
  createDaemonLogger,
  type Logger,
  type MasterConfig,
  restoreMasterConfig,
} from '@saltern/config';
import type { Catalog } from '@saltern/engine';
import {
  createCatalog,
  ownRoots,
  type PartsWithoutUpstream,
  partsOnMaster,
  TOP_FILE_SETTINGS,
  topsOnMaster,
} from '@saltern/runtime';
import { loadSnapshots } from '@saltern/tree';
import { describeError, type Loose, type Mapping, UserError } from '@saltern/values';
import { inflated } from '../fleet/kept-pillar.ts';
import { masterIdOf } from '../runs/master-id.ts';
import { sealFor } from '../sealing.ts';
import type { RenderQuery, RenderTask, WorkerCalls } from './tasks.ts';

async function perform(task: RenderTask, config: MasterConfig, log: Logger, catalog: Catalog): Promise<Loose> {
  const { minion: id, grains, publicKey, query } = task;
  const seal = async (plaintext: string): Promise<string> => sealFor(id, publicKey, plaintext);
  const parts: PartsWithoutUpstream = {
    ...partsOnMaster(config, log, catalog, { id, grains: unpack(grains) as Mapping, seal }),
    revision: query.revision,
    async runner(fun, args, kwargs) {
      // These would wait for the very render that calls them.
      if (/^(pillar|saltclass)\.|^cache\.clear_(pillar|all)$|^overview\.pillar$/.test(fun))
        throw new UserError(`${fun} cannot be called while pillar is being compiled`);
      return (
        await new MasterSocket(config.settings.sock_dir).ask('runner', { fun, args, kwargs, user: currentUser() })
      ).value;
    },
  };
  if (query.snapshot === undefined) return answer(query, parts, config);
  const { withSnapshot } = await loadSnapshots();
  return withSnapshot(query.snapshot, parts.config.settings, (settings) =>
    answer(query, { ...parts, config: { ...parts.config, settings } }, config),
  );
}

async function answer(query: RenderQuery, parts: PartsWithoutUpstream, config: MasterConfig): Promise<Loose> {
  if (query.kind === 'pillarTop') return (await import('../trees/pillar-top.ts')).pillarTop(parts, query.saltenv);
  if (query.kind === 'explainedPillar') return (await import('./explained-pillar.ts')).explainedPillar(parts, query);
  if (query.kind === 'saltclass') return ownRoots(parts).saltclass(query);
  if (query.kind === 'pillar') {
    const { saltenv, pillarenv, override } = query;
    return ownRoots(parts).pillar({ saltenv, pillarenv, override }, 'once');
  }
  const settings = new Map(TOP_FILE_SETTINGS.map((name) => [name, config.opts.get(name) ?? null]));
  const pillar = query.pillar instanceof Uint8Array ? (unpack(inflated(query.pillar)) as Mapping) : query.pillar;
  return { ...(await topsOnMaster(parts, query, pillar ?? new Map())), settings };
}

/** The process that renders for the master. Its results stay packed, as the master keeps them. */
export function runRenderWorker(): Promise<never> {
  let setUp: [MasterConfig, Logger, Catalog];
  return serveParent<WorkerCalls<RenderTask, Uint8Array>>({
    start(given) {
      const config = restoreMasterConfig(given);
      const log = createDaemonLogger(config.settings);
      setUp = [
        config,
        log,
        createCatalog(configForRendering(config, '').settings, log, () => masterIdOf(config.settings)),
      ];
    },
    async render(task) {
      const [config, shared, catalog] = setUp;
      const log = shared.child({ minion: task.minion });
      try {
        return pack(await perform(task, config, log, catalog));
      } catch (error) {
        if (error instanceof UserError) throw error;
        log.error(describeError(error));
        throw new UserError('The master failed to render; its log says why');
      }
    },
  });
}
