import { type Logger, type MasterConfig, sdbUrisIn, withSdbAnswers } from '@saltern/config';
import { contextOver, createBuiltInCatalog, ownRoots, partsOnMaster } from '@saltern/runtime';
import { renderData } from '@saltern/template';
import { UserError, type Value } from '@saltern/values';

/** A roster through its renderers, with its `sdb://` addresses looked up. It has no grains and no pillar. */
export async function renderRoster(path: string, source: string, config: MasterConfig, log: Logger): Promise<Value> {
  const seal = () => Promise.reject(new UserError('A roster cannot seal values'));
  const parts = partsOnMaster(config, log, createBuiltInCatalog(), { id: '', grains: new Map(), seal });
  const context = contextOver(parts, new Map(), new Map(), ownRoots(parts).openFiles());
  const environment = await context.renderEnvironment();
  const { value } = await renderData({ source, path, saltenv: 'base' }, environment);
  const hosts = environment.provenance?.marks.plain(value) ?? value;
  const answers = new Map<string, Value>();
  for (const uri of new Set(sdbUrisIn(hosts)))
    answers.set(uri, await context.functions.call('sdb.get', [uri, true], new Map()));
  return withSdbAnswers(hosts, answers);
}
