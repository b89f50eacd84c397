import { type Logger, type MasterConfig, sdbUrisIn, withSdbAnswers } from '@saltern/config';
import { contextOver, createBuiltInCatalog, ownRoots, partsOnMaster } from '@saltern/runtime';
import { renderData } from '@saltern/template';
import type { FileTree } from '@saltern/tree';
import { UserError, type Value } from '@saltern/values';

// What the caller does with functions of its own. It is no host, and so has no grains and no pillar.

function ownContext(config: MasterConfig, log: Logger, files?: FileTree) {
  const seal = () => Promise.reject(new UserError('There is no host to seal this for'));
  const parts = partsOnMaster(config, log, createBuiltInCatalog(), { id: '', grains: new Map(), seal });
  return contextOver(parts, new Map(), new Map(), files ?? ownRoots(parts).openFiles());
}

/** A roster through its renderers, with its `sdb://` addresses looked up. */
export async function renderRoster(path: string, source: string, config: MasterConfig, log: Logger): Promise<Value> {
  const context = ownContext(config, log);
  const environment = await context.renderEnvironment();
  const { value } = await renderData({ source, path, saltenv: 'base' }, environment);
  const hosts = environment.provenance?.marks.plain(value) ?? value;
  const answers = new Map<string, Value>();
  for (const uri of new Set(sdbUrisIn(hosts)))
    answers.set(uri, await context.functions.call('sdb.get', [uri, true], new Map()));
  return withSdbAnswers(hosts, answers);
}

/** Gives the render workers the tree's own external pillars, tops and modules. */
export async function syncForRendering(config: MasterConfig, log: Logger, files: FileTree): Promise<void> {
  await ownContext(config, log, files).syncCode({ kinds: ['all'], refresh: false });
}
